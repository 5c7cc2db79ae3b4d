//! Sends the same random edits through every command that can carry them, and compares the results.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// A path, and a message about it.
type Findings = BTreeSet<(String, String)>;

/// A file to save.
#[derive(Clone)]
struct Edit {
    path: &'static str,
    content: Vec<u8>,
}

/// The paths that are edited, with each picture's size. Scripts come last, as they would on a mount
/// if they named something new.
const PATHS: [(&str, [u32; 2]); 12] = [
    ("MUSIC.MHK/tMID/30000.mid", [0, 0]),
    ("SCENE.MHK/REGS/9000.json", [0, 0]),
    ("SCENE.MHK/REGS/77.json", [0, 0]),
    ("SCENE.MHK/SND/1100.wav", [0, 0]),
    ("SCENE.MHK/SND/7.wav", [0, 0]),
    ("SCENE.MHK/tBMP/100.png", [157, 120]),
    ("SCENE.MHK/tBMP/1100/0002.png", [24, 64]),
    ("SCENE.MHK/tBMP/1200/0003.png", [13, 11]),
    ("SCENE.MHK/tBMP/1200/0004.png", [9, 9]),
    ("ring.smk/frames/00002.png", [0, 0]),
    ("SCENE.MHK/SCRB/1100.json", [0, 0]),
    ("SCENE.MHK/SCRB/1201.json", [0, 0]),
];

/// Returns an RGBA picture of two colours, which the scene's palette may lack.
fn random_png(random: &mut Rng, [width, height]: [u32; 2]) -> Vec<u8> {
    let mut colors = [[255, 123, 0, 255], [255, 255, 255, 255]];
    match random.u8(0..4) {
        0 => colors[1] = [random.u8(..), random.u8(..), random.u8(..), 255],
        1 => colors[1][3] = 200,
        _ => {}
    }
    let pixels: Vec<u8> = (0..width * height).flat_map(|_| colors[random.usize(0..2)]).collect();
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
    file
}

/// Returns an 8-bit mono WAV of noise.
fn random_wav(random: &mut Rng) -> Vec<u8> {
    let rate: u32 = [11025, 22050][random.usize(0..2)];
    let samples: Vec<u8> = (0..2 * random.usize(100..9000)).map(|_| random.u8(..)).collect();
    let len = samples.len() as u32;
    let mut file = Vec::from(*b"RIFF");
    file.extend((36 + len).to_le_bytes());
    file.extend(b"WAVEfmt \x10\0\0\0\x01\0\x01\0");
    file.extend([rate, rate].map(u32::to_le_bytes).concat());
    file.extend(b"\x01\0\x08\0data");
    file.extend(len.to_le_bytes());
    file.extend(samples);
    file
}

/// Returns a script that may name an image or a sound that the game lacks.
fn random_script(random: &mut Rng) -> Value {
    let image = [1, 999][random.usize(0..2)];
    // The first is in the same archive, the second in another, and the last two are in none.
    let sound = [1101, 30001, 1999, 20777][random.usize(0..4)];
    json!({"frames": [{"cels": [{"image": image, "x": 5, "y": 5}], "event": 0, "sound": sound}]})
}

/// Returns a valid file for a path.
fn random_content(sandbox: &Sandbox, random: &mut Rng, path: &str, mut size: [u32; 2]) -> Vec<u8> {
    if path.contains("frames") {
        let info = sandbox.json("cat tree/ring.smk/info.json");
        size = ["width", "height"].map(|side| info[side].as_u64().unwrap() as u32);
    } else if random.u8(0..3) == 0 {
        size[0] += random.u32(1..5);
    }
    match path.rsplit('.').next().unwrap() {
        "png" => random_png(random, size),
        "wav" => random_wav(random),
        "mid" => {
            // This is one note, with none of the markers that the game's tunes have.
            let track = [0, 0x90, random.u8(40..80), 64, 96, 0x80, 60, 0, 0, 0xff, 0x2f, 0];
            [&b"MThd\0\0\0\x06\0\0\0\x01\0\x60MTrk\0\0\0\x0c"[..], &track].concat()
        }
        _ if path.contains("SCRB") => random_script(random).to_string().into(),
        _ => json!({"words": [random.i16(..), 2, 3, 4, 5]}).to_string().into(),
    }
}

fn random_edits(sandbox: &Sandbox, random: &mut Rng) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (path, size) in PATHS {
        match random.u8(0..10) {
            0..3 => {}
            3 => edits.push(Edit { path, content: b"junk".to_vec() }),
            _ => edits.push(Edit { path, content: random_content(sandbox, random, path, size) }),
        }
    }
    edits
}

/// Makes `clean`, which is the unedited game, its complete `tree`, and the mod `every-path`.
fn sandbox_with_game() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir clean; cp game/SCENE.MHK game/MUSIC.MHK $DATA/movies/ring.smk clean");
    sandbox.sh("relicfs extract --complete clean tree");
    let mut random = Rng::with_seed(0);
    for (path, size) in PATHS {
        sandbox
            .install(&format!("files/{path}"), random_content(&sandbox, &mut random, path, size));
    }
    sandbox.sh("cp -r clean author; relicfs import files author");
    sandbox.sh("relicfs mod create author every-path");
    sandbox
}

fn write_files(sandbox: &Sandbox, folder: &str, edits: &[Edit]) {
    for edit in edits {
        sandbox.install(&format!("{folder}/{}", edit.path), &edit.content);
    }
}

/// Reads a JSON list of findings, whose messages are in `field`.
fn findings(list: &Value, field: &str) -> Findings {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    list.as_array().unwrap().iter().map(|it| (text(&it["path"]), text(&it[field]))).collect()
}

/// Reads the errors, and apart from them the summed-up warnings, from a command's standard error.
fn printed_findings(said: &[u8]) -> (Findings, BTreeSet<String>) {
    let mut errors = Findings::new();
    let mut warnings = BTreeSet::new();
    for line in String::from_utf8_lossy(said).lines() {
        let line = line.strip_prefix("relicfs: ").unwrap();
        if let Some(warning) = line.strip_prefix("warning: ") {
            warnings.insert(warning.to_owned());
        } else if let Some((path, message)) = line.split_once(": ") {
            errors.insert((path.to_owned(), message.to_owned()));
        }
    }
    (errors, warnings)
}

/// Returns the warnings of a JSON report with all their fields, in an order of their own.
fn warnings_in(report: &Value) -> BTreeSet<String> {
    report["warnings"].as_array().unwrap().iter().map(Value::to_string).collect()
}

/// Saves the edits one by one on a mount of a fresh `game`, and returns its status.
fn through_mount(sandbox: &Sandbox, edits: &[Edit], flags: &str) -> Value {
    sandbox.sh(&format!("rm -r game; cp -r clean game; relicfs mount game mnt {flags}"));
    for edit in edits {
        sandbox.write("next", &edit.content);
        sandbox.run(&format!("cp next mnt/{}", edit.path));
    }
    sandbox.sh("sync mnt");
    let status = sandbox.status();
    sandbox.run("relicfs unmount mnt");
    status
}

/// Returns the command that imports the edits into a fresh `game`.
fn import_command(sandbox: &Sandbox, edits: &[Edit]) -> &'static str {
    sandbox.sh("rm -r game files; cp -r clean game; mkdir files");
    write_files(sandbox, "files", edits);
    "relicfs import files game"
}

/// Returns the command that installs the edits, as a mod, into a fresh `game`.
fn mod_command(sandbox: &Sandbox, edits: &[Edit]) -> &'static str {
    sandbox.sh("rm -r game files; cp -r clean game; mkdir files");
    write_files(sandbox, "files", edits);
    let mut manifest = sandbox.json("cat every-path/mod.json");
    let originals = manifest["originals"].as_object_mut().unwrap();
    originals.retain(|path, _| edits.iter().any(|edit| edit.path == path));
    sandbox.write("files/mod.json", manifest.to_string());
    "relicfs mod install files game"
}

/// Returns the command that builds `game` from a tree with the edits.
fn build_command(sandbox: &Sandbox, edits: &[Edit]) -> &'static str {
    sandbox.sh("rm -r game files; cp -r tree files");
    write_files(sandbox, "files", edits);
    "relicfs build files game"
}

/// Fails unless `game` has the same resources and frames as the extract `expected`.
#[track_caller]
fn assert_content_is_as_expected(sandbox: &Sandbox) {
    sandbox.sh("rm -rf found; relicfs extract --raw game found");
    sandbox.sh("diff -r -x .relicfs expected found");
}

#[test]
fn every_command_gives_the_same_content_warnings_and_refusals() {
    let sandbox = sandbox_with_game();
    let mut kinds = BTreeSet::new();
    let mut refusal_count = 0;
    for seed in 1..=std::env::var("RELICFS_CASES").map_or(6, |cases| cases.parse().unwrap()) {
        println!("seed {seed}");
        let edits = random_edits(&sandbox, &mut Rng::with_seed(seed));
        let strict = if seed % 2 == 0 { "--strict" } else { "" };

        // The mount sets the standard. It refuses bad files one by one, and takes the others.
        let status = through_mount(&sandbox, &edits, strict);
        let refusals = findings(&status["refusals"], "cause");
        let warnings = warnings_in(&status);
        sandbox.sh("rm -rf expected; relicfs extract --raw game expected");
        let mut good = edits.clone();
        good.retain(|edit| refusals.iter().all(|(path, _)| path != edit.path));

        let batched = through_mount(&sandbox, &edits, &format!("--batch {strict}"));
        assert_eq!(findings(&batched["refusals"], "cause"), refusals);
        assert_eq!(warnings_in(&batched), warnings);
        assert_content_is_as_expected(&sandbox);

        let mut summaries = BTreeSet::new();
        for command_for in [import_command, mod_command, build_command] {
            let command = command_for(&sandbox, &edits);
            let (errors, _) = printed_findings(&sandbox.run(&format!("{command} {strict}")).stderr);
            assert_eq!(errors, refusals, "{command}");

            let command = format!("{} {strict}", command_for(&sandbox, &good));
            if !command.contains("build") {
                let dry_run = sandbox.json(&format!("{command} --json --dry-run"));
                assert_eq!(warnings_in(&dry_run), warnings, "{command}");
            }
            let output = sandbox.run(&command);
            assert!(output.status.success(), "{command}");
            summaries.insert(printed_findings(&output.stderr).1);
            assert_content_is_as_expected(&sandbox);
        }
        assert_eq!(summaries.len(), 1, "{summaries:#?}");

        kinds.extend(findings(&status["warnings"], "kind").into_iter().map(|(_, kind)| kind));
        refusal_count += refusals.len();
    }
    assert!(kinds.len() >= 5 && refusal_count >= 5, "{kinds:?} and {refusal_count} refusals");
}

#[test]
fn build_warns_of_a_deleted_file_as_rm_does() {
    let sandbox = Sandbox::new();
    let script =
        json!({"frames": [{"cels": [{"image": 3, "x": 0, "y": 0}], "event": 0, "sound": 30001}]});
    sandbox.install("new/SCENE.MHK/SCRB/1201.json", script.to_string());
    sandbox.sh("rm game/BIGBANK.MHK; relicfs import --no-backup new game");
    sandbox.sh("relicfs extract --complete game tree");
    for path in
        ["MUSIC.MHK/tMID/30001.mid", "SCENE.MHK/tBMP/1200/0003.png", "SCENE.MHK/SHPL/1000.json"]
    {
        sandbox.sh("rm -rf removed edited out; cp -r game removed; cp -r tree edited");
        let by_rm = sandbox.said(&format!("relicfs rm removed {path}"));
        assert!(by_rm.contains("still used by"), "{by_rm}");
        sandbox.sh(&format!("rm edited/{path}"));
        assert_eq!(sandbox.said("relicfs build edited out > /dev/null"), by_rm);
    }
}

#[test]
fn build_does_not_blame_an_edit_for_what_its_script_lacked_before() {
    let sandbox = Sandbox::new();
    let script = |x: u8| json!({"frames": [{"cels": [{"image": 99, "x": x, "y": 0}], "event": 0}]});
    sandbox.install("new/SCRB/1201.json", script(0).to_string());
    sandbox.sh("relicfs import new game/SCENE.MHK; relicfs extract --complete game/SCENE.MHK tree");
    sandbox.write("tree/SCRB/1201.json", script(7).to_string());
    assert_eq!(sandbox.said("relicfs build tree out > /dev/null"), "");
}

#[test]
fn build_copies_a_mod_or_an_extract_that_lies_in_the_game() {
    let sandbox = Sandbox::mounted();
    sandbox.sh("cp edits/sprite-indexed.png $F");
    sandbox.sh("relicfs mod create game game/mod");
    sandbox.sh("relicfs extract game game/work SCENE.MHK/NODE");
    sandbox.sh("relicfs extract --changed game game/changed");
    sandbox.sh("relicfs build game out");
    sandbox.sh("diff -r -x '*.orig' -x .relicfs game out");
}

#[test]
fn a_replaced_movie_gives_the_same_warnings_by_every_command() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir clean frames; cp $DATA/movies/ring.smk clean");
    sandbox.sh("convert -size 32x20 xc:red xc:blue frames/%d.png");
    sandbox.sh("relicfs encode-movie frames new.smk");
    let warnings_of = |script: &str| {
        sandbox.sh("rm -r game; cp -r clean game");
        let said = sandbox.said(script);
        let warnings = said.lines().filter_map(|line| line.split_once("movie.smk: "));
        Vec::from_iter(warnings.map(|(_, message)| message.to_owned()))
    };

    let expected =
        warnings_of("install -D new.smk files/ring.smk/movie.smk; relicfs import files game");
    assert!(expected[0].contains("is now 32x20"), "{expected:?}");
    assert_eq!(warnings_of("relicfs encode-movie frames game/ring.smk"), expected);
    sandbox.sh("relicfs extract --complete clean tree; cp new.smk tree/ring.smk/movie.smk");
    assert_eq!(warnings_of("relicfs build tree out"), expected);

    let on_mount = "relicfs mount game mnt; relicfs encode-movie frames mnt/ring.smk/movie.smk";
    assert_eq!(warnings_of(on_mount), expected);
    sandbox.sh("cmp new.smk game/ring.smk; cmp clean/ring.smk game/ring.smk.orig");
    assert_eq!(sandbox.status()["scratch"], json!([]));
}

#[test]
fn no_warning_is_dropped_however_many_there_are() {
    let sandbox = Sandbox::new();
    let frames =
        Vec::from_iter((21000..21250).map(|id| json!({"cels": [], "event": 0, "sound": id})));
    sandbox.write("script.json", json!({"frames": frames}).to_string());
    sandbox.sh("cp -r game player; relicfs mount game mnt");
    sandbox.sh("cp script.json mnt/SCENE.MHK/SCRB/1201.json");
    let warnings = warnings_in(&sandbox.status());
    assert_eq!(warnings.len(), 250);
    sandbox.sh("relicfs mod create game mod");
    assert_eq!(warnings_in(&sandbox.json("relicfs mod install mod player --json")), warnings);
}

#[test]
fn nothing_is_written_if_a_later_archive_cannot_be() {
    let sandbox = Sandbox::new();
    sandbox.sh("install -D edits/new-program.mid files/MUSIC.MHK/tMID/30000.mid");
    sandbox.sh("install -D edits/sprite-indexed.png files/SCENE.MHK/tBMP/1100/0001.png");
    sandbox.sh("relicfs import files game; : > game/SCENE.MHK.orig; cp -r game before");
    sandbox.expect("relicfs revert game", 1, &["SCENE.MHK.orig is empty", "nothing was written"]);

    sandbox.sh("cp $DATA/game/SCENE.MHK game; cp $DATA/game/MUSIC.MHK game");
    sandbox.expect("relicfs import --dry-run files game", 0, &["warning", "is empty"]);
    sandbox.expect("relicfs import files game", 1, &["is empty", "nothing was written"]);
    sandbox.sh("cmp game/MUSIC.MHK $DATA/game/MUSIC.MHK");
}

#[test]
fn a_failed_stat_never_changes_what_build_writes() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir small; cp game/MUSIC.MHK small; relicfs extract --complete small tree");
    let mut failures = 0;
    for call in 1..=15 {
        let inject = format!("-P $PWD/tree -e trace=statx -e inject=statx:error=EIO:when={call}");
        let build =
            format!("rm -rf out; strace -f -o /dev/null {inject} relicfs build $PWD/tree out");
        if sandbox.run(&build).status.success() {
            sandbox.sh("diff -r small out");
        } else {
            failures += 1;
        }
    }
    assert!(failures > 0);
}
