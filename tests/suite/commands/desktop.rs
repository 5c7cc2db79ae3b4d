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
fn a_refusal_raises_a_notification_and_a_burst_of_them_no_more() {
    let sandbox = with_desktop();
    sandbox.rename("game/SCENE.MHK", "game/<b>&");
    sandbox.relicfs("mount game mnt");
    for number in 1..=5 {
        sandbox.save_is_refused(&format!("<b>&/tBMP/1100/000{number}.png"), "game/README.TXT");
    }
    let notified = wait_for_call(&sandbox, "notify-send", "Not saved");
    assert!(notified.contains("Not saved: <b>&/tBMP/1100/0001.png"), "{notified}");
    assert!(notified.contains("kept as"), "{notified}");
    sandbox.relicfs_fails("unmount mnt");
    let notified =
        wait_for_call(&sandbox, "notify-send", "Unmounted, with 5 files not in the game");
    assert_eq!(notified.matches("Not saved").count(), 1, "{notified}");
}

#[test]
fn a_recoloured_or_misnamed_save_is_notified_and_a_good_one_is_not() {
    let sandbox = with_desktop();
    sandbox.relicfs("mount game mnt --sheets");
    let bank = "mnt/SCENE.MHK/tBMP/1100";
    sandbox.sh(&format!("convert {bank}/0001.png -flip {bank}/temporary.png"));
    sandbox.rename(&format!("{bank}/temporary.png"), &format!("{bank}/0001.png"));
    sandbox.copy(&format!("{bank}/0002.png"), &format!("{bank}/0002.png.bak"));
    sandbox.write(&format!("{bank}.sheet.xcf"), "layers");
    let notified = wait_for_call(&sandbox, "notify-send", "Not in the game");
    assert!(notified.contains("export it as SCENE.MHK/tBMP/1100.sheet.png"), "{notified}");
    assert_eq!(notified.lines().count(), 1, "{notified}");

    sandbox.sh(&format!("mogrify -fill '#00ff00' -colorize 100 {bank}.sheet.png"));
    let notified = wait_for_call(&sandbox, "notify-send", "Not saved as it was made");
    assert!(notified.contains("--add-colors"), "{notified}");
    sandbox.sh("fusermount3 -u mnt");
    wait_for_call(&sandbox, "notify-send", "1100.sheet.xcf is kept as");
}

#[test]
fn an_edit_that_would_stop_the_game_is_notified() {
    let sandbox = with_desktop();
    sandbox
        .copy(&Sandbox::with_riven().path("game/a_Data.MHK").display().to_string(), "a_Data.MHK");
    sandbox.relicfs("mount a_Data.MHK mnt");
    sandbox.edit_json("mnt/PLST/1.json", |list| list["pictures"][0]["picture"] = 77.into());
    wait_for_call(&sandbox, "notify-send", "This would stop the game: PLST/1.json");
}

#[test]
fn open_gives_a_disc_an_overlay_and_then_uses_what_it_last_had() {
    let sandbox = with_desktop();
    sandbox.sh("genisoimage -quiet -o game.iso game");
    sandbox
        .relicfs("open game.iso --encoding euc-kr --previews --strict")
        .assert_says("game.iso.edits");
    assert_eq!(sandbox.relicfs("status game.iso.mnt --json").json()["options"]["strict"], true);
    sandbox.sh("mogrify -flip game.iso.mnt/SCENE.MHK/tBMP/1100/0001.png");
    assert!(sandbox.exists("game.iso.edits/SCENE.MHK"));
    sandbox.relicfs("unmount game.iso.mnt");

    sandbox.relicfs("open game.iso").assert_does_not_say("note");
    let status = sandbox.relicfs("status game.iso.mnt --json").json();
    assert_eq!(status["options"]["encoding"], "EUC-KR");
    sandbox.relicfs("diff game.iso.mnt").assert_says("0001.png");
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
    sandbox.sh("genisoimage -quiet -o game.iso game");
    let info = sandbox.sh("gio info -a standard::content-type game.iso").stdout();
    let content_type = info.split_whitespace().last().unwrap();
    sandbox.sh(&format!("gio mime {content_type}")).assert_says("relicfs.desktop");
    sandbox.sh("gio open game/SCENE.MHK");
    wait_for_call(&sandbox, "xdg-open", "SCENE.MHK.mnt");
    assert!(sandbox.exists("SCENE.MHK.mnt/tBMP"));
}
