//! Text encodings, odd records, what an engine cannot use, and the messages for wrong names.

use serde_json::json;

use crate::archives::{archive, hex};
use crate::family_movies;
use crate::sandbox::Sandbox;

/// Imports one file into `a.mhk`, and returns what was said about it.
fn import(sandbox: &Sandbox, path: &str, content: &str, flags: &str) -> String {
    sandbox.sh(&format!("rm -rf mod; mkdir -p $(dirname mod/{path})"));
    sandbox.write(&format!("mod/{path}"), content);
    let output = sandbox.run(&format!("set +e; relicfs import {flags} mod a.mhk"));
    String::from_utf8(output.stderr).unwrap()
}

fn with_archive(resources: &[crate::archives::Resource]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.mhk", archive(resources));
    sandbox
}

#[track_caller]
fn assert_says(said: String, expected: &str) {
    assert!(said.contains(expected), "{said}");
}

#[test]
fn text_is_read_and_written_in_the_chosen_encoding() {
    let sandbox = with_archive(&[(b"STRL", 1, hex("01 bcb6 00"))]);
    sandbox.sh("relicfs mount -o encoding=euc-kr a.mhk mnt");
    assert_eq!(sandbox.json("cat mnt/STRL/1.json"), json!({"strings": ["섬"]}));
    sandbox.sh("relicfs unmount mnt");

    let polish = "{\"strings\": [\n\"z\u{307}ółw\"]}";
    let said = import(&sandbox, "STRL/1.json", polish, "");
    assert_says(said.clone(), "line 2, field strings[0]: 'ż' (U+017C)");
    assert_says(said, "--encoding");
    assert_eq!(import(&sandbox, "STRL/1.json", polish, "--encoding windows-1250"), "");
    assert_eq!(sandbox.extracted("STRL", 1), hex("01 bf f3 b3 77 00"));
    sandbox.expect("relicfs ls --encoding utf-16 a.mhk", 2, &["zero bytes"]);
}

#[test]
fn bytes_that_the_encoding_lacks_survive_a_save() {
    let sandbox = with_archive(&[(b"STRL", 1, hex("02 61ff00 6200"))]);
    let moved = r#"{"strings": ["c", "a\ufffd"]}"#;
    assert_eq!(import(&sandbox, "STRL/1.json", moved, "--encoding utf-8"), "");
    assert_eq!(sandbox.extracted("STRL", 1), hex("02 6300 61ff00"));
    let edited = r#"{"strings": ["c", "b\ufffd"]}"#;
    assert_says(import(&sandbox, "STRL/1.json", edited, "--encoding utf-8"), "U+FFFD");
}

#[test]
fn padding_and_a_missing_count_are_kept() {
    let many = [&[40][..], &b"a\0".repeat(40)].concat();
    let sandbox = with_archive(&[
        (b"NODE", 1, hex("0001 0002 0003 dead00")),
        (b"STRL", 1, b"One\0Two\0".to_vec()),
        (b"STRL", 2, many),
    ]);
    sandbox.sh("relicfs extract a.mhk out");
    let uncounted = json!({"counted": false, "strings": ["One", "Two"]});
    assert_eq!(sandbox.json("cat out/STRL/1.json"), uncounted);
    assert_eq!(sandbox.json("cat out/STRL/2.json"), json!({"strings": vec!["a"; 40]}));
    assert_eq!(import(&sandbox, "STRL/1.json", r#"{"strings": ["Uno"]}"#, ""), "");
    assert_eq!(sandbox.extracted("STRL", 1), b"Uno\0");
    assert_eq!(import(&sandbox, "NODE/1.json", r#"{"nodes": []}"#, ""), "");
    assert_eq!(sandbox.extracted("NODE", 1), hex("0000 dead00"));
}

#[test]
fn a_script_is_warned_of_only_what_it_newly_lacks() {
    let sandbox = Sandbox::new();
    sandbox.write("game/OTHER.MHK", archive(&[(b"\0SND", 20777, vec![0])]));
    sandbox.sh("mkdir -p mod/SCENE.MHK/SCRB");
    let save = |frames: serde_json::Value| {
        sandbox.write("mod/SCENE.MHK/SCRB/1100.json", json!({"frames": frames}).to_string());
        sandbox.sh("relicfs import mod game 2>&1 > /dev/null")
    };
    let frame = |image, x, sound| json!([{"cels": [{"image": image, "x": x, "y": 0}], "event": 0, "sound": sound}]);
    assert_eq!(save(frame(1, 0, 20777)), "");
    let said = save(frame(999, 0, 20778));
    assert_says(said.clone(), "a cel draws image 999");
    assert_says(said, "sound 20778, which no archive of the source has");
    assert_eq!(save(frame(999, 5, 20778)), "");
    assert_says(save(json!([])), "has no frames");
}

#[test]
fn a_riven_command_that_would_crash_is_refused_unless_it_was_there() {
    let sandbox = with_archive(&[(b"CARD", 1, hex("0000 0000 0001 0006 0001 0063 0000"))]);
    let save = |command: u16, args: &[u16]| {
        let commands = json!([{"command": 99}, {"command": command, "args": args}]);
        let card = json!({"name": 0, "zip": 0, "handlers": [{"event": 6, "commands": commands}]});
        import(&sandbox, "CARD/1.json", &card.to_string(), "-n")
    };
    assert_eq!(save(2, &[7]), "");
    assert_says(save(99, &[]), "no command 99, and would crash");
    assert_says(save(42, &[]), "no command 42, so it does nothing");
    assert_says(save(2, &[]), "`go_card` takes 1 argument, but has 0, which would crash");
    assert_says(save(2, &[7, 8]), "but has 2; check");
    assert_says(save(17, &[1, 2, 3]), "`external` takes 4 arguments");
}

#[test]
fn new_names_are_sorted_in_lower_case() {
    let sandbox = with_archive(&[(b"NAME", 1, hex("0001 0000 0000 6100"))]);
    assert_eq!(import(&sandbox, "NAME/1.json", r#"{"names": ["B", "_"]}"#, ""), "");
    assert_eq!(sandbox.extracted("NAME", 1), hex("0002 0000 0002 0001 0000 4200 5f00"));
    let ordered = |order| json!({"names": ["B", "_"], "order": order}).to_string();
    assert_says(import(&sandbox, "NAME/1.json", &ordered([0, 2]), ""), "would crash");
    assert_says(import(&sandbox, "NAME/1.json", &ordered([0, 1]), ""), "will not find");
}

#[test]
fn a_quicktime_movie_is_warned_of_a_late_codec_and_a_new_form() {
    let sandbox = Sandbox::new();
    sandbox.sh("make() { ffmpeg -v error -f lavfi -i testsrc=d=0.4:s=$1:r=$2 -f lavfi -i sine=d=0.4:r=$3 -c:v $4 -c:a adpcm_ima_qt $5; }
        mkdir -p {same,other}/tMOV
        make 32x24 10 22050 cinepak old.mov
        make 32x24 10 22050 qtrle same/tMOV/1.mov
        make 48x24 15 44100 mpeg4 other/tMOV/1.mov");
    sandbox.write("a.mhk", archive(&family_movies::resources(&[sandbox.read("old.mov")])));
    assert_eq!(sandbox.sh("relicfs import -n same a.mhk 2>&1"), "tMOV/1.mov");
    let expected = [
        "codec `mp4v`",
        "was 32x24 and is now 48x24",
        "was 10.0 frames a second and is now 15.0",
        "at 22050 Hz and is now 1-channel 16-bit at 44100 Hz",
    ];
    sandbox.expect("relicfs import other a.mhk", 0, &expected);
}

#[test]
fn other_formats_are_named() {
    let sandbox = Sandbox::new();
    for (head, name) in [
        ("BIKi", "a Bink movie"),
        ("\0\0\0\x14ftypqt  ", "a QuickTime"),
        ("PK\x03\x04", "a ZIP archive"),
        ("MPQ\x1a", "an MPQ archive"),
    ] {
        sandbox.write("file", format!("{head} and some more"));
        sandbox.expect("relicfs ls file", 1, &[name]);
    }
}

#[test]
fn each_kind_of_wrong_name_has_its_own_message() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir game/DATA; mv game/SHARED.MHK game/DATA; cp $DATA/movies/1.zrb game");
    for (path, message) in [
        ("SHARED.MHK/SND/20001.wav", "lacks a folder; it should be DATA/SHARED.MHK/SND/20001.wav"),
        ("1.zrb/frames/last.png", "make a longer movie"),
        ("SCENES.MHK/NODE/7.json", "the source has none named SCENES.MHK"),
        ("SCENE.MHK/NODE/1000.png", "must be a .json file, not a .png"),
        ("SCENE.MHK/NODE/01000.json", "spelled differently here; it should be SCENE.MHK/NODE/1000"),
        ("SCENE.MHK/NODE/70000.json", "starts with its id, from 0 to 65535"),
        ("SCENE.MHK/tBMP/1100.png", "SCENE.MHK/tBMP/1100 is a folder"),
    ] {
        let script =
            format!("rm -rf mod; install -D /dev/null mod/{path}; relicfs import mod game");
        sandbox.expect(&script, 1, &[message]);
    }
    sandbox.expect("relicfs ls game SCENE.MHK/NODE/7.json", 1, &["NODE has nothing named 7.json"]);
}
