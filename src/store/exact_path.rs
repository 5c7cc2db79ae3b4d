//! Writes any path as JSON, and reads it back exactly.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::system;

/// A path in JSON. One that is not UTF-8 is a list of its bytes.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum ExactPath {
    Text(String),
    Bytes(Vec<u8>),
}

impl ExactPath {
    pub fn new(path: &Path) -> Self {
        match path.to_str() {
            Some(text) => Self::Text(text.into()),
            None => Self::Bytes(path.as_os_str().as_encoded_bytes().into()),
        }
    }

    pub fn into_path(self) -> PathBuf {
        match self {
            Self::Text(text) => text.into(),
            Self::Bytes(bytes) => system::path_from_bytes(bytes),
        }
    }
}

/// Writes a field that has `#[serde(with = "exact_path")]`.
pub fn serialize<S: Serializer>(path: &Option<PathBuf>, out: S) -> Result<S::Ok, S::Error> {
    path.as_deref().map(ExactPath::new).serialize(out)
}

/// Reads such a field.
pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Option<PathBuf>, D::Error> {
    let path = Option::<ExactPath>::deserialize(input)?;
    Ok(path.map(ExactPath::into_path))
}
