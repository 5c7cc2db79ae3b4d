//! Holds on disk what would not fit in memory.

use std::fs::File;
use std::sync::Arc;

use super::filesystem::folder_of;
use super::output::write_file;
use super::state::StateDir;
use super::system;
use crate::blob::{Blob, Output};
use crate::error::{ErrorContext, Result};

/// A nameless file in the state folder, since `/tmp` is often memory. It is made on first use,
/// and lasts as long as its blobs.
pub struct Spool {
    state_dir: StateDir,
    file: Option<Arc<File>>,
    len: u64,
}

impl Spool {
    pub fn on(state_dir: &StateDir) -> Self {
        Self {
            state_dir: StateDir { path: folder_of(&state_dir.path).to_owned() },
            file: None,
            len: 0,
        }
    }

    fn file(&mut self) -> Result<Arc<File>> {
        if let Some(file) = &self.file {
            return Ok(file.clone());
        }
        // Commands that only read, such as `verify`, must work without a state folder.
        if self.state_dir.prepare("spool").is_err() {
            self.state_dir.path = std::env::temp_dir();
        }
        let file = tempfile::tempfile_in(&self.state_dir.path).at(&self.state_dir.path)?;
        Ok(self.file.insert(Arc::new(file)).clone())
    }

    pub fn push(&mut self, bytes: &[u8]) -> Result<Blob> {
        let file = self.file()?;
        let start = self.len;
        system::write_all_at(&file, bytes, start).at(&self.state_dir.path)?;
        self.len += bytes.len() as u64;
        Ok(Blob::lazy(file, self.len).after(start))
    }

    /// Returns all that `content` writes. The spool must not have been used yet.
    pub fn capture(mut self, content: impl FnOnce(&mut dyn Output) -> Result<()>) -> Result<Blob> {
        let file = self.file()?;
        write_file(&file, content)?;
        Ok(Blob::lazy(file.clone(), file.metadata()?.len()))
    }
}
