//! Installs and removes random mods in random order, and holds the game against a plain map.

use std::collections::BTreeMap;

use crate::sandbox::Sandbox;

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
    ADDED,
    REMOVABLE,
];
const MODS: usize = 6;

/// Makes the mod `NUMBER.zip` from a copy of the game, out of the files in `edit0` and `edit1`.
fn make_mod(sandbox: &Sandbox, number: usize, random: &mut fastrand::Rng) -> Changes {
    let mut changes = Changes::new();
    let mut script = String::from("rm -rf author new; cp -r fresh author; mkdir new\n");
    let count = random.usize(1..4);
    for path in random.choose_multiple(PATHS, count) {
        if path == REMOVABLE && random.bool() {
            changes.insert(path, Version::Removed);
            script += &format!("relicfs rm author {path}\n");
        } else {
            let edit = random.usize(0..2);
            changes.insert(path, Version::Edit(edit));
            script += &format!("(cd edit{edit}; cp --parents {path} ../new)\n");
        }
    }
    sandbox
        .sh(&format!("{script}relicfs import new author; relicfs mod create author {number}.zip"));
    changes
}

/// Has ImageMagick compare each path's pixels with those that the model expects.
fn check(sandbox: &Sandbox, model: &Changes) {
    let differing = sandbox.sh("relicfs diff game | sort");
    assert_eq!(Vec::from_iter(differing.lines()), Vec::from_iter(model.keys().copied()));
    let mut script = String::from("rm -rf out; relicfs extract --changed game out\n");
    for (path, version) in model {
        script += &match version {
            Version::Edit(edit) => {
                format!("compare -metric AE out/{path} edit{edit}/{path} null:\n")
            }
            Version::Removed => format!("fails relicfs ls game {path}\n"),
        };
    }
    sandbox.sh(&script);
}

#[test]
fn random_mods_in_random_order_match_a_plain_map() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(15));
    sandbox.sh(&format!(
        "rm game/BIGBANK.MHK; cp $DATA/movies/tracks.smk game/a.smk; cp -r game fresh
        relicfs extract game edit0 SCENE.MHK/tBMP/1000.png {}
        convert edit0/SCENE.MHK/tBMP/1000.png -crop 64x64+300+200 +repage edit0/{ADDED}
        cp -r edit0 edit1
        find edit0 -name '*.png' | xargs mogrify -roll +1+0
        find edit1 -name '*.png' | xargs mogrify -roll +0+1",
        PATHS.join(" ").replace(ADDED, "")
    ));
    let mods: Vec<Changes> = (0..MODS).map(|n| make_mod(&sandbox, n, &mut random)).collect();

    let (mut model, mut conflicts) = (Changes::new(), 0);
    let random_steps: Vec<_> = (0..30).map(|_| (random.usize(..MODS), random.u8(..5))).collect();
    let last_removals = (0..MODS).map(|number| (number, 0));
    for (number, action) in random_steps.into_iter().chain(last_removals) {
        let changes = &mods[number];
        let mut clashes = changes.iter().filter_map(|(path, new)| Some(model.get(path)? != new));
        let has_conflict = clashes.any(|differs| differs);
        if action < 2 {
            sandbox.sh(&format!("relicfs mod remove {number}.zip game"));
            model.retain(|path, version| changes.get(path) != Some(version));
        } else if has_conflict && action < 4 {
            sandbox.expect(&format!("relicfs mod install {number}.zip game"), 1, &["another mod"]);
            conflicts += 1;
        } else {
            let force = if has_conflict { "--force" } else { "" };
            sandbox.sh(&format!("relicfs mod install {number}.zip game {force}"));
            model.extend(changes);
        }
        check(&sandbox, &model);
    }
    assert!(conflicts > 0, "the seed gives no conflict");
    sandbox.sh("diff -r -x '*.orig' game fresh");
}
