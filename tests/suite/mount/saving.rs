//! Checks what a save on a mount does to the archive, and how a refusal is reported.

use crate::support::tools::made_by_ffmpeg;
use crate::support::{EDITED_SCENE, MOUNTED_SPRITE, SPRITE, Sandbox, data, rows};

#[test]
fn every_edit_gives_exactly_its_archive() {
    let sandbox = Sandbox::mounted();
    for row in rows("edits.expected.jsonl") {
        let file = row["file"].as_str().unwrap();
        let path = row["path"].as_str().unwrap();
        let archive = format!("game/{}", path.split('/').next().unwrap());
        sandbox.sh(&format!("chmod 640 {archive}"));
        sandbox.save(path, file);

        assert_eq!(sandbox.digest(&archive), row["archive_sha256"], "{file}");
        assert_eq!(sandbox.mode_of(&archive), 0o640);
        if file.contains("unchanged") {
            sandbox.assert_game_is_untouched();
        } else {
            sandbox.assert_same_as_data(&format!("{archive}.orig"), &archive);
        }
        sandbox.start_afresh();
    }
}

#[test]
fn saved_json_reads_back_as_it_was_written() {
    let sandbox = Sandbox::mounted();
    let text = "\u{feff}{\"colors\": [\"#ABCDEF\"],\r\n\"flags\": 1, \"first\": 200}";
    sandbox.write("mnt/JOURNEY.MHK/tPAL/5001.json", text);
    assert_eq!(sandbox.read_text("mnt/JOURNEY.MHK/tPAL/5001.json"), text);
}

#[test]
fn a_palette_edit_recolours_at_once_and_moves_only_those_mtimes() {
    let sandbox = Sandbox::mounted();
    let picture = "mnt/JOURNEY.MHK/tBMP/2000.png";
    sandbox.copy(picture, "old.png");
    let mut touched = sandbox.files_touched_by("mnt/JOURNEY.MHK", || {
        sandbox.replace_text("mnt/JOURNEY.MHK/SHPL/2000.json", "92b6e5", "ff1234");
    });
    assert!(sandbox.read(picture).windows(3).any(|color| color == [0xff, 0x12, 0x34]));

    let all_touched = touched.len();
    touched.retain(|path| !path.starts_with("tBMP/2100/"));
    assert_eq!(touched, ["SHPL/2000.json", "tBMP/2000.png", "tBMP/900.png"]);
    assert_eq!(all_touched - 3, sandbox.names_in("mnt/JOURNEY.MHK/tBMP/2100").len());
    let changed_bytes = sandbox.sh_fails("cmp -l game/JOURNEY.MHK game/JOURNEY.MHK.orig");
    assert_eq!(changed_bytes.lines().len(), 3);

    // A PNG in the palette that was served before still means its indices.
    sandbox.copy("old.png", picture);
    assert_eq!(sandbox.count("saves"), 1);
}

#[test]
fn additions_survive_a_remount_and_extract_mohawk_reads_them() {
    let sandbox = Sandbox::mounted();
    sandbox.copy("mnt/SCENE.MHK", "before");
    sandbox.write("note", "hi");
    let additions = [
        ("before/tBMP/100.png", "mnt/SCENE.MHK/tBMP/42.png"),
        ("before/tBMP/1200/0002.png", "mnt/SCENE.MHK/tBMP/1100/0091.png"),
        ("before/tBMP/1200/0003.png", "mnt/SCENE.MHK/tBMP/5000/0003.png"),
        ("before/tBMP/1200/0001.png", "mnt/SCENE.MHK/tBMP/5000/0001.png"),
        ("before/tBMP/1200/0002.png", "mnt/SCENE.MHK/tBMP/5000/0002.png"),
        ("before/SND/1100.wav", "mnt/SCENE.MHK/SND/77.wav"),
        ("before/SND/2000.wav", "mnt/MUSIC.MHK/SND/1.wav"),
        ("note", "mnt/SCENE.MHK/AAA/7.bin"),
    ];
    for (file, path) in additions {
        sandbox.copy(file, path);
    }
    sandbox.relicfs("unmount mnt");
    sandbox.relicfs("verify game");
    sandbox.relicfs("mount game mnt");
    for (file, path) in additions {
        sandbox.assert_same(file, path);
    }

    let new = |tag, id| sandbox.extracted_by_scummvm("game/SCENE.MHK", tag, id);
    let old = |tag, id| sandbox.extracted_by_scummvm("game/SCENE.MHK.orig", tag, id);
    assert_eq!(new("AAA", 7), b"hi");
    assert!(!new("tBMP", 42).is_empty());
    assert!(new("tBMP", 1000) == old("tBMP", 1000));
    assert!(new("tBMP", 1100) != old("tBMP", 1100));
}

#[test]
fn a_linked_archive_is_replaced_at_its_target() {
    let sandbox = Sandbox::new();
    sandbox.make_folder("disc");
    sandbox.rename("game/SCENE.MHK", "disc/SCENE.MHK");
    sandbox.link("game/SCENE.MHK", "../disc/SCENE.MHK");
    sandbox.relicfs("mount game mnt");
    sandbox.save(SPRITE, "edits/sprite-rgba.png");

    assert!(sandbox.path("game/SCENE.MHK").is_symlink());
    assert_eq!(sandbox.digest("disc/SCENE.MHK"), EDITED_SCENE);
    sandbox.assert_same_as_data("disc/SCENE.MHK.orig", "game/SCENE.MHK");
}

/// Checks that the mount reports this cause for a path, and has kept the file `bad`.
#[track_caller]
fn assert_refusal_is_listed(sandbox: &Sandbox, path: &str, cause: &str) {
    let status = sandbox.status();
    let refusals = status["refusals"].as_array().unwrap();
    let refusal = refusals.iter().find(|refusal| refusal["path"] == path).unwrap();
    assert!(refusal["cause"].as_str().unwrap().contains(cause), "{refusal}");
    sandbox.assert_same(refusal["kept"].as_str().unwrap(), "bad");
}

#[test]
fn refusals_fail_the_call_keep_the_bytes_and_say_why() {
    let sandbox = Sandbox::mounted();
    sandbox.copy("mnt/SCENE.MHK", "before");
    let png = data("edits/sprite-rgba.png");
    let wide_png = made_by_ffmpeg("-f lavfi -i color=s=16384x2 -frames 1 -c png -f image2pipe");
    let wav = data("edits/loop-chunk-dropped.wav");
    let gsm = sandbox.sh("sox edits/loop-chunk-dropped.wav -e gsm-full-rate -t wav -").bytes();
    let far_node = sandbox.read_text("before/NODE/1000.json").replace("600", "40000");
    let palette = sandbox.read_text("before/SHPL/1000.json");
    let long_palette = palette.replace(r#""first": 10"#, r#""first": 99"#);
    let out_of_range = "line 5, field nodes[2].x: invalid value: integer `40000`, \
        expected a whole number from -32768 to 32767";
    let cases = [
        ("SCENE.MHK/tBMP/100.png", b"hello".to_vec(), "not a PNG"),
        ("SCENE.MHK/tBMP/100.png", png[..900].to_vec(), "cut short"),
        ("SCENE.MHK/tBMP/100.png", png.repeat(2), "bytes follow the end"),
        ("SCENE.MHK/tBMP/100.png", wide_png, "a side"),
        ("SCENE.MHK/tBMP/7.png", b"hello".to_vec(), "not a PNG"),
        ("SCENE.MHK/SND/2000.wav", wav[..900].to_vec(), "cut short"),
        ("SCENE.MHK/SND/2000.wav", gsm, "holds GSM"),
        ("SCENE.MHK/NODE/1000.json", far_node.into_bytes(), out_of_range),
        ("SCENE.MHK/SHPL/1000.json", long_palette.into_bytes(), "line 7, field colors"),
    ];
    for (path, content, cause) in &cases {
        sandbox.write("bad", content);
        sandbox.save_is_refused(path, "bad").assert_says("Invalid argument");
        assert_refusal_is_listed(&sandbox, path, cause);
        sandbox.assert_same("mnt/SCENE.MHK", "before");

        sandbox.save("staged", "bad");
        sandbox.sh_fails(&format!("mv mnt/staged mnt/{path}")).assert_says("cannot move");
        assert_refusal_is_listed(&sandbox, path, cause);
        sandbox.assert_same("mnt/SCENE.MHK", "before");
    }
    sandbox.assert_game_is_untouched();

    let unmount = sandbox.relicfs_fails("unmount mnt");
    unmount.assert_says("refused SCENE.MHK/SND/2000.wav").assert_says("kept as");
    assert!(sandbox.state_files("refused").len() >= 2 * cases.len());
}

#[test]
fn a_good_save_takes_a_refusal_out_of_the_status_but_not_out_of_the_log() {
    let sandbox = Sandbox::mounted();
    sandbox.write("bad", "hello");
    sandbox.save_is_refused(SPRITE, "bad");
    sandbox.save(SPRITE, "edits/sprite-rgba.png");
    sandbox.relicfs("status mnt").assert_does_not_say("refused");
    assert!(sandbox.read_text(&sandbox.state_file("log")).contains("not a PNG"));
}

#[test]
fn a_file_cannot_grow_past_the_limit() {
    let sandbox = Sandbox::mounted();
    sandbox.sh_fails(&format!("truncate -s 2G {MOUNTED_SPRITE}")).assert_says("File too large");
    sandbox.assert_game_is_untouched();
}

/// Makes `new.png`, which is the sprite with one pixel in a colour that its palette lacks.
fn paint_in_a_new_colour(sandbox: &Sandbox) {
    let paint = "-fill '#123457' -draw 'point 1,1'";
    sandbox.sh(&format!("convert {MOUNTED_SPRITE} {paint} PNG32:new.png"));
}

#[test]
fn a_mount_takes_strict_and_no_backup() {
    let sandbox = Sandbox::mounted_with("--strict --no-backup");
    paint_in_a_new_colour(&sandbox);
    sandbox.save_is_refused(SPRITE, "new.png");
    sandbox.relicfs("status mnt").assert_says("--strict refuses");

    sandbox.save(SPRITE, "edits/sprite-rgba.png");
    assert!(!sandbox.exists("game/SCENE.MHK.orig"));
}

#[test]
fn status_lists_the_warnings_of_saves() {
    let sandbox = Sandbox::mounted();
    paint_in_a_new_colour(&sandbox);
    sandbox.save(SPRITE, "edits/sprite-resized.png");
    sandbox.save(SPRITE, "new.png");
    sandbox.sh("sed -i 's/Loop end/Loop fin/' mnt/MUSIC.MHK/tMID/30001.mid");
    sandbox
        .relicfs("status mnt")
        .assert_says("3 saves")
        .assert_says("hot spot")
        .assert_says("1 pixel in colours outside")
        .assert_says("the marker \"Loop end\"");
}
