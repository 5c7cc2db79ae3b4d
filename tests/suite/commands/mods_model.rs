//! Installs and removes random mods in random order, and holds the game against a plain map.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::support::Sandbox;

/// What a path holds: one of two edits, or nothing because it was removed.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Version {
    Edit(usize),
    Removed,
}

type Changes = BTreeMap<&'static str, Version>;

const ADDED: &str = "SCENE.MHK/tBMP/7.png";
const REMOVABLE: &str = "SCENE.MHK/tBMP/100.png";
const PATHS: [&str; 7] = [
    "SCENE.MHK/tBMP/9000/0001.png",
    "SCENE.MHK/tBMP/9000/0002.png",
    "JOURNEY.MHK/tBMP/900.png",
    "a.smk/frames/00001.png",
    "a.smk/frames/00002.png",
    REMOVABLE,
    ADDED,
];
const MODS: usize = 6;

/// Makes `game`, its copy `fresh`, and the folders `edit0` and `edit1` with a file for each path.
fn game_and_edits() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.remove("game/BIGBANK.MHK");
    sandbox.copy_data("movies/tracks.smk", "game/a.smk");
    sandbox.copy("game", "fresh");
    let existing_paths = PATHS.join(" ").replace(ADDED, "");
    sandbox.relicfs(&format!("extract game edit0 {existing_paths}"));
    sandbox.sh(&format!("convert edit0/{REMOVABLE} -crop 64x64+30+20 +repage edit0/{ADDED}"));
    sandbox.copy("edit0", "edit1");
    sandbox.sh("find edit0 -name '*.png' -exec mogrify -roll +1+0 {} +");
    sandbox.sh("find edit1 -name '*.png' -exec mogrify -roll +0+1 {} +");
    sandbox
}

/// Makes the mod `NUMBER.zip` from a copy of the game, and returns what it changes.
fn make_mod(sandbox: &Sandbox, number: usize, random: &mut Rng) -> Changes {
    sandbox.copy_afresh("fresh", "author");
    sandbox.remove("new");
    sandbox.make_folder("new");
    let mut changes = Changes::new();
    let count = random.usize(1..4);
    for path in random.choose_multiple(PATHS, count) {
        if path == REMOVABLE && random.bool() {
            changes.insert(path, Version::Removed);
            sandbox.relicfs(&format!("rm author {path}"));
        } else {
            let edit = random.usize(0..2);
            changes.insert(path, Version::Edit(edit));
            sandbox.copy(&format!("edit{edit}/{path}"), &format!("new/{path}"));
        }
    }
    sandbox.relicfs("import new author");
    sandbox.relicfs(&format!("mod create author {number}.zip"));
    changes
}

/// Has ImageMagick compare each path's pixels with those that the model expects.
fn check(sandbox: &Sandbox, model: &Changes) {
    let mut differing = sandbox.edited_paths();
    differing.sort();
    assert_eq!(differing, Vec::from_iter(model.keys().copied()));

    sandbox.remove("out");
    sandbox.relicfs("extract --changed game out");
    for (path, version) in model {
        match version {
            Version::Edit(edit) => {
                sandbox.sh(&format!("compare -metric AE out/{path} edit{edit}/{path} null:"));
            }
            Version::Removed => {
                sandbox.relicfs_fails(&format!("ls game {path}"));
            }
        }
    }
}

fn conflicts_with(model: &Changes, changes: &Changes) -> bool {
    for (path, version) in changes {
        if model.contains_key(path) && model[path] != *version {
            return true;
        }
    }
    false
}

fn remove_mod(sandbox: &Sandbox, model: &mut Changes, number: usize, changes: &Changes) {
    sandbox.relicfs(&format!("mod remove {number}.zip game"));
    model.retain(|path, version| changes.get(path) != Some(version));
}

#[test]
fn random_mods_in_random_order_match_a_plain_map() {
    let sandbox = game_and_edits();
    let mut random = Rng::with_seed(15);
    let mods: Vec<Changes> = (0..MODS).map(|n| make_mod(&sandbox, n, &mut random)).collect();

    let mut model = Changes::new();
    let mut conflicts = 0;
    for _ in 0..30 {
        let number = random.usize(..MODS);
        let changes = &mods[number];
        let install = format!("mod install {number}.zip game");
        let action = random.u8(..5);
        if action < 2 {
            remove_mod(&sandbox, &mut model, number, changes);
        } else if !conflicts_with(&model, changes) {
            sandbox.relicfs(&install);
            model.extend(changes);
        } else if action < 4 {
            sandbox.relicfs_fails(&install).assert_says("another mod");
            conflicts += 1;
        } else {
            sandbox.relicfs(&format!("{install} --force"));
            model.extend(changes);
        }
        check(&sandbox, &model);
    }
    assert!(conflicts > 0, "the seed gives no conflict");

    for (number, changes) in mods.iter().enumerate() {
        remove_mod(&sandbox, &mut model, number, changes);
        check(&sandbox, &model);
    }
    sandbox.assert_same_except("game", "fresh", &["*.orig"]);
}
