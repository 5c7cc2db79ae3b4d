//! Joins a view with its place in the game, so that references can be followed between containers.

use std::path::PathBuf;
use std::sync::Arc;

use super::context::ViewContext;
use super::reference::Absent;
use super::view::{Format, View};
use crate::blob::Blob;
use crate::error::Result;

/// One version of a container. It need not be on the disk.
#[derive(Clone)]
pub struct ContainerView {
    pub context: ViewContext,
    pub format: &'static dyn Format,
    pub file: Blob,
    pub view: Arc<dyn View>,
}

impl ContainerView {
    pub fn open(format: &'static dyn Format, file: Blob, context: ViewContext) -> Result<Self> {
        let view = format.open(file.clone(), &context)?;
        Ok(Self { context, format, file, view })
    }

    /// Returns the path in the tree of something that `user` lacks, if this container has it.
    pub fn find_absent(&self, user: &Self, absent: &Absent) -> Result<Option<PathBuf>> {
        let name = self.context.file_name().to_string_lossy().to_lowercase();
        if !name.starts_with(&absent.name_prefix) || self.format.name() != user.format.name() {
            return Ok(None);
        }
        for &node in &absent.nodes {
            if let Some(path) = self.view.path_of_referenced(node)? {
                return Ok(Some(self.context.path_of(&path)));
            }
        }
        Ok(None)
    }
}
