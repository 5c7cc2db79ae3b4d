//! Installs, upgrades and removes random mods in random order, with kills, and holds the game and
//! `mod list` against a plain map.

use std::collections::BTreeMap;

use fastrand::Rng;
use relicfs::{Edit, Game, Options};
use serde_json::{Value, json};

use crate::support::{Sandbox, setting};

/// Something that a mod can change, in one of two ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Thing {
    /// A sprite of the walker, with its hot spot.
    Sprite(usize),
    Color(usize),
    Frame(usize),
    /// A record, which the first way removes.
    Nodes,
}

/// The walker has eight sprites, so the ninth is added.
const THINGS: [Thing; 8] = [
    Thing::Sprite(1),
    Thing::Sprite(8),
    Thing::Sprite(9),
    Thing::Color(100),
    Thing::Color(101),
    Thing::Frame(1),
    Thing::Frame(2),
    Thing::Nodes,
];
const NAMES: [&str; 3] = ["a", "b", "c"];
const HOT_SPOTS: &str = "ISLAND.MHK/REGS/1100.json";
const PALETTE: &str = "ISLAND.MHK/SHPL/1000.json";
const NODES: &str = "ISLAND.MHK/NODE/1000.json";

/// The way in which each changed thing is changed.
type Changes = BTreeMap<Thing, usize>;
/// A mod's name and its version.
type Release = (&'static str, usize);

fn open(sandbox: &Sandbox, folder: &str) -> Game {
    let mut options = Options::default();
    options.state_folder = sandbox.path("state/relicfs");
    Game::open(sandbox.path(folder), options).unwrap()
}

fn sprite_path(number: usize) -> String {
    format!("ISLAND.MHK/tBMP/1100/{number:04}.png")
}

fn frame_path(number: usize) -> String {
    format!("INTRO.SMK/frames/{number:05}.png")
}

fn read_json(game: &Game, path: &str) -> Value {
    serde_json::from_slice(&game.read(path).unwrap()).unwrap()
}

fn edit_json(game: &Game, path: &str, edit: impl FnOnce(&mut Value)) {
    let mut value = read_json(game, path);
    edit(&mut value);
    apply(game, Edit::put(path, value.to_string().into()));
}

fn apply(game: &Game, edit: Edit) {
    let outcome = game.apply([edit]);
    assert!(outcome.errors.is_empty(), "{:?}", outcome.errors);
}

fn change(game: &Game, thing: Thing, way: usize) {
    let copy = |from: String, to: String| apply(game, Edit::put(to, game.read(from).unwrap()));
    match thing {
        Thing::Sprite(number) => {
            copy(sprite_path(3 + way), sprite_path(number));
            edit_json(game, HOT_SPOTS, |table| table["words"][number] = way.into());
        }
        Thing::Color(entry) => edit_json(game, PALETTE, |scene| {
            scene["palette"]["colors"][entry] = format!("#01020{way}").into();
        }),
        Thing::Frame(number) => copy(frame_path(3 + way), frame_path(number)),
        Thing::Nodes if way == 0 => apply(game, Edit::remove(NODES)),
        Thing::Nodes => edit_json(game, NODES, |list| list["nodes"][0]["x"] = 7.into()),
    }
}

/// Returns what a game holds of each thing, in a form that no other thing changes.
fn contents(game: &Game) -> BTreeMap<Thing, Value> {
    let checksum = |path: String, transformations| {
        let mut decoder = png::Decoder::new(std::io::Cursor::new(game.read(path).ok()?));
        decoder.set_transformations(transformations);
        let mut reader = decoder.read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut pixels).unwrap();
        Some(crc32fast::hash(&pixels))
    };
    let content = |thing| match thing {
        Thing::Sprite(number) => {
            let indices = checksum(sprite_path(number), png::Transformations::IDENTITY);
            json!([indices, read_json(game, HOT_SPOTS)["words"][number]])
        }
        Thing::Color(entry) => read_json(game, PALETTE)["palette"]["colors"][entry].clone(),
        Thing::Frame(number) => json!(checksum(frame_path(number), png::Transformations::EXPAND)),
        Thing::Nodes => json!(game.read(NODES).ok()),
    };
    THINGS.into_iter().map(|thing| (thing, content(thing))).collect()
}

struct Model {
    sandbox: Sandbox,
    mods: BTreeMap<Release, Changes>,
    /// What each thing holds in the unedited game, and when it is changed in each way.
    known: BTreeMap<(Thing, Option<usize>), Value>,
    installed: BTreeMap<&'static str, usize>,
    changes: Changes,
}

impl Model {
    fn with_random_mods(random: &mut Rng) -> Self {
        let sandbox = Sandbox::with_demo();
        let mut mods = BTreeMap::new();
        let mut known = BTreeMap::new();
        for (thing, content) in contents(&open(&sandbox, "fresh")) {
            known.insert((thing, None), content);
        }
        for (name, version) in NAMES.into_iter().flat_map(|name| [(name, 1), (name, 2)]) {
            sandbox.copy_afresh("fresh", "author");
            let author = open(&sandbox, "author");
            let mut changes = Changes::new();
            let count = random.usize(2..5);
            for thing in random.choose_multiple(THINGS, count) {
                let way = usize::from(random.u8(..4) == 0);
                change(&author, thing, way);
                changes.insert(thing, way);
                known.insert((thing, Some(way)), contents(&author)[&thing].clone());
            }
            let details = format!("--name {name} --version {version}");
            sandbox.relicfs(&format!("mod create author {name}{version}.zip {details}"));
            mods.insert((name, version), changes);
        }
        Self { sandbox, mods, known, installed: BTreeMap::new(), changes: Changes::new() }
    }

    /// Returns the changes that are left once a mod is gone.
    fn changes_without(&self, name: &'static str) -> Changes {
        let mut changes = self.changes.clone();
        changes.retain(|thing, way| {
            let mut others = self.installed.iter().filter(|(other, _)| **other != name);
            others.any(|(&other, &version)| self.mods[&(other, version)].get(thing) == Some(way))
        });
        changes
    }

    /// Checks that `mod list` says of each mod what the archives hold, and returns that list.
    fn check_list(&self) -> Vec<Value> {
        let found = contents(&open(&self.sandbox, "game"));
        let list = self.sandbox.relicfs("mod list game --json").json().as_array().unwrap().clone();
        for (&(name, version), changes) in &self.mods {
            let holds = |(&thing, &way)| found[&thing] == self.known[&(thing, Some(way))];
            let version_text = version.to_string();
            let is_listed = |it: &&Value| it["name"] == name && it["version"] == version_text;
            let Some(listed) = list.iter().find(is_listed) else { continue };
            let is_cut_short =
                list.iter().any(|it| it["name"] == name && !it["unfinished"].is_null());
            if listed["whole"] == true || !is_cut_short {
                assert_eq!(listed["whole"], changes.iter().all(holds), "{listed}");
            }
        }
        list
    }

    /// Checks the game and the list, after a command that has ended.
    fn check(&mut self) {
        for (thing, content) in contents(&open(&self.sandbox, "game")) {
            assert_eq!(
                content,
                self.known[&(thing, self.changes.get(&thing).copied())],
                "{thing:?}"
            );
        }
        // A mod is forgotten once others have been forced over all of it.
        self.installed.retain(|&name, &mut version| {
            self.mods[&(name, version)]
                .iter()
                .any(|(thing, way)| self.changes.get(thing) == Some(way))
        });
        let listed = self.check_list();
        assert!(listed.iter().all(|it| it["unfinished"].is_null()), "{listed:?}");
        for (name, version) in &self.installed {
            let versions = listed.iter().filter(|it| it["name"] == *name).map(|it| &it["version"]);
            assert_eq!(Vec::from_iter(versions), [&json!(version.to_string())], "{listed:?}");
        }
        assert_eq!(listed.len(), self.installed.len(), "{listed:?}");
    }

    /// Runs a command, after a first try that may be killed. Returns whether that was.
    fn run(&self, command: &str, random: &mut Rng) -> bool {
        let call = random.choice(["fsync", "/^rename", "/^(unlink|rmdir)"]).unwrap();
        let kill = format!("-e inject={call}:signal=KILL:when={}", random.usize(1..5));
        let (first_try, _) = self.sandbox.trace(&kill, command);
        if first_try.succeeded() {
            return false;
        }
        self.check_list();
        let again = self.sandbox.try_relicfs(command);
        // A removal that had all but ended leaves no mod of that name.
        if !again.succeeded() {
            again.assert_says("neither an installed mod");
        }
        true
    }
}

/// `RELICFS_CASES` sets how many sets of mods are tried.
#[test]
fn random_mods_in_random_order_match_a_plain_map() {
    let mut kills = 0;
    let mut conflicts = 0;
    let mut upgrades = 0;
    for seed in 0..setting("RELICFS_CASES", 1) {
        let mut random = Rng::with_seed(seed);
        let mut model = Model::with_random_mods(&mut random);
        for _ in 0..30 {
            let name = random.choice(NAMES).unwrap();
            let rest = model.changes_without(name);
            let installed = model.installed.get(name).copied();
            if let Some(version) = installed
                && random.u8(..3) == 0
            {
                let given =
                    if random.bool() { name.into() } else { format!("{name}{version}.zip") };
                kills += usize::from(model.run(&format!("mod remove {given} game"), &mut random));
                model.installed.remove(name);
                model.changes = rest;
                model.check();
                continue;
            }

            let version = random.usize(1..=2);
            let wanted = model.mods[&(name, version)].clone();
            let mut command = format!("mod install {name}{version}.zip game");
            if wanted.iter().any(|(thing, way)| rest.get(thing).is_some_and(|other| other != way)) {
                model.sandbox.relicfs_fails(&command).assert_says("another mod, ");
                model.check();
                conflicts += 1;
                if random.bool() {
                    continue;
                }
                command += " --force";
            }
            kills += usize::from(model.run(&command, &mut random));
            upgrades += usize::from(installed.is_some_and(|old| old != version));
            model.installed.insert(name, version);
            model.changes = rest.into_iter().chain(wanted).collect();
            model.check();
        }

        for name in model.installed.keys() {
            model.sandbox.relicfs(&format!("mod remove {name} game"));
        }
        model.sandbox.assert_same_except("game", "fresh", &["*.orig", ".relicfs-tmp-*"]);
    }
    println!("{kills} kills, {conflicts} conflicts, {upgrades} upgrades");
    assert!(kills > 0 && conflicts > 0 && upgrades > 0);
}
