//! Says where an archive or a movie lives, and where its original is.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use super::disc::DiscFile;
use super::file::{Identity, OpenFile};
use super::filesystem::{self, if_exists, listed_spelling};
use super::{system, temp_file};
use crate::error::{Error, ErrorContext, Result, ensure};
use crate::text::escaped;

const BACKUP_SUFFIX: &str = ".orig";
/// This folder, beside a game's archives, says which mods those have.
const MODS_FOLDER: &str = ".relicfs-mods";
/// FUSE filesystems and NFS give these names to a replaced file that is still open.
const LEFTOVER_PREFIXES: [&str; 2] = [".fuse_hidden", ".nfs"];

/// Returns whether a name is that of a backup, a temporary file, the record of mods, or what is left
/// of a replaced file. Such a file is not part of the game, whatever it holds.
pub fn is_by_product(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes().to_ascii_lowercase();
    let mut prefixes = LEFTOVER_PREFIXES.iter().chain(&[temp_file::PREFIX, MODS_FOLDER]);
    name.ends_with(BACKUP_SUFFIX.as_bytes())
        || prefixes.any(|prefix| name.starts_with(prefix.as_bytes()))
}

/// Returns the path of the file that a backup with this path would belong to.
#[cfg(feature = "cli")]
pub fn backed_up_path(path: &Path) -> Option<PathBuf> {
    let is_named_as_backup = path.extension()?.eq_ignore_ascii_case(&BACKUP_SUFFIX[1..]);
    is_named_as_backup.then(|| path.with_extension(""))
}

pub struct FileLocation {
    source: PathBuf,
    /// This is set if the source's file is in a disc image. `source` then only names it.
    on_disc: Option<DiscFile>,
    /// This copy takes every change instead of the source, which then stands in for the backup.
    overlay: Option<PathBuf>,
}

impl FileLocation {
    pub fn new(source: PathBuf, overlay: Option<PathBuf>) -> Self {
        Self { source, on_disc: None, overlay }
    }

    pub(super) fn on_disc(self, file: DiscFile) -> Self {
        Self { on_disc: Some(file), ..self }
    }

    /// Returns the file that holds today's content.
    pub(super) fn current(&self) -> Result<&Path> {
        match &self.overlay {
            Some(copy) if filesystem::metadata(copy).at(copy)?.is_some() => Ok(copy),
            _ => Ok(&self.source),
        }
    }

    /// Returns whether the next commit makes the overlay's copy.
    pub(super) fn awaits_copy(&self) -> Result<bool> {
        Ok(self.overlay.is_some() && self.current()? == self.source)
    }

    /// Identifies today's content.
    pub fn identity(&self) -> Result<Identity> {
        let current = self.current()?;
        match &self.on_disc {
            Some(file) if current == self.source => Ok(file.identity()),
            _ => Identity::at(current, &current.metadata()?),
        }
    }

    pub fn open(&self) -> Result<OpenFile> {
        let current = self.current()?;
        if current != self.source {
            self.check_copy_is_ours(current)?;
        } else if let Some(file) = &self.on_disc {
            return file.open();
        }
        OpenFile::new(current)
    }

    /// Fails if the overlay ignores letter case, and its copy is that of another source file.
    fn check_copy_is_ours(&self, copy: &Path) -> Result<()> {
        let listed = listed_spelling(copy)?;
        let other_spelling = self.source.with_file_name(listed.file_name().unwrap_or_default());
        let is_ambiguous = listed != copy
            && filesystem::metadata(&other_spelling)?.is_some()
            && listed_spelling(&other_spelling)? == other_spelling;
        ensure!(
            !is_ambiguous,
            invalid,
            "the overlay cannot tell it from {}; put the overlay on a disk that minds letter case",
            escaped(&other_spelling)
        );
        Ok(())
    }

    /// Returns whether commits have a file to replace. On a disc they need an overlay for that.
    pub(super) fn has_destination(&self) -> bool {
        self.overlay.is_some() || self.on_disc.is_none()
    }

    /// Returns the file that a commit replaces. A symbolic link stays, and its target changes.
    pub(super) fn destination(&self) -> Result<PathBuf> {
        match &self.overlay {
            Some(copy) => Ok(copy.clone()),
            None if self.on_disc.is_some() => Err(Error::system(
                io::ErrorKind::ReadOnlyFilesystem,
                "a disc image is never written, so edits need --overlay DIR",
            )),
            None => listed_spelling(&self.source.canonicalize()?),
        }
    }

    /// Returns the file that records its mods, or `None` if it is on a disc that has no overlay.
    #[cfg(feature = "cli")]
    pub fn mod_record_path(&self) -> Result<Option<PathBuf>> {
        if !self.has_destination() {
            return Ok(None);
        }
        let destination = self.destination()?;
        let mut name = destination.file_name().unwrap_or_default().to_owned();
        name.push(".json");
        Ok(Some(destination.with_file_name(MODS_FOLDER).join(name)))
    }

    /// Returns where the content from before the first edit is, or will be.
    pub(super) fn original_path(&self) -> Result<PathBuf> {
        if self.overlay.is_some() {
            return Ok(self.source.clone());
        }
        let mut path = self.destination()?.into_os_string();
        path.push(BACKUP_SUFFIX);
        Ok(path.into())
    }

    /// Opens the content from before the first edit, if it has been kept. Fails if something that
    /// cannot serve as a backup has the backup's name.
    pub fn original(&self) -> Result<Option<OpenFile>> {
        if let Some(file) = &self.on_disc {
            let has_copy = self.current()? != self.source;
            return if has_copy { file.open().map(Some) } else { Ok(None) };
        }
        let path = self.original_path()?;
        if self.awaits_copy()? || if_exists(path.symlink_metadata()).at(&path)?.is_none() {
            return Ok(None);
        }
        let no_backup = |reason: &str| {
            Error::invalid(format_args!("{} {reason}, so it is no backup", escaped(&path))).advise(
                "put a copy of the unedited file there, or remove it so that the next save makes one",
            )
        };
        match filesystem::metadata(&path).at(&path)? {
            None => return Err(no_backup("is a link that leads nowhere")),
            Some(found) if found.is_dir() => return Err(no_backup("is a folder")),
            Some(found) if found.len() == 0 => return Err(no_backup("is empty")),
            Some(_) => {}
        }
        match OpenFile::new(&path) {
            Err(error) if error.is_io(io::ErrorKind::PermissionDenied) => {
                Err(no_backup("is not readable"))
            }
            opened => opened.map(Some).at(&path),
        }
    }

    /// Returns whether there is an original, and today's content is another.
    #[cfg(feature = "cli")]
    pub fn differs_from_original(&self) -> Result<bool> {
        let Some(original) = self.original()? else { return Ok(false) };
        let current = self.open()?;
        // `build` gives its copies their originals' times, which spares reading a whole game.
        Ok(current.modified()? != original.modified()?
            && !current.blob().same_as(&original.blob())?)
    }

    /// Fails unless a commit could write now.
    pub fn check_writable(&self) -> Result<()> {
        self.check_permitted()?;
        self.check_not_in_use()
    }

    /// Fails if another program keeps the file from being replaced, as a game does on Windows.
    pub fn check_not_in_use(&self) -> Result<()> {
        let path = self.destination()?;
        if_exists(system::check_not_in_use(&path))
            .within(format_args!("cannot write to {}", escaped(&path)))?;
        Ok(())
    }

    /// Does what [`Self::check_permitted`] does, and adds advice to its error. The error about a
    /// disc image has advice already.
    pub fn check_permitted_or_advise(&self) -> Result<()> {
        let Err(error) = self.check_permitted() else { return Ok(()) };
        if self.on_disc.is_some() {
            return Err(error);
        }
        let remedy = if error.is_io(io::ErrorKind::PermissionDenied) {
            system::READ_ONLY_ADVICE
        } else {
            "copy the game to a disk that can be written"
        };
        Err(error
            .advise(format_args!("{remedy}, or add --overlay DIR to keep the edits elsewhere")))
    }

    /// Fails unless we have the right to commit. Renaming would replace even a write-protected
    /// file, so the file is asked about as well as its folder.
    pub fn check_permitted(&self) -> Result<()> {
        for path in self.destination()?.ancestors() {
            let Some(found) = filesystem::metadata(path).at(path)? else { continue };
            system::check_may_write(path, &found)
                .within(format_args!("cannot write to {}", escaped(path)))?;
            if found.is_dir() {
                break;
            }
        }
        Ok(())
    }
}
