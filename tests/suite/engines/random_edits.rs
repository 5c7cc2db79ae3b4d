//! Changes random numbers in the records of a made-up game, and plays each change.
//!
//! `RELICFS_CASES` sets how many are tried. With `-- --nocapture`, it prints what became of them.

use serde_json::Value;

use super::scummvm::{Engine, GameSettings, MYST, RIVEN};
use crate::support::myst::{self, Edition};
use crate::support::{Sandbox, riven, setting};

/// A made-up game, with the clicks that run all of one card's records.
struct Trial {
    game: &'static GameSettings,
    sandbox: Sandbox,
    /// The records that may be changed.
    records: Vec<(String, Value)>,
    /// The JSON pointers that start like this must stay, so that the last click can work.
    spared: &'static str,
    /// This leads to the card whose records are changed.
    entrance: Click,
    /// A click here runs that card's script.
    script: (usize, usize),
    /// This leads away again, which shows that the engine is still running.
    exit: Click,
}

/// Where to click, and what the engine then logs.
type Click = ((usize, usize), &'static str);

/// Clicks until the engine logs what is expected. A click during a script is lost.
fn click_until_logged(engine: &mut Engine, (point, logged): Click) -> Result<(), String> {
    engine.try_wait(&format!("it logs {logged:?}"), |engine| {
        engine.click(point);
        engine.log().contains(logged)
    })
}

/// Adds the JSON pointer of every number in a value.
fn add_numbers(value: &Value, pointer: &str, pointers: &mut Vec<String>) {
    match value {
        Value::Number(_) => pointers.push(pointer.to_owned()),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                add_numbers(item, &format!("{pointer}/{index}"), pointers);
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                add_numbers(field, &format!("{pointer}/{name}"), pointers);
            }
        }
        _ => {}
    }
}

impl Trial {
    /// Returns a record's path and JSON with one number changed, and says which that is.
    fn random_change(&self, seed: u64) -> (&str, Value, String) {
        let mut fields = Vec::new();
        for (path, record) in &self.records {
            let mut pointers = Vec::new();
            add_numbers(record, "", &mut pointers);
            pointers.retain(|pointer| !pointer.starts_with(self.spared));
            fields.extend(pointers.into_iter().map(|pointer| (path, record, pointer)));
        }
        let mut random = fastrand::Rng::with_seed(seed);
        let (path, record, pointer) = random.choice(fields).unwrap();
        let old = record.pointer(&pointer).unwrap().as_i64().unwrap();
        let mut values = vec![0, old - 1, old + 1, old + 2, old + 7, old + 100, old + 700];
        values.retain(|&value| value != old && (0..=65_535).contains(&value));
        let new = random.choice(values).unwrap();
        let mut changed = record.clone();
        *changed.pointer_mut(&pointer).unwrap() = new.into();
        (path, changed, format!("{path} {pointer}: {old} to {new}"))
    }

    /// Starts a game, goes to the card, and starts its script. If the engine stops, it returns the log.
    fn start_script(&self, folder: &str) -> Result<Engine, String> {
        let mut engine = Engine::try_start(self.game, &self.sandbox.path(folder))?;
        click_until_logged(&mut engine, self.entrance)?;
        engine.click(self.script);
        Ok(engine)
    }

    fn play(&self, folder: &str) -> Result<(), String> {
        click_until_logged(&mut self.start_script(folder)?, self.exit)
    }

    /// Makes and plays one change. Returns whether it was warned of, and whether the engine stopped.
    fn try_change(&self, seed: u64) -> (bool, bool) {
        let (path, changed, description) = self.random_change(seed);
        let game = format!("game-{seed}");
        self.sandbox.copy("game", &game);
        self.sandbox.write_directly(&format!("edit-{seed}/{path}"), changed.to_string());
        let import = self.sandbox.try_relicfs(&format!("import edit-{seed} {game}"));
        let is_warned = !import.succeeded() || import.said().contains("stop the game");
        let result = self.play(&game);
        println!("{description}: warned {is_warned}, stopped {}", result.is_err());
        if !is_warned && let Err(log) = &result {
            panic!("there was no warning for {description}, and {log}");
        }
        self.sandbox.remove(&game);
        (is_warned, result.is_err())
    }

    fn run(&self) {
        let cases = setting("RELICFS_CASES", 4);
        let threads = if cases > 10 { 4 } else { 1 };
        let mut results = Vec::new();
        std::thread::scope(|scope| {
            let try_share = |first| {
                Vec::from_iter((first..cases).step_by(threads).map(|seed| self.try_change(seed)))
            };
            let workers = Vec::from_iter(
                (0..threads as u64).map(|first| scope.spawn(move || try_share(first))),
            );
            for worker in workers {
                results.extend(worker.join().unwrap());
            }
        });
        let warned = results.iter().filter(|(is_warned, _)| *is_warned).count();
        let survived = results.iter().filter(|&&result| result == (true, false)).count();
        println!(
            "{cases} changes; {warned} were warned of, and the engine survived {survived} of those"
        );
    }
}

fn riven_trial() -> Trial {
    Trial {
        game: &RIVEN,
        sandbox: Sandbox::with_riven(),
        records: riven::busy_card(),
        spared: "/hotspots/1/",
        entrance: (riven::BUSY, "Changing to card 3"),
        script: riven::BUSY,
        exit: (riven::EXIT, "Changing to card 9"),
    }
}

fn myst_trial() -> Trial {
    Trial {
        game: &MYST,
        sandbox: Sandbox::with_myst(Edition::Original),
        records: myst::busy_card(),
        spared: "/areas/0/",
        entrance: (myst::BUSY, "changeToCard(3)"),
        script: myst::BUSY,
        exit: (myst::EXIT, "changeToCard(9)"),
    }
}

#[test]
fn no_change_to_myst_that_is_taken_in_silence_stops_the_engine() {
    myst_trial().run();
}

#[test]
fn no_change_to_riven_that_is_taken_in_silence_stops_the_engine() {
    riven_trial().run();
}

/// Takes away a record of card 2, to which only the script's last command leads.
fn assert_script_runs_to_its_end_and_a_stop_is_noticed(trial: Trial, record: &str) {
    trial.sandbox.relicfs(&format!("rm game {record}")).assert_says("stop the game");
    let mut engine = trial.start_script("game").unwrap();
    let log = engine.try_wait("the test ends", |_| false).unwrap_err();
    assert!(log.starts_with("it stopped"), "{log}");
}

#[test]
fn the_trial_of_riven_can_fail() {
    assert_script_runs_to_its_end_and_a_stop_is_noticed(riven_trial(), "a_Data.MHK/SLST/2.json");
}

#[test]
fn the_trial_of_myst_can_fail() {
    assert_script_runs_to_its_end_and_a_stop_is_noticed(myst_trial(), "INTRO.DAT/RLST/2.json");
}
