//! Drives a workspace by paths, as the kernel would by inodes, for the model tests.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use super::inodes::ROOT;
use super::mounted_file::Ino;
use super::workspace::{Workspace, WriteAt};
use crate::Options;
use crate::error::Result;
use crate::store::Permissions;
use crate::tree::Source;

pub const PERMISSIONS: Permissions = Permissions { mode: 0o644, uid: 0, gid: 0 };

/// A mount with no kernel.
pub struct TestMount {
    pub workspace: Arc<Workspace>,
}

impl TestMount {
    /// Opens an archive. The caller has the workspace recover what an earlier one has left.
    pub fn open(archive: &Path, mount_point: &str, options: Options, is_batched: bool) -> Self {
        let source = crate::views::open(archive, options).unwrap();
        Self { workspace: Workspace::new(source, Path::new(mount_point), is_batched).unwrap() }
    }

    /// Ends the mount as a crash would, and returns its source for a look at the journal.
    pub fn kill(self) -> Arc<Source> {
        let source = self.workspace.source().clone();
        drop(self);
        // A commit that has begun holds the source, and the logs, until it ends.
        while Arc::strong_count(&source) > 1 {
            std::thread::yield_now();
        }
        source
    }

    pub fn find(&self, path: &Path) -> Option<Ino> {
        let mut ino = ROOT;
        for name in path {
            ino = self.workspace.lookup(ino, name).unwrap()?.ino;
        }
        Some(ino)
    }

    /// Returns the inode of a path's folder, and its name there.
    pub fn place<'a>(&self, path: &'a str) -> (Ino, &'a OsStr) {
        let path = Path::new(path);
        (self.find(path.parent().unwrap()).unwrap(), path.file_name().unwrap())
    }

    pub fn read_handle(&self, handle: u64, piece: usize) -> Result<Vec<u8>> {
        let mut content = Vec::new();
        loop {
            let bytes = self.workspace.read(handle, content.len() as u64, piece)?;
            if bytes.is_empty() {
                return Ok(content);
            }
            content.extend(&*bytes.bytes()?);
        }
    }

    /// Reads in pieces of `piece` bytes, and checks the size and the listing on the way.
    pub fn read(&self, path: &str, piece: usize) -> Option<Vec<u8>> {
        let path = Path::new(path);
        let found = self.find(path);
        let listing = self.workspace.list(self.find(path.parent().unwrap()).unwrap()).unwrap();
        assert_eq!(
            listing.iter().filter(|name| path.ends_with(name)).count(),
            usize::from(found.is_some())
        );
        let handle = self.workspace.open_to_read(found?, 0).unwrap();
        let content = self.read_handle(handle, piece).unwrap();
        self.workspace.release(handle);
        assert_eq!(content.len() as u64, self.workspace.attributes(found?).unwrap().len);
        Some(content)
    }

    /// Writes files piece by piece in turn, and returns whether the close of each succeeds.
    pub fn write(&self, files: &[(&str, &[u8])]) -> Vec<bool> {
        let mut handles = Vec::new();
        for (path, _) in files {
            let (parent, name) = self.place(path);
            handles.push(match self.workspace.lookup(parent, name).unwrap() {
                Some(found) => self.workspace.open_to_write(found.ino, true, 0).unwrap(),
                None => self.workspace.create(parent, name, PERMISSIONS, 0).unwrap().1,
            });
        }
        let mut pieces: Vec<_> = files.iter().map(|(_, content)| content.chunks(700)).collect();
        while pieces.iter().any(|left| left.len() > 0) {
            for (&handle, left) in handles.iter().zip(&mut pieces) {
                if let Some(piece) = left.next() {
                    self.workspace.write(handle, WriteAt::End, piece).unwrap();
                }
            }
        }
        let workspace = &self.workspace;
        std::thread::scope(|scope| {
            let close = |&handle: &u64| {
                scope.spawn(move || {
                    let closed = workspace.close(handle, &|| false);
                    workspace.release(handle);
                    closed.is_ok()
                })
            };
            let threads: Vec<_> = handles.iter().map(close).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        })
    }

    pub fn rename(&self, from: &str, to: &str) -> bool {
        self.workspace.rename(self.place(from), self.place(to), true, 0, &|| false).is_ok()
    }
}
