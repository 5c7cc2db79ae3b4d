//! Makes a `TestGame` of one file, and looks at what a game has stored.

use super::archives::{Resource, archive};
use super::data::data;
use super::game::TestGame;
use super::sandbox::Sandbox;

impl TestGame {
    /// Opens a game whose only file is `a.mhk`, which holds these resources.
    #[track_caller]
    pub fn of_resources(resources: &[Resource]) -> Self {
        Self::with_files(&[("a.mhk", &archive(resources))])
    }

    /// Opens a game whose only file is a copy of one in `tests/data`, such as `game/SCENE.MHK`.
    #[track_caller]
    pub fn of_data_file(path: &str) -> Self {
        let name = path.rsplit('/').next().unwrap();
        Self::with_files(&[(name, &data(path))])
    }

    /// Returns a resource's stored bytes, given the path that it has under `--raw`.
    #[track_caller]
    pub fn read_raw(&self, path: &str) -> Vec<u8> {
        let (name, _) = path.split_once('/').unwrap();
        let copy = Self::with_files(&[(name, &self.stored(name))]);
        copy.with_options(|options| options.raw = true).read(path)
    }

    /// Returns a resource of an archive, as ScummVM's extractor finds it.
    #[track_caller]
    pub fn extracted(&self, name: &str, tag: &str, id: u16) -> Vec<u8> {
        extracted_from(&self.stored(name), tag, id)
    }

    /// Checks that a file has the bytes of the one with its name in `tests/data/game`.
    #[track_caller]
    pub fn assert_is_original(&self, name: &str) {
        assert!(self.stored(name) == data(&format!("game/{name}")), "{name} has changed");
    }

    /// Checks that `relicfs verify` finds nothing wrong with the game.
    #[track_caller]
    pub fn assert_verifies(&self) {
        Sandbox::empty().relicfs(&format!("verify '{}'", self.path("").display()));
    }
}

/// Returns a resource of the archive with these bytes, as ScummVM's extractor finds it.
#[track_caller]
pub fn extracted_from(archive: &[u8], tag: &str, id: u16) -> Vec<u8> {
    let sandbox = Sandbox::empty();
    sandbox.write("a.mhk", archive);
    sandbox.extracted(tag, id)
}
