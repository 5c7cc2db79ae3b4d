//! Carries edits through the library's transaction, with no mount and no process.

use std::path::{Path, PathBuf};

use relicfs::{Edit, Game, Options, Outcome, WarningKind};
use serde_json::Value;
use tempfile::TempDir;

use super::data::project;

/// A game in a temporary folder. Its paths are those of a mount.
pub struct TestGame {
    folder: TempDir,
    options: Options,
    game: Game,
}

impl TestGame {
    /// Opens a copy of `tests/data/game`.
    pub fn new() -> Self {
        Self::copy_of("game")
    }

    /// Opens a copy of a folder of `tests/data`.
    pub fn copy_of(name: &str) -> Self {
        let game = Self::with_files(&[]);
        for entry in project("tests/data").join(name).read_dir().unwrap() {
            let entry = entry.unwrap();
            std::fs::copy(entry.path(), game.path("").join(entry.file_name())).unwrap();
        }
        game.with_options(|_| {})
    }

    /// Opens a folder that holds these archives and movies.
    pub fn with_files(files: &[(&str, &[u8])]) -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().join("game");
        std::fs::create_dir(&root).unwrap();
        for (name, bytes) in files {
            std::fs::write(root.join(name), bytes).unwrap();
        }
        let mut options = Options::default();
        options.state_folder = folder.path().join("state");
        let game = Game::open(root, options.clone()).unwrap();
        Self { folder, options, game }
    }

    /// Opens the same files afresh, with changed options.
    pub fn with_options(mut self, change: impl FnOnce(&mut Options)) -> Self {
        change(&mut self.options);
        self.game = Game::open(self.path(""), self.options.clone()).unwrap();
        self
    }

    /// Returns the library's own handle.
    pub fn game(&self) -> &Game {
        &self.game
    }

    /// Returns where an archive or a movie is on the disk.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("game").join(name)
    }

    /// Returns the bytes that an archive or a movie has on the disk.
    #[track_caller]
    pub fn stored(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> Vec<u8> {
        self.game.read(path).unwrap()
    }

    #[track_caller]
    pub fn read_json(&self, path: &str) -> Value {
        serde_json::from_slice(&self.read(path)).unwrap()
    }

    /// Makes edits, which must succeed.
    #[track_caller]
    pub fn apply(&self, edits: impl IntoIterator<Item = Edit>) -> Outcome {
        let outcome = self.game.apply(edits);
        assert!(outcome.errors.is_empty(), "{:#?}", outcome.errors);
        outcome
    }

    /// Tries edits that must be refused, and returns the errors, one to a line.
    #[track_caller]
    pub fn refusal_of(&self, edits: impl IntoIterator<Item = Edit>) -> String {
        let outcome = self.game.apply(edits);
        assert!(!outcome.errors.is_empty(), "the edits were accepted: {outcome:#?}");
        assert_eq!(outcome.changed, [] as [&Path; 0]);
        let messages: Vec<String> = outcome.errors.iter().map(ToString::to_string).collect();
        messages.join("\n")
    }

    /// Saves a file, which must be accepted.
    #[track_caller]
    pub fn save(&self, path: &str, content: impl Into<Vec<u8>>) -> Outcome {
        self.apply([Edit::put(path, content.into())])
    }

    /// Reads a JSON file, lets `edit` change it, and saves it.
    #[track_caller]
    pub fn edit_json(&self, path: &str, edit: impl FnOnce(&mut Value)) -> Outcome {
        let mut value = self.read_json(path);
        edit(&mut value);
        self.save(path, value.to_string())
    }

    /// Checks that a save is refused with an error that contains `part`.
    #[track_caller]
    pub fn assert_refuses(&self, path: &str, content: impl Into<Vec<u8>>, part: &str) {
        let errors = self.refusal_of([Edit::put(path, content.into())]);
        assert!(errors.contains(part), "the error lacks {part:?}: {errors}");
    }

    /// Returns the paths that differ from the original game.
    #[track_caller]
    pub fn edited_paths(&self) -> Vec<String> {
        let differences = self.game.diff().unwrap();
        differences.iter().map(|difference| difference.path.display().to_string()).collect()
    }
}

/// Assertions about the warnings of a transaction. They return it, so that they can be chained.
pub trait OutcomeChecks {
    /// Checks that there is a warning of this kind whose message contains `part`.
    fn assert_warns(self, kind: WarningKind, part: &str) -> Self;

    fn assert_no_warnings(self) -> Self;
}

impl OutcomeChecks for Outcome {
    #[track_caller]
    fn assert_warns(self, kind: WarningKind, part: &str) -> Self {
        let is_there = self.warnings.iter().any(|it| it.kind == kind && it.message.contains(part));
        assert!(is_there, "no {kind:?} warning says {part:?}: {:#?}", self.warnings);
        self
    }

    #[track_caller]
    fn assert_no_warnings(self) -> Self {
        assert!(self.warnings.is_empty(), "{:#?}", self.warnings);
        self
    }
}
