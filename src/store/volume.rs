//! Finds the files of a source, on disk or in a disc image. Paths here are relative to the source.

#[cfg(feature = "mount")]
use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::disc::Disc;
use super::file::Identity;
use super::filesystem::{self, folder_of, if_exists, listed_spelling};
use super::location::{FileLocation, is_by_product};
use super::mounts::{self, Mount};
use super::status::FileStatus;
#[cfg(feature = "mount")]
use super::temp_file;
use crate::error::{Error, ErrorContext, Result, ensure};
use crate::text::escaped;

/// A game's folder, a disc image or a single file, with the overlay that takes its changes if
/// there is one.
pub struct Volume {
    root: PathBuf,
    disc: Option<Arc<Disc>>,
    overlay: Option<PathBuf>,
}

impl Volume {
    /// `root` must be absolute, with its links resolved. `disc` is what it holds, if it is an image.
    pub fn new(root: PathBuf, disc: Option<Disc>, overlay: Option<&Path>) -> Result<Self> {
        let disc = disc.map(Arc::new);
        let Some(overlay) = overlay else { return Ok(Self { root, disc, overlay: None }) };
        let overlay = filesystem::resolved(overlay)?;
        let own_folder = if root.metadata().at(&root)?.is_dir() { &root } else { folder_of(&root) };
        ensure!(
            own_folder != overlay,
            invalid,
            "the overlay is the source's own folder; give another one"
        );
        let is_folder = filesystem::metadata(&overlay).at(&overlay)?.is_none_or(|it| it.is_dir());
        ensure!(
            is_folder,
            invalid,
            "the overlay {} is not a folder; give --overlay a folder, or a new name",
            escaped(&overlay)
        );
        Ok(Self { root, disc, overlay: Some(overlay) })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn is_disc(&self) -> bool {
        self.disc.is_some()
    }

    /// Describes the root. That of a disc image is the disc's top folder.
    pub fn examine_root(&self) -> Result<FileStatus> {
        match &self.disc {
            Some(disc) => disc.examine(Path::new(""))?.ok_or_else(Error::not_found),
            None => FileStatus::of(self.root.metadata()?),
        }
    }

    /// Returns a path on the disk where saves take up room.
    #[cfg(feature = "mount")]
    pub fn storage(&self) -> Result<&Path> {
        for folder in self.overlay.iter().flat_map(|overlay| overlay.ancestors()) {
            if filesystem::metadata(folder).at(folder)?.is_some() {
                return Ok(folder);
            }
        }
        Ok(&self.root)
    }

    fn on_disk(&self, path: &Path) -> PathBuf {
        self.root.iter().chain(path).collect()
    }

    /// Returns the name of a file. That of the root is the source's own.
    pub fn file_name<'a>(&'a self, path: &'a Path) -> &'a OsStr {
        path.file_name().or(self.root.file_name()).unwrap_or_default()
    }

    pub fn location_of(&self, path: &Path) -> FileLocation {
        let in_overlay = path.with_file_name(self.file_name(path));
        let copy = self.overlay.as_ref().map(|overlay| overlay.join(in_overlay));
        let location = FileLocation::new(self.on_disk(path), copy);
        match &self.disc {
            Some(disc) => location.on_disc(disc.file(path)),
            None => location,
        }
    }

    /// Returns what a path leads to, or `None` if it is not part of the game.
    ///
    /// Links are followed, but not round in a circle, and never into a relicfs mount, which may be
    /// our own.
    pub fn examine(&self, path: &Path) -> Result<Option<FileStatus>> {
        let Some(found) = self.examine_listed(path, &mounts::list()?)? else { return Ok(None) };
        // Where letter case is ignored, one file would otherwise be several containers.
        let path = self.on_disk(path);
        if !self.is_disc() && path != self.root && listed_spelling(&path)? != path {
            return Ok(None);
        }
        Ok(Some(found))
    }

    /// Does the same for a path that is spelled as its folder lists it. The caller reads the list
    /// of mounts, so that one reading serves a whole folder.
    pub fn examine_listed(&self, path: &Path, mounts: &[Mount]) -> Result<Option<FileStatus>> {
        if path.file_name().is_some_and(is_by_product) {
            return Ok(None);
        }
        self.examine_despite_name(path, mounts)
    }

    /// Does the same, even for a path that is named like a backup or a temporary file.
    pub fn examine_despite_name(
        &self,
        path: &Path,
        mounts: &[Mount],
    ) -> Result<Option<FileStatus>> {
        match &self.disc {
            Some(disc) => disc.examine(path),
            None => self.metadata(path, mounts)?.map(FileStatus::of).transpose(),
        }
    }

    fn metadata(&self, path: &Path, mounts: &[Mount]) -> Result<Option<Metadata>> {
        let path = self.on_disk(path);
        let is_mounted = |path: &Path| {
            let mut points = mounts.iter().map(|mount| &mount.point);
            points.any(|point| path.starts_with(point) && !self.root.starts_with(point))
        };
        if is_mounted(&path) || self.overlay.as_ref() == Some(&path) {
            return Ok(None);
        }
        let Some(found) = if_exists(path.symlink_metadata())? else { return Ok(None) };
        if !found.is_symlink() {
            return Ok(Some(found));
        }

        let parent = folder_of(&path);
        let target = parent.join(path.read_link()?);
        if is_mounted(&target) {
            return Ok(None);
        }
        let Some(target) = if_exists(target.canonicalize())? else { return Ok(None) };
        for ancestor in parent.ancestors() {
            if is_mounted(&target) || ancestor.canonicalize()?.starts_with(&target) {
                return Ok(None);
            }
        }
        filesystem::metadata(&path)
    }

    /// Returns the identity of the file that holds a path's content today. `examined` describes the
    /// source's own file, which is that one unless an overlay has a copy.
    pub fn current_identity(&self, path: &Path, examined: &FileStatus) -> Result<Identity> {
        if self.overlay.is_none() && !self.is_disc() {
            return Identity::at(&self.on_disk(path), &examined.on_disk);
        }
        self.location_of(path).identity()
    }

    /// Returns every name in a folder, sorted.
    pub fn names(&self, folder: &Path) -> Result<Vec<OsString>> {
        if let Some(disc) = &self.disc {
            return disc.names(folder);
        }
        let mut names = Vec::new();
        for entry in self.on_disk(folder).read_dir()? {
            names.push(entry?.file_name());
        }
        names.sort();
        Ok(names)
    }

    /// Returns a message for each way in which a folder of a disc is not shown as the disc has it.
    pub fn omissions(&self, folder: &Path) -> Result<Vec<String>> {
        match &self.disc {
            Some(disc) => disc.omissions(folder),
            None => Ok(Vec::new()),
        }
    }

    /// Removes the temporary files that crashes have left where saves go. In a very large source
    /// the deepest folders are passed over, since each commit sweeps its own folder anyway.
    #[cfg(feature = "mount")]
    pub fn sweep(&self) -> Result<()> {
        const MOST_FOLDERS: usize = 256;
        let top = self.overlay.as_ref().unwrap_or(&self.root);
        if filesystem::metadata(top)?.is_some_and(|top| top.is_file()) {
            temp_file::sweep(folder_of(top));
            return Ok(());
        }
        let mounts = mounts::list()?;
        let mut pending = VecDeque::from([top.clone()]);
        for _ in 0..MOST_FOLDERS {
            let Some(folder) = pending.pop_front() else { break };
            if mounts.iter().all(|mount| mount.point != folder) {
                pending.extend(temp_file::sweep(&folder));
            }
        }
        Ok(())
    }
}
