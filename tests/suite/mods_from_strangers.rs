//! Gives `mod install` zips and folders as other programs, and careless or hostile people, make them.

use crate::mods::{FIRST, with_mod};
use crate::sandbox::Sandbox;

/// Copies `flip.zip` to `bad.zip`, and runs Python with that open as `z`.
fn tamper(sandbox: &Sandbox, python: &str) {
    let script = format!("import zipfile\nwith zipfile.ZipFile('bad.zip', 'a', 8) as z: {python}");
    sandbox.write("tamper.py", script);
    sandbox.sh("cp flip.zip bad.zip; python3 -W ignore tamper.py");
}

#[test]
fn a_hostile_zip_is_refused_before_anything_is_written() {
    let sandbox = with_mod();
    let link = "i = zipfile.ZipInfo('link'); i.external_attr = 0o120777 << 16; z.writestr(i, 'x')";
    let huge = "z.writestr('huge', 'x'); z.filelist[-1].file_size = 3 << 30";
    let understated = format!("z.getinfo('{FIRST}').file_size = 9; z.writestr('x', '')");
    for (python, cause) in [
        ("z.writestr('../up.png', '')", "could lead out of the mod"),
        ("z.writestr('/tmp/up.png', '')", "could lead out of the mod"),
        ("z.writestr('a\\\\..\\\\..\\\\up.png', '')", "could lead out of the mod"),
        ("z.writestr('C:up.png', '')", "could lead out of the mod"),
        (link, "is a link"),
        (&format!("z.writestr('{FIRST}', '')"), "two files of the same name"),
        ("z.writestr('MOD.JSON', '')", "twice"),
        (huge, "over the limit of 2048 MiB"),
        (&understated, FIRST),
    ] {
        tamper(&sandbox, python);
        sandbox.expect("relicfs mod install bad.zip game", 1, &[cause]);
    }
    sandbox.expect("head -c 200 flip.zip > cut.zip; relicfs mod install cut.zip game", 1, &["zip"]);
    sandbox.assert_game_is_untouched();
}

#[test]
fn a_hostile_folder_is_refused_before_anything_is_written() {
    let sandbox = with_mod();
    for (change, cause) in [
        ("sed -i 's/\"format\": 1/\"format\": 2/' mod/mod.json", "it has format 2"),
        ("sed -i 's|\"SCENE|\"../SCENE|' mod/mod.json", "could lead out of the mod"),
        (&format!("ln -sf ../../../../edits/sprite-indexed.png mod/{FIRST}"), "is a link"),
        (&format!("rm mod/{FIRST}"), "it is missing"),
        (&format!("echo text > mod/{FIRST}"), "nothing was written"),
        ("rm mod/mod.json", "it has no mod.json"),
    ] {
        sandbox.sh(&format!("rm -rf mod; unzip -q flip.zip -d mod; {change}"));
        sandbox.expect("relicfs mod install mod game", 1, &[cause]);
    }
    sandbox.assert_game_is_untouched();
}

#[test]
fn a_mods_text_cannot_steer_the_terminal() {
    let printed = with_mod().sh(r"text=$'a\e[2J\r\u009b'
        relicfs mod create author flip.zip --name $text --version $text --description $text
        relicfs mod install flip.zip game 2>&1; relicfs mod remove flip.zip game 2>&1");
    assert_eq!(printed.matches(r"a\u{1b}[2J\r").count(), 7, "{printed}");
    assert!(!printed.contains(['\x1b', '\r']));
}

#[test]
fn a_mod_installs_however_it_was_packed() {
    let sandbox = with_mod();
    sandbox.write(
        "windows.py",
        "import zipfile
with zipfile.ZipFile('flip.zip') as old, zipfile.ZipFile('windows.zip', 'w') as new:
    for name in old.namelist():
        data = old.read(name)
        if name == 'mod.json':
            data = b'\\xef\\xbb\\xbf' + data.replace(b'\\n', b'\\r\\n')
        new.writestr(name.replace('/', '\\\\'), data)",
    );
    sandbox.sh("python3 windows.py
        unzip -q flip.zip -d flip-main; echo hello > flip-main/README.md
        cp edits/sprite-indexed.png flip-main/screenshot.png
        mkdir -p __MACOSX/flip-main; touch __MACOSX/flip-main/._mod.json flip-main/.DS_Store
        zip -qr finder.zip flip-main __MACOSX
        zip -qr - flip-main | cat > streamed.zip
        for mod in windows.zip finder.zip streamed.zip flip-main; do
            relicfs mod install $mod game; cmp game/SCENE.MHK author/SCENE.MHK
            relicfs mod remove $mod game; cmp game/SCENE.MHK $DATA/game/SCENE.MHK
        done");
}
