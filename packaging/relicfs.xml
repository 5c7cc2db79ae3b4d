<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-mohawk-archive">
    <comment>Mohawk archive</comment>
    <generic-icon name="package-x-generic"/>
    <magic>
      <match type="string" offset="0" value="MHWK">
        <match type="string" offset="8" value="RSRC"/>
      </match>
    </magic>
    <glob pattern="*.mhk"/>
  </mime-type>
  <mime-type type="video/vnd.radgamettools.smacker">
    <comment>Smacker Video</comment>
    <magic>
      <match type="string" offset="0" value="SMK2"/>
      <match type="string" offset="0" value="SMK4"/>
    </magic>
    <glob pattern="*.smk"/>
    <glob pattern="*.zrb"/>
  </mime-type>
</mime-info>
