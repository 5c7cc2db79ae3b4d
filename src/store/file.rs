//! Reads files with `pread`. A mapped file would kill us if it shrank or its CD were scratched.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;
#[cfg(feature = "cli")]
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use super::access::Permissions;
use super::system;
use crate::blob::{Blob, ReadAt, read_exact_at};
use crate::error::{Error, Result, ensure};

impl ReadAt for File {
    fn fill(&self, buffer: &mut [u8], offset: u64) -> Result<()> {
        read_exact_at(self, buffer, offset).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => Error::system(
                io::ErrorKind::Other,
                "the file shrank while it was read; try again once nothing else is writing it",
            ),
            _ => error.into(),
        })
    }

    fn as_file(&self) -> Option<&File> {
        Some(self)
    }
}

/// Identifies one state of one file. It differs whenever a path has come to name another file, or
/// its file has been written to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Identity {
    inode: (u64, u64),
    len: u64,
    times: [[i64; 2]; 2],
}

impl Identity {
    fn new(inode: (u64, u64), file: &Metadata) -> Self {
        let times = [system::modified_time(file), system::changed_time(file)];
        Self { inode, len: file.len(), times }
    }

    /// Identifies the file at a path, whose metadata is given.
    pub(super) fn at(path: &Path, file: &Metadata) -> Result<Self> {
        Ok(Self::new(system::inode_at(path, file)?, file))
    }

    pub fn is_same_inode(&self, other: &Self) -> bool {
        self.inode == other.inode
    }
}

/// An open file, with its metadata from when it was opened.
#[derive(Clone)]
pub struct OpenFile {
    handle: Arc<File>,
    metadata: Metadata,
    inode: (u64, u64),
    /// This is set if the handle is that of a disc image, and only one of its files is meant.
    part: Option<Arc<FilePart>>,
}

struct FilePart {
    content: Blob,
    modified: SystemTime,
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    is_executable: bool,
    identity: Identity,
}

impl OpenFile {
    pub fn new(path: &Path) -> Result<Self> {
        // Opening a pipe would wait for a writer.
        ensure!(
            path.metadata()?.is_file(),
            invalid,
            "not a regular file; give a file on disk, not a folder, a pipe or a device"
        );
        Self::of(Arc::new(File::open(path)?))
    }

    pub(super) fn of(handle: Arc<File>) -> Result<Self> {
        let metadata = handle.metadata()?;
        Ok(Self { inode: system::inode_of(&handle, &metadata)?, metadata, handle, part: None })
    }

    /// Returns a file that lies inside this one.
    pub(super) fn part(
        self,
        content: Blob,
        modified: SystemTime,
        is_executable: bool,
        identity: Identity,
    ) -> Self {
        Self {
            part: Some(Arc::new(FilePart { content, modified, is_executable, identity })),
            ..self
        }
    }

    pub(super) fn handle(&self) -> &Arc<File> {
        &self.handle
    }

    pub(super) fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    pub(super) fn inode_number(&self) -> u64 {
        self.inode.1
    }

    pub fn identity(&self) -> Identity {
        match &self.part {
            Some(part) => part.identity,
            None => Identity::new(self.inode, &self.metadata),
        }
    }

    pub(super) fn len(&self) -> u64 {
        self.part.as_ref().map_or(self.metadata.len(), |part| part.content.len())
    }

    pub fn modified(&self) -> Result<SystemTime> {
        match &self.part {
            Some(part) => Ok(part.modified),
            None => Ok(self.metadata.modified()?),
        }
    }

    #[cfg(feature = "cli")]
    pub fn is_executable(&self) -> bool {
        match &self.part {
            Some(part) => part.is_executable,
            None => system::is_executable(&self.metadata),
        }
    }

    /// Returns the permissions of the files that are shown inside this one.
    pub fn permissions(&self, allow_other: bool) -> Permissions {
        Permissions::inherited(&self.metadata, allow_other)
    }

    /// Returns whether it is known to hold what it held when it was opened.
    pub fn is_intact(&self) -> bool {
        self.handle.metadata().is_ok_and(|now| len_and_time(&now) == len_and_time(&self.metadata))
    }

    /// Returns whether both are one file, which was not written between their openings.
    pub(super) fn has_same_content(&self, other: &Self) -> bool {
        self.inode == other.inode && len_and_time(&self.metadata) == len_and_time(&other.metadata)
    }

    pub fn blob(&self) -> Blob {
        match &self.part {
            Some(part) => part.content.clone(),
            None => Blob::lazy(self.handle.clone(), self.metadata.len()),
        }
    }
}

fn len_and_time(file: &Metadata) -> (u64, [i64; 2]) {
    (file.len(), system::modified_time(file))
}

pub fn blob_of(path: &Path) -> Result<Blob> {
    Ok(OpenFile::new(path)?.blob())
}

/// Returns a blob that opens its file for each read, for when there are too many to keep open.
#[cfg(feature = "cli")]
pub fn unopened_blob_of(path: &Path) -> Result<Blob> {
    struct Unopened(PathBuf);

    impl ReadAt for Unopened {
        fn fill(&self, buffer: &mut [u8], offset: u64) -> Result<()> {
            File::open(&self.0)?.fill(buffer, offset)
        }
    }

    Ok(Blob::lazy(Arc::new(Unopened(path.to_owned())), path.metadata()?.len()))
}
