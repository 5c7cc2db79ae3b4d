//! Tests keeping a built folder playable, and the reminders of an overlay or an encoding.

use crate::support::{SPRITE, Sandbox};

/// Returns a sandbox whose game is also a disc image, which is built into `play`.
fn with_built_disc() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("genisoimage -quiet -o game.iso game");
    sandbox.relicfs("build game.iso play");
    sandbox.write("play/SAVE.TXT", "progress");
    sandbox
}

#[test]
fn a_built_folder_that_is_the_overlay_stays_whole_through_revert_and_mod() {
    let sandbox = with_built_disc();
    let files = sandbox.files_under("play");
    sandbox.relicfs("mount game.iso mnt --overlay play");
    sandbox.sh(&format!("mogrify -flip mnt/{SPRITE}"));
    let edited = sandbox.digest("play/SCENE.MHK");
    assert_ne!(edited, sandbox.digest("game/SCENE.MHK"));
    sandbox.relicfs("mod create mnt flip.zip");

    for undo in ["revert mnt", &format!("revert mnt/{SPRITE}"), "mod remove flip.zip mnt"] {
        sandbox.relicfs(undo);
        sandbox.assert_same("play/SCENE.MHK", "game/SCENE.MHK");
        let mut left = sandbox.files_under("play");
        left.retain(|path| !path.starts_with(".relicfs-mods"));
        assert_eq!(left, files);
        sandbox.relicfs("mod install flip.zip mnt");
        assert_eq!(sandbox.digest("play/SCENE.MHK"), edited);
    }
}

#[test]
fn an_update_replaces_archives_adds_missing_files_and_touches_nothing_else() {
    let sandbox = with_built_disc();
    sandbox.write("play/README.TXT", "settings");
    sandbox.remove("play/MUSIC.MHK");
    sandbox.relicfs("rm game.iso SCENE.MHK/tBMP/1100 --overlay changes");
    sandbox.relicfs_fails("build game.iso play --overlay changes").assert_says("add --update");

    let update = "build game.iso play --overlay changes --update";
    sandbox.relicfs(update).assert_says("wrote 2 files").assert_does_not_say("kept");
    sandbox.assert_same("play/SCENE.MHK", "changes/SCENE.MHK");
    sandbox.assert_same("play/MUSIC.MHK", "game/MUSIC.MHK");
    assert_eq!(sandbox.read_text("play/README.TXT"), "settings");
    assert_eq!(sandbox.read_text("play/SAVE.TXT"), "progress");
    sandbox.relicfs(update).assert_says("play is up to date");
}

#[test]
fn an_update_keeps_the_edits_that_the_folder_had_and_never_writes_the_source() {
    let sandbox = with_built_disc();
    sandbox.relicfs("rm game.iso SCENE.MHK/tBMP/1100 --overlay play");
    let edited = sandbox.read("play/SCENE.MHK");
    let update = sandbox.relicfs("build game.iso play --update");
    assert_eq!(std::fs::read(update.kept_path()).unwrap(), edited);
    sandbox.relicfs_fails("build game game --update --overlay play").assert_says("source itself");
}

#[test]
fn a_command_is_reminded_of_edits_and_an_encoding_and_applies_neither() {
    let sandbox = with_built_disc();
    sandbox.relicfs("mount game.iso mnt --overlay play --encoding windows-1250");
    sandbox.relicfs("diff game.iso").assert_silent();
    sandbox.sh(&format!("mogrify -flip mnt/{SPRITE}"));

    let flags = format!("--overlay {} --encoding windows-1250,", sandbox.path("play").display());
    sandbox.relicfs("build game.iso plain").assert_says(&flags);
    sandbox.assert_same("plain/SCENE.MHK", "game/SCENE.MHK");
    sandbox.relicfs("diff game.iso").assert_says("--overlay").assert_does_not_say("--encoding");
    sandbox.relicfs("ls mnt").assert_does_not_say("note");
    sandbox.relicfs("ls game.iso --overlay play --encoding macintosh").assert_does_not_say("note");
}
