//! Edits a game with commands, and finds what relicfs has kept.

use super::data::{TABLE, table};
use super::finished::Finished;
use super::sandbox::Sandbox;

impl Sandbox {
    /// Has `relicfs import` save one of the sandbox's files at a path of `game`. It must succeed.
    #[track_caller]
    pub fn import(&self, path: &str, file: &str) -> Finished {
        self.try_import_bytes("game", path, self.read(file)).assert_code(0)
    }

    /// Has `relicfs import` try to save bytes at a path. Flags may follow the name of the game.
    #[track_caller]
    pub fn try_import_bytes(&self, game: &str, path: &str, bytes: impl AsRef<[u8]>) -> Finished {
        self.remove("one");
        self.write(&format!("one/{path}"), bytes);
        self.try_relicfs(&format!("import one {game}"))
    }

    /// Imports a table of one word as [`TABLE`]. It must succeed.
    #[track_caller]
    pub fn import_table(&self, game: &str, word: u16) -> Finished {
        self.try_import_bytes(game, TABLE, table(word)).assert_code(0)
    }

    /// Extracts a picture of a game, changes it with `mogrify`, and imports it.
    #[track_caller]
    pub fn edit_picture(&self, game: &str, path: &str, change: &str) {
        self.remove("one");
        self.relicfs(&format!("extract {game} one {path}"));
        self.sh(&format!("mogrify {change} one/{path}"));
        self.relicfs(&format!("import one {game}"));
    }

    /// Returns the paths that `relicfs diff game` lists.
    #[track_caller]
    pub fn edited_paths(&self) -> Vec<String> {
        self.relicfs("diff game").lines()
    }

    /// Checks that `game` has the files of `tests/data/game`, with their bytes, and no others.
    #[track_caller]
    pub fn assert_game_is_untouched(&self) {
        self.assert_same_as_data("game", "game");
    }

    /// Checks that a file of `game` has its original bytes.
    #[track_caller]
    pub fn assert_is_original(&self, name: &str) {
        self.assert_same_as_data(&format!("game/{name}"), &format!("game/{name}"));
    }

    /// Returns the files in the state folder that have, or lie in a folder that has, this name.
    #[track_caller]
    pub fn state_files(&self, name: &str) -> Vec<String> {
        let mut found = Vec::new();
        if !self.exists("state") {
            return found;
        }
        for path in self.files_under("state") {
            if path.split('/').any(|part| part == name) {
                found.push(self.path("state").join(path).display().to_string());
            }
        }
        found
    }

    /// Returns the only file that [`Self::state_files`] finds.
    #[track_caller]
    pub fn state_file(&self, name: &str) -> String {
        let mut found = self.state_files(name);
        assert_eq!(found.len(), 1, "{found:?}");
        found.remove(0)
    }
}
