//! Remembers the overlay and the encoding that a source last had.
//!
//! See "The state folder" in docs/formats.md.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::exact_path;
use super::state::{self, StateDir};
use crate::error::{Error, Result};
use crate::media::TextEncoding;

const FILE_NAME: &str = "last-used.json";
const FORMAT: u64 = 1;

/// The content of `last-used.json`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LastUsed {
    #[serde(with = "exact_path")]
    pub overlay: Option<PathBuf>,
    pub encoding: TextEncoding,
}

#[derive(Serialize)]
struct Stored<'a> {
    format: u64,
    #[serde(flatten)]
    options: &'a LastUsed,
}

impl LastUsed {
    /// Reads the record in a source's part of the state folder.
    pub fn load(state_dir: &StateDir) -> Result<Self> {
        Ok(state::read_record(&state_dir.path.join(FILE_NAME), FORMAT)?.unwrap_or_default())
    }

    pub fn store(&self, state_dir: &StateDir) -> Result<()> {
        let stored = Stored { format: FORMAT, options: self };
        state_dir.write_record(FILE_NAME, &serde_json::to_vec(&stored).map_err(Error::invalid)?)
    }
}
