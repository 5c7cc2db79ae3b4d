//! Defines how a format takes a container apart for a complete tree, and joins it again.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::context::ViewContext;
use super::view::View;
use crate::blob::Blob;
use crate::error::{Error, Result, ensure};
use crate::text::escaped;
use crate::warning::Note;

/// The side of a format that makes containers from their extracted files.
pub trait Rebuild {
    /// Works out how [`Self::rebuild`] gets a container back from its extracted files, and takes
    /// those that it needs. With `None`, the whole container is stored beside them.
    fn describe(
        &self,
        container: Blob,
        files: &mut ExtractedFiles,
        context: &ViewContext,
    ) -> Result<Option<ContainerBlueprint>>;

    /// Puts a container together from its blueprint and its unedited files.
    fn rebuild(
        &self,
        blueprint: &ContainerBlueprint,
        files: &mut ExtractedFiles,
        context: &ViewContext,
    ) -> Result<Rebuilt>;

    /// Returns the container that a folder's files are saved into, if the folder has no record and
    /// stands for a new container of this format.
    fn start_new(&self, name: &str, files: &mut ExtractedFiles) -> Option<Blob>;
}

/// A container that has been put together from its unedited files. Each edited or deleted one has
/// left a stand-in, to be saved over or removed.
pub struct Rebuilt {
    pub file: Blob,
    pub view: Arc<dyn View>,
    /// The paths whose files have been deleted.
    pub deleted: Vec<String>,
    /// The warnings about files that have nothing left to be saved over, by their paths.
    pub warnings: Vec<(String, Note)>,
    /// The files for which not even a stand-in could be made, by their paths.
    pub errors: Vec<(String, Error)>,
}

impl Rebuilt {
    pub fn new(file: Blob, view: Arc<dyn View>) -> Self {
        Self { file, view, deleted: Vec::new(), warnings: Vec::new(), errors: Vec::new() }
    }
}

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
