//! Room on disk for what would not fit in memory.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use super::state::Shelf;
use super::temporary::folder_of;
use crate::blob::Blob;
use crate::error::{Context, Result};

/// A nameless file in the state folder, since `/tmp` is often memory. It is made on first use,
/// and lasts as long as its blobs.
pub struct Spool {
    shelf: Shelf,
    file: Option<Arc<File>>,
    len: u64,
}

impl Spool {
    pub fn on(shelf: &Shelf) -> Self {
        Self { shelf: Shelf { path: folder_of(&shelf.path).to_owned() }, file: None, len: 0 }
    }

    fn file(&mut self) -> Result<Arc<File>> {
        if let Some(file) = &self.file {
            return Ok(file.clone());
        }
        self.shelf.prepare("spool")?;
        Ok(self
            .file
            .insert(Arc::new(tempfile::tempfile_in(&self.shelf.path).at(&self.shelf.path)?))
            .clone())
    }

    pub fn push(&mut self, bytes: &[u8]) -> Result<Blob> {
        let (file, start) = (self.file()?, self.len);
        file.write_all_at(bytes, start).at(&self.shelf.path)?;
        self.len += bytes.len() as u64;
        Ok(Blob::lazy(file, self.len).after(start))
    }

    /// All that `content` writes to a spool that has not been used.
    pub fn capture(
        mut self,
        content: impl FnOnce(&mut BufWriter<&File>) -> Result<()>,
    ) -> Result<Blob> {
        let file = self.file()?;
        let mut out = BufWriter::new(&*file);
        content(&mut out)?;
        out.flush()?;
        Ok(Blob::lazy(file.clone(), file.metadata()?.len()))
    }
}
