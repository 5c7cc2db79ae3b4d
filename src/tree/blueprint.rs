//! Defines the values with which a format takes a container apart into files, and joins it again.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::blob::Blob;
use crate::error::{Result, ensure};
use crate::text::escaped;

/// The files that stand for one container in a complete tree.
#[derive(Clone, Default)]
pub struct ExtractedFiles {
    /// The files that people see, by their paths in the container. A format takes out those that
    /// it makes the container from, and leaves those that are to be saved into it.
    pub visible: BTreeMap<String, Blob>,
    /// The bytes that no visible file gives, by the names of their hidden files.
    pub stored: BTreeMap<String, Blob>,
}

impl ExtractedFiles {
    /// Keeps bytes as a hidden file, and returns its name, which is made from their digest.
    pub fn store(&mut self, bytes: Blob) -> Result<String> {
        let name = stored_name(&bytes)?;
        self.stored.insert(name.clone(), bytes);
        Ok(name)
    }

    /// Returns the bytes that [`Self::store`] gave this name.
    pub fn stored(&self, name: &str) -> Result<Blob> {
        let bytes = self.stored.get(name);
        let is_intact = bytes.map(stored_name).transpose()?.is_some_and(|found| found == name);
        ensure!(
            is_intact,
            invalid,
            "its hidden file {} is missing or has changed; put it back, or extract the game again",
            escaped(name)
        );
        Ok(bytes.cloned().unwrap_or_default())
    }
}

fn stored_name(bytes: &Blob) -> Result<String> {
    Ok(bytes.short_digest()? + ".bin")
}

/// Says how a container is put together from its files. Only its format can read this.
pub type ContainerBlueprint = Value;
