//! Notifications, "Open with relicfs", and the files that tell a desktop about it.

use crate::sandbox::{Sandbox, project};

/// A desktop whose two programs write down their arguments.
const DESKTOP: &str = r#"mkdir -p bin; export PATH=$PWD/bin:$PATH HOME=$PWD WAYLAND_DISPLAY=none
    for name in notify-send xdg-open; do
        printf '#!/bin/sh\nprintf "%%s\\n" "$*" >> %s\n' $PWD/$name.log > bin/$name; chmod +x bin/$name
    done
    await() { timeout 20 sh -c "until grep -qs '$1' $2; do sleep 0.02; done"; }"#;

#[test]
fn a_refusal_raises_a_notification_and_a_burst_of_them_few() {
    let said = Sandbox::new().sh(&format!(
        "{DESKTOP}; mv game/SCENE.MHK 'game/<b>&'; relicfs mount game mnt; cd mnt/'<b>&'
        for n in 1 2 3 4 5; do fails cp ~/game/README.TXT tBMP/1100/000$n.png; done; cd
        await further notify-send.log; cat notify-send.log"
    ));
    assert!(
        said.contains("Not saved: <b>&/tBMP/1100/0001.png") && said.contains("kept as"),
        "{said}"
    );
    assert!(said.matches("Not saved").count() <= 2, "{said}");
}

#[test]
fn open_mounts_once_at_home_and_says_why_it_cannot() {
    Sandbox::new().expect(
        &format!(
            r#"{DESKTOP}; cp game/MUSIC.MHK edits; for source in game game edits; do relicfs open $source/MUSIC.MHK; done
            printf "$PWD/MUSIC.MHK%s.mnt\n" '' '' .2 | diff - xdg-open.log; test -d MUSIC.MHK.2.mnt/previews
            cp game/README.TXT '<i>'; fails relicfs open '<i>' 2> /dev/null; cat notify-send.log"#
        ),
        0,
        &["Cannot open <i>", "&lt;i&gt;: neither a Mohawk archive"],
    );
}

#[test]
fn the_desktop_offers_relicfs_for_archives_and_movies() {
    let types = Sandbox::new().sh(&format!(
        "{DESKTOP}; export XDG_DATA_HOME=$PWD/share; cd {}; desktop-file-validate relicfs.desktop
        install -Dt ~/share/applications relicfs.desktop; install -Dt ~/share/mime/packages relicfs.xml; cd
        update-mime-database share/mime; update-desktop-database share/applications; cp $DATA/movies/1.zrb game
        for file in SCENE.MHK MIDIMAP.DAT 1.zrb; do gio info game/$file | awk '/::content-type/ {{print $2}}'; done
        gio open game/SCENE.MHK; await SCENE.MHK.mnt xdg-open.log; test -d SCENE.MHK.mnt/tBMP",
        project("packaging").display()
    ));
    let expected = [
        "application/x-mohawk-archive",
        "application/x-mohawk-archive",
        "video/vnd.radgamettools.smacker",
    ];
    assert_eq!(types.lines().take(3).collect::<Vec<_>>(), expected);
}
