//! Finds the made-up game and the right answers in `tests/data`.

use std::path::{Path, PathBuf};

use serde_json::Value;
use sha2::{Digest, Sha256};

/// The sprite that most tests edit.
pub const SPRITE: &str = "SCENE.MHK/tBMP/1100/0001.png";

/// The place of [`SPRITE`] when `game` is mounted at `mnt`.
pub const MOUNTED_SPRITE: &str = "mnt/SCENE.MHK/tBMP/1100/0001.png";

/// The bank of 90 images that [`SPRITE`] is in.
pub const BANK: &str = "SCENE.MHK/tBMP/1100";

/// The palette that [`SPRITE`] is shown in.
pub const PALETTE: &str = "SCENE.MHK/SHPL/1000.json";

/// A list of numbers, which is the simplest thing to edit.
pub const TABLE: &str = "SCENE.MHK/REGS/9000.json";

/// The SHA-256 of `SCENE.MHK` once `edits/sprite-indexed.png` is saved as [`SPRITE`].
pub const EDITED_SCENE: &str = "84294490ff4f5bf52ad637e4ba5f68545efa969d3fed794a62038340510367f9";

/// Returns the path of a file of the project.
pub fn project(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

/// Reads a file of `tests/data`.
#[track_caller]
pub fn data(name: &str) -> Vec<u8> {
    std::fs::read(project("tests/data").join(name)).unwrap()
}

/// Reads a file of `tests/data` that has one JSON value on each line.
#[track_caller]
pub fn rows(name: &str) -> Vec<Value> {
    rows_at(&project("tests/data").join(name))
}

/// Reads a file that has one JSON value on each line.
#[track_caller]
pub fn rows_at(path: &Path) -> Vec<Value> {
    let text = std::fs::read_to_string(path).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Returns the JSON of a table that has one word.
pub fn table(word: u16) -> String {
    format!(r#"{{"words":[{word}]}}"#)
}

/// Returns the number in an environment variable that makes a test longer, or else the usual one.
pub fn setting(variable: &str, usual: u64) -> u64 {
    match std::env::var(variable) {
        Ok(value) => value.parse().unwrap(),
        Err(_) => usual,
    }
}
