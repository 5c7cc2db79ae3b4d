//! What each kind of save does to an archive.

use serde_json::json;

use crate::answers::loop_of;
use crate::sandbox::{EDITED_SCENE, Sandbox, rows};

#[test]
fn every_edit_gives_exactly_its_archive() {
    let sandbox = Sandbox::mounted();
    for row in rows("edits.expected.jsonl") {
        let (file, path) = (row["file"].as_str().unwrap(), row["path"].as_str().unwrap());
        let archive = path.split('/').next().unwrap();
        sandbox.sh(&format!("chmod 640 game/{archive}; cp {file} mnt/{path}; test $(stat -c %a game/{archive}) = 640"));
        assert_eq!(sandbox.digest(&format!("game/{archive}")), row["archive_sha256"], "{file}");
        match file.contains("unchanged") {
            true => sandbox.assert_game_is_untouched(),
            false => drop(sandbox.sh(&format!("cmp game/{archive}.orig $DATA/game/{archive}"))),
        }
        sandbox.start_afresh();
    }
}

#[test]
fn a_png_of_any_colour_type_and_depth_gives_the_same_archive() {
    let sandbox = Sandbox::mounted();
    for form in [
        "PNG8:",
        "PNG32:",
        "PNG64:",
        "-interlace PNG PNG32:",
        "-background '#ff00fe' -alpha remove PNG48:",
    ] {
        sandbox.sh(&format!("convert edits/sprite-rgba.png {form}$F"));
        assert_eq!(sandbox.digest("game/SCENE.MHK"), EDITED_SCENE, "{form}");
        sandbox.start_afresh();
    }
    sandbox.sh("convert -size 13x7 pattern:gray50 PNG24:plain.png; cp plain.png mnt/SCENE.MHK/tBMP/100.png");
    let expected = sandbox.digest("game/SCENE.MHK");
    let forms: [(u8, &[u8]); 5] =
        [(0, &[1, 2, 4, 8, 16]), (2, &[8, 16]), (3, &[1, 2, 4, 8]), (4, &[8, 16]), (6, &[8, 16])];
    for (kind, depth) in
        forms.into_iter().flat_map(|(kind, depths)| depths.iter().map(move |depth| (kind, *depth)))
    {
        sandbox.start_afresh();
        sandbox.sh(&format!(
            "convert plain.png -define png:exclude-chunk=bKGD -define png:color-type={kind} -define png:bit-depth={depth} form.png
            cp form.png mnt/SCENE.MHK/tBMP/100.png"
        ));
        assert_eq!(sandbox.read("form.png")[24..26], [depth, kind]);
        assert_eq!(sandbox.digest("game/SCENE.MHK"), expected, "type {kind}, depth {depth}");
    }
}

#[test]
fn json_gives_the_same_archive_however_it_is_spelled() {
    let sandbox = Sandbox::mounted();
    let clean = r##"{"first": 200, "flags": [1, 0], "colors": ["#abcdef", "#00000a"]}"##;
    let shuffled = r##"{"colors": ["#ABCDEF", "#00000A"], "flags": [1, 0], "first": 200}"##;
    let mut digests = Vec::new();
    for text in
        [clean.into(), format!("\u{feff}{clean}"), clean.replace(", ", ",\r\n"), shuffled.into()]
    {
        sandbox.write("new.json", &text);
        sandbox.sh("J=mnt/JOURNEY.MHK/tPAL/5001.json; cp new.json $J; cmp new.json $J");
        digests.push(sandbox.digest("game/JOURNEY.MHK"));
        sandbox.start_afresh();
    }
    assert!(
        digests
            .iter()
            .all(|digest| *digest == digests[0] && *digest != sandbox.digest("game/JOURNEY.MHK"))
    );
}

#[test]
fn every_small_type_is_stored_as_the_format_says() {
    let sandbox = Sandbox::mounted();
    let frame = json!({"cels": [{"image": 2, "x": -1, "y": 3}], "event": 5, "sound": 1100});
    let span = json!({"first": 10, "flags": 1, "colors": ["#010203"]});
    let cases = [
        (
            "SCENE.MHK/SCRS/14000",
            json!({"facing": 1, "frames": [frame]}),
            "000100010002ffff0003fe05044c",
        ),
        ("SCENE.MHK/REGS/9000", json!({"words": [0, -2]}), "0000fffe"),
        ("SCENE.MHK/NODE/1000", json!({"nodes": [{"x": 1, "y": -1}]}), "00010001ffff"),
        (
            "SCENE.MHK/PATH/1000",
            json!({"paths": [[3, 0, 1]]}),
            &format!("0001030001{}", "00".repeat(21)),
        ),
        (
            "SCENE.MHK/SHPL/1000",
            json!({"first_image": 7, "image_count": 2, "palette": span}),
            "00070002000a000101020301",
        ),
        ("MIDIMAP.DAT/SYSX/1", json!({"messages": ["B0 79 00", "c1 05"]}), "b07900c105"),
        ("SHARED.MHK/STRL/1", json!({"strings": ["é"]}), "018e0000"),
    ];
    sandbox.sh("relicfs mount game raw --raw");
    for (path, value, stored) in cases {
        sandbox.write("new.json", value.to_string());
        assert_eq!(
            sandbox.sh(&format!(
                "cp new.json mnt/{path}.json; od -An -v -tx1 raw/{path}.bin | tr -d ' \\n'"
            )),
            stored
        );
    }
}

#[test]
fn a_cursor_keeps_its_hot_spot() {
    let sandbox = Sandbox::mounted();
    sandbox.sh("C=mnt/SHARED.MHK/CURS/1.png; convert $C -flop flipped.png; cp flipped.png $C
        compare -metric AE flipped.png $C null:; extract_mohawk game/SHARED.MHK; mv *CURS_1.bin CURS_1.bin");
    let stored = sandbox.read("CURS_1.bin");
    assert_eq!((&stored[..2], &stored[64..]), (&[0, 1][..], &[0, 2, 0, 5][..]));
}

#[test]
fn a_resampled_sound_keeps_its_pitch_and_what_is_left_of_its_loop() {
    let sandbox = Sandbox::mounted();
    sandbox
        .sh("W=mnt/SCENE.MHK/SND/2000.wav; sox -n -r 48000 -c 2 -b 16 $W synth 1 sine 440 vol 0.5");
    let samples = sandbox.bytes("ffmpeg -v error -i mnt/SCENE.MHK/SND/2000.wav -f u8 -");
    assert_eq!(samples.len(), 11_025);
    for (n, &sample) in samples.iter().enumerate().skip(50).take(10_900) {
        let ideal = 128.0 + 64.0 * (std::f64::consts::TAU * 440.0 * n as f64 / 11_025.0).sin();
        assert!((f64::from(sample) - ideal).abs() < 17.0, "sample {n} is {sample}, not {ideal}");
    }
    assert_eq!(loop_of(&sandbox.read("mnt/SCENE.MHK/SND/2000.wav")), Some([500, 11_025]));
    sandbox.sh("cp mnt/SCENE.MHK/SND/{2000,2001}.wav; sox -n -r 11025 -b 8 mnt/SCENE.MHK/SND/2000.wav synth 0.01 sine 440");
    assert_eq!(loop_of(&sandbox.read("mnt/SCENE.MHK/SND/2000.wav")), None);
    assert_eq!(loop_of(&sandbox.read("mnt/SCENE.MHK/SND/2001.wav")), Some([500, 11_025]));
    sandbox.expect("relicfs status mnt", 0, &["48000 Hz 16-bit stereo", "the loop was removed"]);
    sandbox.sh("relicfs mount game raw --raw; grep -q 'WAVECue#' raw/SCENE.MHK/SND/2001.bin");
}

#[test]
fn a_lost_marker_is_a_warning() {
    let script = "sed -i 's/Loop end/Loop fin/' mnt/MUSIC.MHK/tMID/30001.mid; relicfs status mnt";
    Sandbox::mounted().expect(script, 0, &["1 save", "the marker \"Loop end\""]);
}

#[test]
fn a_palette_edit_recolours_at_once_and_moves_only_those_mtimes() {
    let sandbox = Sandbox::mounted();
    let changed = sandbox.sh("cd mnt/JOURNEY.MHK; times() { find . -type f -printf '%P %T@\\n'; }
        times > ../../before; cp tBMP/2000.png ../../old.png
        sed -i s/92b6e5/ff1234/ SHPL/2000.json; grep -qP '\\xff\\x12\\x34' tBMP/2000.png
        times | grep -vxFf ../../before | cut -d' ' -f1 | cut -d/ -f1,2 | sort -u");
    assert_eq!(changed, "SHPL/2000.json\ntBMP/2000.png\ntBMP/2100\ntBMP/900.png");
    assert_eq!(sandbox.sh("fails cmp -l game/JOURNEY.MHK{,.orig} | wc -l"), "3");
    // A PNG in the palette that was served before still means its indices.
    sandbox.sh("cp old.png mnt/JOURNEY.MHK/tBMP/2000.png");
    assert_eq!(sandbox.status()["saves"], 1);
}

#[test]
fn additions_survive_a_remount_and_extract_mohawk_reads_them() {
    Sandbox::mounted().sh("A=mnt/SCENE.MHK; cp $A/tBMP/100.png picture.png; cp -r $A/tBMP/1200 bank; echo hi > note
        cp picture.png $A/tBMP/42.png; cp bank/0002.png $A/tBMP/1100/0091.png; cp $A/SND/1100.wav $A/SND/77.wav
        mkdir $A/AAA $A/tBMP/5000; cp note $A/AAA/7.bin; cp bank/000{3,1,2}.png $A/tBMP/5000
        mkdir mnt/MUSIC.MHK/SND; cp $A/SND/2000.wav mnt/MUSIC.MHK/SND/1.wav
        relicfs unmount mnt; relicfs verify game; relicfs mount game mnt
        cmp picture.png $A/tBMP/42.png; cmp bank/0002.png $A/tBMP/1100/0091.png; diff -r bank $A/tBMP/5000
        cmp $A/SND/{1100,77}.wav; cmp $A/SND/2000.wav mnt/MUSIC.MHK/SND/1.wav
        mkdir new old; (cd new; extract_mohawk ../game/SCENE.MHK); (cd old; extract_mohawk ../game/SCENE.MHK.orig)
        cmp note new/*AAA*_7.bin; test -s new/*tBMP_42.bin; cmp {old,new}/*tBMP_1000.bin; fails cmp {old,new}/*tBMP_1100.bin");
}

#[test]
fn refusals_fail_the_call_keep_the_bytes_and_say_why() {
    let sandbox = Sandbox::mounted();
    let cases = [
        ("tBMP/100.png", "echo hello", "not a PNG"),
        ("tBMP/100.png", "head -c 900 edits/sprite-rgba.png", "cut short"),
        ("tBMP/100.png", "cat edits/sprite-rgba.png{,}", "bytes follow the end"),
        (
            "tBMP/100.png",
            "ffmpeg -v error -f lavfi -i color=s=16384x2 -frames 1 -c png -f image2pipe -",
            "a side",
        ),
        ("tBMP/7.png", "echo hello", "not a PNG"),
        ("SND/2000.wav", "head -c 900 edits/loop-chunk-dropped.wav", "cut short"),
        ("SND/2000.wav", "sox edits/loop-chunk-dropped.wav -e gsm-full-rate -t wav -", "holds GSM"),
        (
            "NODE/1000.json",
            "sed s/600/40000/ mnt/SCENE.MHK/NODE/1000.json",
            "line 5, field nodes[2].x: invalid value: integer `40000`, expected a whole number from -32768 to 32767",
        ),
        (
            "SHPL/1000.json",
            "sed 's/\"first\": 10/\"first\": 99/' mnt/SCENE.MHK/SHPL/1000.json",
            "line 7, field colors",
        ),
    ];
    sandbox.sh("mkdir before
        cp -r mnt/SCENE.MHK before");
    for (path, content, cause) in cases {
        sandbox.sh(&format!("{content} > bad"));
        for route in ["fails cp bad $T", "cp bad mnt/staged\nfails mv mnt/staged $T"] {
            let script = format!(
                "T=mnt/SCENE.MHK/{path}
                {route}
                if test -e before/SCENE.MHK/{path}; then
                    cmp before/SCENE.MHK/{path} $T
                else
                    test ! -e $T
                fi"
            );
            // `mv` has its own words for EINVAL.
            sandbox.expect(
                &script,
                0,
                &[if route.contains("mv") { "cannot move" } else { "Invalid argument" }],
            );
            let refusals = sandbox.status()["refusals"].clone();
            let refusal = refusals
                .as_array()
                .unwrap()
                .iter()
                .find(|r| r["path"] == format!("SCENE.MHK/{path}"))
                .unwrap();
            assert!(refusal["cause"].as_str().unwrap().contains(cause), "{refusal}");
            sandbox.sh(&format!("cmp bad {}", refusal["kept"]));
        }
    }
    sandbox.assert_game_is_untouched();
    sandbox.sh("cp edits/sprite-rgba.png mnt/SCENE.MHK/tBMP/100.png; relicfs status mnt | fails grep refused.*100.png; grep -q 'not a PNG' state/relicfs/*/log");
    sandbox.expect("relicfs unmount mnt", 1, &["refused SCENE.MHK/SND/2000.wav", "kept as"]);
    sandbox.sh("test $(ls state/relicfs/*/refused | wc -l) -ge 18");
}

#[test]
fn strict_refuses_colours_that_are_otherwise_approximated() {
    let sandbox = Sandbox::mounted();
    sandbox.sh("convert $F -fill '#123457' -draw 'point 1,1' PNG32:new.png; relicfs mount game strict --strict --no-backup");
    sandbox.expect(
        "fails cp new.png strict/${F#mnt/}; relicfs status strict",
        0,
        &["--strict refuses"],
    );
    sandbox.sh("cp edits/sprite-rgba.png strict/${F#mnt/}; test ! -e game/SCENE.MHK.orig");
    sandbox.expect(
        "cp edits/sprite-resized.png $F; cp new.png $F; relicfs status mnt",
        0,
        &["hot spot", "1 pixel in colours outside"],
    );
}

#[test]
fn scratch_files_are_kept_and_misnamed_saves_reported() {
    let sandbox = Sandbox::mounted();
    sandbox.sh("D=$(dirname $F); echo idea > $D/notes.txt; : > $D/empty; cp $F $F.bak; cp edits/sprite-rgba.png $D/1.PNG");
    let said = [
        "unsaved SCENE.MHK/tBMP/1100/1.PNG",
        "it should be SCENE.MHK/tBMP/1100/0001.png",
        "notes.txt is kept as",
    ];
    sandbox.expect("relicfs unmount mnt", 1, &said);
    sandbox.sh("cd state/relicfs/*/scratch; test $(ls | wc -l) = 2; grep idea *notes.txt; cmp *1.PNG $DATA/edits/sprite-rgba.png");
    sandbox.assert_game_is_untouched();
}

#[test]
fn each_close_starts_from_the_resource_as_it_was_at_open() {
    // A WAV of unknown length is valid at its first close, when it is too short for the loop.
    let sandbox = Sandbox::mounted();
    sandbox
        .sh("ffmpeg -v error -i edits/loop-chunk-dropped.wav -c copy -f wav - | cat > stream.wav
        { head -c 300 stream.wav; tail -c +301 stream.wav; } > mnt/SCENE.MHK/SND/2000.wav");
    assert_eq!(sandbox.status()["saves"], 2);
    assert_eq!(loop_of(&sandbox.read("mnt/SCENE.MHK/SND/2000.wav")), Some([500, 15_000]));
}

#[test]
fn a_linked_archive_is_replaced_at_its_target() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir disc; mv game/SCENE.MHK disc; ln -s ../disc/SCENE.MHK game; relicfs mount game mnt
        cp edits/sprite-rgba.png $F; test -L game/SCENE.MHK; cmp disc/SCENE.MHK.orig $DATA/game/SCENE.MHK");
    assert_eq!(sandbox.digest("disc/SCENE.MHK"), EDITED_SCENE);
}

#[test]
fn removing_everything_changes_no_archive() {
    let sandbox = Sandbox::mounted();
    sandbox.sh("rm -rf mnt/*; test -z \"$(ls -A mnt)\"; relicfs unmount mnt; relicfs mount game mnt; test -s $F");
    sandbox.assert_game_is_untouched();
}
