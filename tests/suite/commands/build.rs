//! Builds whole games, from their folders and from complete trees.

use crate::support::{EDITED_SCENE, SPRITE, Sandbox, rows};

/// Returns a sandbox in which `tree` is the complete tree of `game`, which has a movie too.
fn with_tree() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.remove("game/BIGBANK.MHK");
    sandbox.copy_data("movies/ring.smk", "game/ring.smk");
    sandbox.copy_data("odd/named.mhk", "game/named.mhk");
    sandbox.relicfs("extract --complete game tree");
    sandbox
}

#[test]
fn a_folder_builds_with_its_edits_and_without_our_files() {
    let sandbox = Sandbox::mounted();
    sandbox.save(SPRITE, "edits/sprite-indexed.png");
    sandbox.make_folder("game/SAVES");
    sandbox.write("game/notes.orig", "mine");
    sandbox.write("game/.relicfs-tmp-left", "");
    sandbox.sh("install -m 755 /dev/null game/run");
    sandbox.relicfs("build game out");

    sandbox.assert_same_except("game", "out", &["SCENE.MHK.orig", ".relicfs-tmp-left"]);
    assert!(!sandbox.exists("out/SCENE.MHK.orig"));
    assert!(!sandbox.exists("out/.relicfs-tmp-left"));
    assert_ne!(sandbox.mode_of("out/run") & 0o100, 0);
    assert_eq!(sandbox.digest("out/SCENE.MHK"), EDITED_SCENE);

    sandbox.relicfs("build mnt again");
    sandbox.assert_same("out", "again");
    sandbox.relicfs_fails("build game out").assert_says("out is not empty");
}

#[test]
fn a_mod_or_an_extract_that_lies_in_the_game_is_copied() {
    let sandbox = Sandbox::new();
    sandbox.import(SPRITE, "edits/sprite-indexed.png");
    sandbox.relicfs("mod create game game/mod");
    sandbox.relicfs("extract game game/work SCENE.MHK/NODE");
    sandbox.relicfs("extract --changed game game/changed");
    sandbox.relicfs("build game out");
    sandbox.assert_same_except("game", "out", &["*.orig", ".relicfs"]);
}

#[test]
fn a_failed_write_leaves_no_half_written_file() {
    let sandbox = Sandbox::new();
    let limited = "env --ignore-signal=XFSZ prlimit --fsize=1024000";
    sandbox.sh_fails(&format!("{limited} relicfs build game out")).assert_says("BIGBANK.MHK");
    sandbox.remove("game/BIGBANK.MHK");
    sandbox.assert_same("game", "out");
}

#[test]
fn every_file_comes_back_after_git_and_zip() {
    let sandbox = Sandbox::new();
    sandbox.copy_data("odd", "game/odd");
    sandbox.copy_data("movies", "game/movies");
    sandbox.make_folder("game/Empty");
    sandbox.write("game/nothing", "");
    sandbox.write("game/mixed.txt", "a\r\nb\n");
    sandbox.write("game/.hidden", "own");
    sandbox.write("game/cut.mhk", &sandbox.read("game/SCENE.MHK")[..99]);
    sandbox.relicfs("extract --complete game tree");

    let git = "git -c core.autocrlf=true -c user.name=test -c user.email=test@example.org";
    sandbox.sh(&format!("{git} -C tree init"));
    sandbox.sh(&format!("{git} -C tree add -A"));
    sandbox.sh(&format!("{git} -C tree commit -m tree"));
    sandbox.sh(&format!("{git} clone tree clone"));
    let report = sandbox.relicfs("build clone from-git").stdout();
    assert_eq!(report.matches("matches its digest").count(), 16);
    sandbox.assert_same("game", "from-git");

    sandbox.sh("zip -qr tree.zip clone");
    sandbox.sh("unzip -q tree.zip -d unzipped");
    sandbox.write("unzipped/clone/Thumbs.db", "");
    sandbox.relicfs("build unzipped/clone from-zip");
    sandbox.assert_same("game", "from-zip");
}

fn total_size(sandbox: &Sandbox, folder: &str) -> u64 {
    let files = sandbox.files_under(folder);
    files.iter().map(|file| sandbox.size_of(&format!("{folder}/{file}"))).sum()
}

#[test]
fn zoombinis_resources_are_rebuilt_from_their_files() {
    let sandbox = Sandbox::new();
    sandbox.relicfs("extract --complete game tree");
    assert!(5 * total_size(&sandbox, "tree/.relicfs") < total_size(&sandbox, "game"));
    let mut stored_copies = sandbox.files_under("tree/.relicfs");
    stored_copies.retain(|path| path.ends_with(".bin"));
    assert_eq!(stored_copies.len(), 1, "{stored_copies:?}");
    assert!(stored_copies[0].starts_with("containers/TUNE.TMI/"), "{stored_copies:?}");
    sandbox.relicfs("import tree game").assert_silent();
}

#[test]
fn one_archive_or_movie_comes_back_too() {
    for file in ["odd/gaps.mhk", "movies/1.zrb", "game/TUNE.TMI"] {
        let sandbox = Sandbox::empty();
        let (_, name) = file.split_once('/').unwrap();
        sandbox.copy_data(file, name);
        sandbox.relicfs(&format!("extract --complete {name} tree"));
        sandbox.relicfs("build tree out");
        sandbox.assert_same(name, &format!("out/{name}"));
    }
}

#[test]
fn the_known_edits_give_the_known_archives() {
    let sandbox = Sandbox::new();
    for row in rows("edits.expected.jsonl") {
        let file = row["file"].as_str().unwrap();
        let path = row["path"].as_str().unwrap();
        let (archive, _) = path.split_once('/').unwrap();
        if !sandbox.exists(archive) {
            sandbox.relicfs(&format!("extract --complete game/{archive} {archive}"));
        }
        sandbox.rename(path, "old");
        sandbox.copy(file, path);
        sandbox.remove("out");
        sandbox.relicfs(&format!("build {archive} out"));
        assert_eq!(sandbox.digest(&format!("out/{archive}")), row["archive_sha256"], "{file}");
        sandbox.rename("old", path);
    }
}

/// Runs commands in the tree, and checks that building it gives what importing it gives.
/// Returns what `build` printed.
#[track_caller]
fn assert_builds_as_it_imports(commands: &[&str]) -> String {
    let sandbox = with_tree();
    for command in commands {
        sandbox.sh(&format!("cd tree\n{command}"));
    }
    assert_ne!(sandbox.relicfs("import --no-backup tree game").stdout(), "");
    let report = sandbox.relicfs("build tree out").stdout();
    sandbox.assert_same("game", "out");
    report
}

#[test]
fn an_edited_palette_builds_as_it_imports() {
    assert_builds_as_it_imports(&["sed -i '0,/#[0-9a-f]*/s//#123456/' SCENE.MHK/SHPL/1000.json"]);
    assert_builds_as_it_imports(&[
        "mogrify -define png:color-type=2 -draw 'point 3,3' SCENE.MHK/tBMP/1000.png",
        "sed -i 's/#[0-9a-f]/#7/' SCENE.MHK/SHPL/1000.json",
    ]);
}

#[test]
fn edited_pictures_and_frames_build_as_they_import() {
    assert_builds_as_it_imports(&[
        "mogrify -flip SCENE.MHK/tBMP/1100/000[12].png named.mhk/tBMP/1_title_card.png",
        "mogrify -flip ring.smk/frames/00002.png",
    ]);
}

#[test]
fn new_files_build_as_they_import() {
    let report = assert_builds_as_it_imports(&[
        "cp SCENE.MHK/NODE/1000.json SCENE.MHK/NODE/77.json",
        "cp named.mhk/tBMP/65535/0001.png named.mhk/tBMP/65535/0004.png",
    ]);
    assert!(report.contains("SCENE.MHK: edited\n"), "{report}");
    assert!(report.contains("MUSIC.MHK: matches its digest"), "{report}");
}

#[test]
fn a_deleted_file_removes_its_resource() {
    let sandbox = with_tree();
    for path in ["SCENE.MHK/NODE/1000.json", "MUSIC.MHK/tMID/30001.mid", "named.mhk/tBMP/65535"] {
        sandbox.remove(&format!("tree/{path}"));
        sandbox.relicfs(&format!("rm game {path}"));
    }
    sandbox.remove("tree/README.TXT");
    sandbox.remove("game/README.TXT");
    sandbox.relicfs("build tree out");
    sandbox.assert_same_except("game", "out", &["*.orig"]);

    sandbox.remove("tree/SCENE.MHK/tBMP/1100/0002.png");
    sandbox
        .relicfs_fails("build tree gap")
        .assert_says("SCENE.MHK/tBMP/1100/0002.png: scripts count a bank's images");
}

#[test]
fn a_folder_with_no_record_is_a_new_archive() {
    let sandbox = Sandbox::new();
    sandbox.copy("edits/sprite-indexed.png", "new/a.mhk/tBMP/20/0001.png");
    sandbox.copy("edits/backdrop-rgb.png", "new/a.mhk/tBMP/10.png");
    sandbox.make_folder("new/a.mhk/SND");
    sandbox.sh("sox -n -r 11025 -b 8 -c 1 new/a.mhk/SND/5.wav synth 0.1 sine 440");
    sandbox.relicfs("build new out").assert_says("a.mhk: new");

    sandbox.copy("out/a.mhk", "a.mhk");
    sandbox.relicfs("extract --raw a.mhk raw");
    assert!(sandbox.extracted("tBMP", 10) == sandbox.read("raw/tBMP/10.bin"));
    assert!(sandbox.extracted("tBMP", 20) == sandbox.read("raw/tBMP/20.bin"));
    assert_eq!(sandbox.names_in("extracted").len(), 3);
    sandbox.relicfs("extract a.mhk shown");
    sandbox.assert_sounds_alike("new/a.mhk/SND/5.wav", "shown/SND/5.wav");
}

#[test]
fn a_bad_file_or_record_costs_its_container_and_is_named() {
    let sandbox = with_tree();
    sandbox.write("tree/SCENE.MHK/tBMP/1000.png", "no");
    sandbox.remove("tree/ring.smk/movie.smk");
    let record = "tree/.relicfs/containers/MUSIC.MHK/container.json";
    sandbox.edit_json(record, |record| record["format"] = 2.into());
    sandbox
        .relicfs_fails("build tree out")
        .assert_says("SCENE.MHK/tBMP/1000.png: this is not a PNG")
        .assert_says("movie.smk is missing")
        .assert_says("format 2");
    for name in ["SCENE.MHK", "MUSIC.MHK", "ring.smk"] {
        sandbox.remove(&format!("game/{name}"));
    }
    sandbox.assert_same("game", "out");
}
