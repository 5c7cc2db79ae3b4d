//! Reads and writes the records in a complete tree's hidden folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::blob::Blob;
use crate::error::{ErrorContext, Result};
use crate::media::{TextEncoding, json};
use crate::ops::extract_record::FOLDER;
use crate::store::{self, filesystem};
use crate::tree::blueprint::ContainerBlueprint;

pub const FORMAT: u64 = 1;
pub const CONTAINER_FILE: &str = "container.json";

/// Holds what a complete tree says about the game as a whole.
#[derive(Default, Serialize, Deserialize)]
pub struct GameRecord {
    pub format: u64,
    pub encoding: TextEncoding,
    /// The name of the one container that the tree stands for, if it was made from that file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The game's own files and folders whose names would otherwise be passed over, as those of
    /// git and of file managers are.
    pub hidden: BTreeSet<String>,
    /// The folders that hold no file, since git does not keep those.
    pub empty_folders: BTreeSet<String>,
}

impl GameRecord {
    pub fn path() -> PathBuf {
        Path::new(FOLDER).join("game.json")
    }

    /// Reads the record of the tree at `root`. Returns `None` if that is no complete tree.
    pub fn read(root: &Path) -> Result<Option<Self>> {
        read_record(&root.join(Self::path()))
    }
}

/// Holds what a complete tree says about one container.
#[derive(Serialize, Deserialize)]
pub struct ContainerRecord {
    pub format: u64,
    pub sha256: String,
    #[serde(flatten)]
    pub origin: ContainerContent,
    /// The short digests of the files that the container is not made from. One that changes is
    /// saved into it, and one that goes is removed from it.
    pub files: BTreeMap<String, String>,
}

/// Says where a container's bytes come from.
#[derive(Serialize, Deserialize)]
#[serde(untagged, try_from = "ContentFields")]
pub enum ContainerContent {
    /// The format of this name puts them together.
    Layout { kind: String, layout: ContainerBlueprint },
    /// They are all in the hidden file of this name.
    Stored { stored: String },
}

/// Holds the fields of either kind of content, so that an error can name the one that is missing.
#[derive(Deserialize)]
struct ContentFields {
    kind: Option<String>,
    layout: Option<ContainerBlueprint>,
    stored: Option<String>,
}

impl TryFrom<ContentFields> for ContainerContent {
    type Error = &'static str;

    fn try_from(fields: ContentFields) -> Result<Self, Self::Error> {
        match (fields.kind, fields.layout, fields.stored) {
            (Some(kind), Some(layout), _) => Ok(Self::Layout { kind, layout }),
            (_, _, Some(stored)) => Ok(Self::Stored { stored }),
            (Some(_), None, None) => Err("missing field `layout`"),
            (None, _, None) => Err("missing field `kind`"),
        }
    }
}

impl ContainerRecord {
    /// Returns the hidden folder of the container that is built at `path`.
    pub fn folder(path: &Path) -> PathBuf {
        Path::new(FOLDER).join("containers").join(path)
    }

    pub fn read(root: &Path, path: &Path) -> Result<Option<Self>> {
        read_record(&root.join(Self::folder(path)).join(CONTAINER_FILE))
    }
}

fn read_record<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    if filesystem::metadata(path).at(path)?.is_none() {
        return Ok(None);
    }
    store::blob_of(path).and_then(|file| parse(&file)).map(Some).at(path)
}

pub fn parse<T: DeserializeOwned>(file: &Blob) -> Result<T> {
    json::parse_stored(file, FORMAT)
}
