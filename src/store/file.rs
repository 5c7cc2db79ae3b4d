//! An open file, read with `pread`: a mapped one would kill us if it shrank or its CD were scratched.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::blob::{Blob, ReadAt};
use crate::error::{Error, Result, ensure};

impl ReadAt for File {
    fn fill(&self, buffer: &mut [u8], offset: u64) -> Result<()> {
        self.read_exact_at(buffer, offset).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => {
                Error::system(libc::EIO, "the file shrank while it was read")
            }
            _ => error.into(),
        })
    }
}

/// Differs whenever a path names another file, or its file has been written to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Identity {
    inode: (u64, u64),
    len: u64,
    times: [i64; 4],
}

impl Identity {
    pub fn of(file: &Metadata) -> Self {
        let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
        Self { inode: (file.dev(), file.ino()), len: file.len(), times }
    }

    pub fn is_same_inode(&self, other: &Self) -> bool {
        self.inode == other.inode
    }
}

#[derive(Clone)]
pub struct Opened {
    pub(super) file: Arc<File>,
    pub metadata: Metadata,
}

impl Opened {
    pub fn new(path: &Path) -> Result<Self> {
        // Opening a pipe would wait for a writer.
        ensure!(path.metadata()?.is_file(), invalid, "not a regular file");
        Self::of(File::open(path)?)
    }

    pub(super) fn of(file: File) -> Result<Self> {
        Ok(Self { metadata: file.metadata()?, file: Arc::new(file) })
    }

    pub fn identity(&self) -> Identity {
        Identity::of(&self.metadata)
    }

    /// Whether it still holds what it held when it was opened.
    pub fn is_intact(&self) -> bool {
        let content = |file: &Metadata| (file.len(), file.mtime(), file.mtime_nsec());
        self.file.metadata().is_ok_and(|now| content(&now) == content(&self.metadata))
    }

    pub fn blob(&self) -> Blob {
        Blob::lazy(self.file.clone(), self.metadata.len())
    }
}

pub fn blob_of(path: &Path) -> Result<Blob> {
    Ok(Opened::new(path)?.blob())
}

/// A blob that holds no descriptor, for when there are thousands.
pub fn unopened_blob_of(path: &Path) -> Result<Blob> {
    struct Unopened(PathBuf);

    impl ReadAt for Unopened {
        fn fill(&self, buffer: &mut [u8], offset: u64) -> Result<()> {
            File::open(&self.0)?.fill(buffer, offset)
        }
    }

    Ok(Blob::lazy(Arc::new(Unopened(path.to_owned())), path.metadata()?.len()))
}
