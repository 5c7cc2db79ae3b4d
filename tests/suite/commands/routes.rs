//! Sends the same random edits through every command that can carry them, and compares the results.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::finished::Finished;
use crate::support::{SPRITE, Sandbox, setting};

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
        let info = sandbox.read_json("tree/ring.smk/info.json");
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
    let sandbox = Sandbox::empty();
    sandbox.copy_data("game/SCENE.MHK", "clean/SCENE.MHK");
    sandbox.copy_data("game/MUSIC.MHK", "clean/MUSIC.MHK");
    sandbox.copy_data("movies/ring.smk", "clean/ring.smk");
    sandbox.relicfs("extract --complete clean tree");
    let mut random = Rng::with_seed(0);
    for (path, size) in PATHS {
        sandbox.write(&format!("files/{path}"), random_content(&sandbox, &mut random, path, size));
    }
    sandbox.copy("clean", "author");
    sandbox.relicfs("import files author");
    sandbox.relicfs("mod create author every-path");
    sandbox
}

/// Reads a JSON list of findings, whose messages are in `field`.
fn findings(list: &Value, field: &str) -> Findings {
    let text = |value: &Value| without_free_entries(value.as_str().unwrap());
    list.as_array().unwrap().iter().map(|it| (text(&it["path"]), text(&it[field]))).collect()
}

/// Returns the errors that a command printed for single paths.
fn printed_errors(command: &Finished) -> Findings {
    let mut errors = Findings::new();
    for line in command.stderr().lines() {
        let line = line.strip_prefix("relicfs: ").unwrap();
        if let Some((path, message)) = line.split_once(": ")
            && path != "warning"
        {
            errors.insert((path.to_owned(), without_free_entries(message)));
        }
    }
    errors
}

/// Returns the warnings that a command printed, which sum up those of one kind.
fn printed_warnings(command: &Finished) -> BTreeSet<String> {
    let said = command.stderr();
    said.lines().filter(|line| line.starts_with("relicfs: warning: ")).map(String::from).collect()
}

/// Returns the warnings of a JSON report with all their fields, in an order of their own.
fn warnings_in(report: &Value) -> BTreeSet<String> {
    let mut warnings = BTreeSet::new();
    for mut warning in report["warnings"].as_array().unwrap().clone() {
        warning["message"] = without_free_entries(warning["message"].as_str().unwrap()).into();
        warnings.insert(warning.to_string());
    }
    warnings
}

/// Cuts off what a message says of `--add-colors`. Pictures that are saved together could have each
/// other's palette entries, so that depends on the commit.
fn without_free_entries(message: &str) -> String {
    let parts = message.split("; ").filter(|part| !part.contains("--add-colors"));
    Vec::from_iter(parts).join("; ")
}

/// Saves the edits one by one on a mount of a fresh `game`, and returns its status.
fn through_mount(sandbox: &Sandbox, edits: &[Edit], flags: &str) -> Value {
    sandbox.copy_afresh("clean", "game");
    sandbox.relicfs(&format!("mount game mnt {flags}"));
    for edit in edits {
        sandbox.try_write(&format!("mnt/{}", edit.path), &edit.content);
    }
    sandbox.sh("sync mnt");
    let status = sandbox.status();
    sandbox.try_relicfs("unmount mnt");
    status
}

/// A command that takes a folder of files.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Route {
    Import,
    Mod,
    Build,
}

/// Writes the edits to `files`, and returns the arguments that make `game` with them.
fn prepare(sandbox: &Sandbox, route: Route, edits: &[Edit]) -> &'static str {
    if route == Route::Build {
        sandbox.remove("game");
        sandbox.copy_afresh("tree", "files");
    } else {
        sandbox.copy_afresh("clean", "game");
        sandbox.remove("files");
        sandbox.make_folder("files");
    }
    for edit in edits {
        sandbox.write(&format!("files/{}", edit.path), &edit.content);
    }
    match route {
        Route::Import => "import files game",
        Route::Build => "build files game",
        Route::Mod => {
            let mut manifest = sandbox.read_json("every-path/mod.json");
            let originals = manifest["originals"].as_object_mut().unwrap();
            originals.retain(|path, _| edits.iter().any(|edit| edit.path == path));
            sandbox.write("files/mod.json", manifest.to_string());
            "mod install files game"
        }
    }
}

/// Fails unless `game` has the same resources and frames as the extract `expected`.
#[track_caller]
fn assert_content_is_as_expected(sandbox: &Sandbox) {
    sandbox.remove("found");
    sandbox.relicfs("extract --raw game found");
    sandbox.assert_same_except("expected", "found", &[".relicfs"]);
}

#[test]
fn every_command_gives_the_same_content_warnings_and_refusals() {
    let sandbox = sandbox_with_game();
    let mut kinds = BTreeSet::new();
    let mut refusal_count = 0;
    for seed in 1..=setting("RELICFS_CASES", 6) {
        println!("seed {seed}");
        let edits = random_edits(&sandbox, &mut Rng::with_seed(seed));
        let strict = if seed % 2 == 0 { "--strict" } else { "" };

        // The mount sets the standard. It refuses bad files one by one, and takes the others.
        let status = through_mount(&sandbox, &edits, strict);
        let refusals = findings(&status["refusals"], "cause");
        let warnings = warnings_in(&status);
        sandbox.remove("expected");
        sandbox.relicfs("extract --raw game expected");
        let mut good = edits.clone();
        good.retain(|edit| refusals.iter().all(|(path, _)| path != edit.path));

        let batched = through_mount(&sandbox, &edits, &format!("--batch {strict}"));
        assert_eq!(findings(&batched["refusals"], "cause"), refusals);
        assert_eq!(warnings_in(&batched), warnings);
        assert_content_is_as_expected(&sandbox);

        let mut summaries = BTreeSet::new();
        for route in [Route::Import, Route::Mod, Route::Build] {
            let command = format!("{} {strict}", prepare(&sandbox, route, &edits));
            assert_eq!(printed_errors(&sandbox.try_relicfs(&command)), refusals, "{route:?}");

            prepare(&sandbox, route, &good);
            if route != Route::Build {
                let dry_run = sandbox.relicfs(&format!("{command} --json --dry-run")).json();
                assert_eq!(warnings_in(&dry_run), warnings, "{route:?}");
            }
            summaries.insert(printed_warnings(&sandbox.relicfs(&command)));
            assert_content_is_as_expected(&sandbox);
        }
        assert_eq!(summaries.len(), 1, "{summaries:#?}");

        kinds.extend(findings(&status["warnings"], "kind").into_iter().map(|(_, kind)| kind));
        refusal_count += refusals.len();
    }
    assert!(kinds.len() >= 5, "only {kinds:?} were warned of");
    assert!(refusal_count >= 5, "only {refusal_count} saves were refused");
}

const SCRIPT: &str = "SCENE.MHK/SCRB/1201.json";

fn script(image: u16, x: u16, sound: u16) -> String {
    let cel = json!({"image": image, "x": x, "y": 0});
    json!({"frames": [{"cels": [cel], "event": 0, "sound": sound}]}).to_string()
}

#[test]
fn build_warns_of_a_deleted_file_as_rm_does() {
    let sandbox = Sandbox::new();
    sandbox.remove("game/BIGBANK.MHK");
    sandbox.try_import_bytes("game --no-backup", SCRIPT, script(3, 0, 30001)).assert_code(0);
    sandbox.relicfs("extract --complete game tree");
    for path in
        ["MUSIC.MHK/tMID/30001.mid", "SCENE.MHK/tBMP/1200/0003.png", "SCENE.MHK/SHPL/1000.json"]
    {
        sandbox.copy_afresh("game", "removed");
        let by_rm = sandbox.relicfs(&format!("rm removed {path}")).assert_says("still used by");

        sandbox.rename(&format!("tree/{path}"), "deleted");
        sandbox.remove("out");
        assert_eq!(sandbox.relicfs("build tree out").stderr(), by_rm.said());
        sandbox.rename("deleted", &format!("tree/{path}"));
    }
}

#[test]
fn build_does_not_blame_an_edit_for_what_its_script_lacked_before() {
    let sandbox = Sandbox::new();
    sandbox.try_import_bytes("game", SCRIPT, script(99, 0, 1101)).assert_code(0);
    sandbox.relicfs("extract --complete game/SCENE.MHK tree");
    sandbox.write("tree/SCRB/1201.json", script(99, 7, 1101));
    sandbox.relicfs("build tree out").assert_no_remarks();
}

/// Returns what a command said about `movie.smk`.
fn movie_warnings(command: Finished) -> Vec<String> {
    let mut messages = Vec::new();
    for line in command.said().lines() {
        if let Some((_, message)) = line.split_once("movie.smk: ") {
            messages.push(message.to_owned());
        }
    }
    messages
}

#[test]
fn a_replaced_movie_gives_the_same_warnings_by_every_command() {
    let sandbox = Sandbox::empty();
    sandbox.copy_data("movies/ring.smk", "clean/ring.smk");
    sandbox.make_folder("frames");
    sandbox.sh("convert -size 32x20 xc:red xc:blue frames/%d.png");
    sandbox.relicfs("encode-movie frames new.smk");

    sandbox.copy_afresh("clean", "game");
    let expected = movie_warnings(sandbox.import("ring.smk/movie.smk", "new.smk"));
    assert!(expected[0].contains("is now 32x20"), "{expected:?}");

    sandbox.copy_afresh("clean", "game");
    assert_eq!(movie_warnings(sandbox.relicfs("encode-movie frames game/ring.smk")), expected);

    sandbox.relicfs("extract --complete clean tree");
    sandbox.copy("new.smk", "tree/ring.smk/movie.smk");
    assert_eq!(movie_warnings(sandbox.relicfs("build tree out")), expected);

    sandbox.copy_afresh("clean", "game");
    sandbox.relicfs("mount game mnt");
    let on_mount = sandbox.relicfs("encode-movie frames mnt/ring.smk/movie.smk");
    assert_eq!(movie_warnings(on_mount), expected);
    sandbox.assert_same("new.smk", "game/ring.smk");
    sandbox.assert_same("clean/ring.smk", "game/ring.smk.orig");
    assert_eq!(sandbox.status()["scratch"], json!([]));
}

#[test]
fn no_warning_is_dropped_however_many_there_are() {
    let sandbox = Sandbox::mounted();
    let frame = |sound: u16| json!({"cels": [], "event": 0, "sound": sound});
    let frames: Vec<Value> = (21000..21250).map(frame).collect();
    sandbox.write(&format!("mnt/{SCRIPT}"), json!({"frames": frames}).to_string());
    let warnings = warnings_in(&sandbox.status());
    assert_eq!(warnings.len(), 250);

    sandbox.relicfs("mod create game mod");
    sandbox.copy_data("game", "player");
    assert_eq!(warnings_in(&sandbox.relicfs("mod install mod player --json").json()), warnings);
}

#[test]
fn nothing_is_written_if_a_later_archive_cannot_be() {
    let sandbox = Sandbox::new();
    sandbox.copy("edits/new-program.mid", "files/MUSIC.MHK/tMID/30000.mid");
    sandbox.copy("edits/sprite-indexed.png", &format!("files/{SPRITE}"));
    sandbox.relicfs("import files game");
    sandbox.write("game/SCENE.MHK.orig", "");
    sandbox.copy("game", "before");
    let revert = sandbox.relicfs_fails("revert game");
    revert.assert_says("SCENE.MHK.orig is empty").assert_says("nothing was written");
    sandbox.assert_same("game", "before");

    sandbox.copy_data("game", "game");
    sandbox.relicfs("import --dry-run files game").assert_says("warning").assert_says("is empty");
    let import = sandbox.relicfs_fails("import files game");
    import.assert_says("is empty").assert_says("nothing was written");
    sandbox.assert_is_original("MUSIC.MHK");
}
