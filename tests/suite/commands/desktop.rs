//! Tests notifications, "Open with relicfs", and the files that tell a desktop about it.

use crate::support::{Sandbox, project, wait_until};

/// Returns a sandbox with a desktop whose two programs only write down their arguments.
fn with_desktop() -> Sandbox {
    let mut sandbox = Sandbox::new();
    let home = sandbox.path("").display().to_string();
    sandbox.set_variable("HOME", &home);
    sandbox.set_variable("WAYLAND_DISPLAY", "none");
    for program in ["notify-send", "xdg-open"] {
        sandbox.add_program(program, &format!(r#"printf '%s\n' "$*" >> {home}/{program}.log"#));
        sandbox.write(&format!("{program}.log"), "");
    }
    sandbox
}

/// Waits until a program of the desktop has been given `part`, and returns all that it was given.
#[track_caller]
fn wait_for_call(sandbox: &Sandbox, program: &str, part: &str) -> String {
    let log = format!("{program}.log");
    wait_until(&format!("{program} is given {part}"), || sandbox.read_text(&log).contains(part));
    sandbox.read_text(&log)
}

#[test]
fn a_refusal_raises_a_notification_and_a_burst_of_them_few() {
    let sandbox = with_desktop();
    sandbox.rename("game/SCENE.MHK", "game/<b>&");
    sandbox.relicfs("mount game mnt");
    for number in 1..=5 {
        sandbox.save_is_refused(&format!("<b>&/tBMP/1100/000{number}.png"), "game/README.TXT");
    }
    let notified = wait_for_call(&sandbox, "notify-send", "further");
    assert!(notified.contains("Not saved: <b>&/tBMP/1100/0001.png"), "{notified}");
    assert!(notified.contains("kept as"), "{notified}");
    assert!(notified.matches("Not saved").count() <= 2, "{notified}");
}

#[test]
fn open_mounts_each_source_once_in_the_home_folder() {
    let sandbox = with_desktop();
    sandbox.copy("game/MUSIC.MHK", "edits/MUSIC.MHK");
    for folder in ["game", "game", "edits"] {
        sandbox.relicfs(&format!("open {folder}/MUSIC.MHK"));
    }
    let opened = sandbox.read_text("xdg-open.log");
    let expected = ["MUSIC.MHK.mnt", "MUSIC.MHK.mnt", "MUSIC.MHK.2.mnt"];
    let expected = expected.map(|name| sandbox.path(name).display().to_string());
    assert_eq!(Vec::from_iter(opened.lines()), expected);
    assert!(sandbox.exists("MUSIC.MHK.2.mnt/previews"));
}

#[test]
fn open_says_in_a_notification_why_it_cannot() {
    let sandbox = with_desktop();
    sandbox.copy("game/README.TXT", "<i>");
    sandbox.relicfs_fails("open <i>");
    let notified = sandbox.read_text("notify-send.log");
    assert!(notified.contains("Cannot open <i>"), "{notified}");
    assert!(notified.contains("&lt;i&gt;: neither a Mohawk archive"), "{notified}");
}

#[test]
fn the_desktop_offers_relicfs_for_archives_and_movies() {
    let mut sandbox = with_desktop();
    sandbox.set_variable("XDG_DATA_HOME", &sandbox.path("share").display().to_string());
    let packaging = project("packaging").display().to_string();
    sandbox.copy(&format!("{packaging}/relicfs.desktop"), "share/applications/relicfs.desktop");
    sandbox.copy(&format!("{packaging}/relicfs.xml"), "share/mime/packages/relicfs.xml");
    sandbox.sh("desktop-file-validate share/applications/relicfs.desktop");
    sandbox.sh("update-mime-database share/mime");
    sandbox.sh("update-desktop-database share/applications");

    sandbox.copy_data("movies/1.zrb", "game/1.zrb");
    for (file, content_type) in [
        ("SCENE.MHK", "application/x-mohawk-archive"),
        ("MIDIMAP.DAT", "application/x-mohawk-archive"),
        ("1.zrb", "video/vnd.radgamettools.smacker"),
    ] {
        let info = sandbox.sh(&format!("gio info game/{file}"));
        info.assert_says(&format!("::content-type: {content_type}"));
    }
    sandbox.sh("gio open game/SCENE.MHK");
    wait_for_call(&sandbox, "xdg-open", "SCENE.MHK.mnt");
    assert!(sandbox.exists("SCENE.MHK.mnt/tBMP"));
}
