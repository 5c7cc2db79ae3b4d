//! Recognises a disc image or its cue sheet, and opens the files on the disc.

use std::ffi::OsString;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::cue;
use super::filesystem::{DiscEntry, Filesystem};
use super::sectors::SectorLayout;
use crate::error::{Error, ErrorContext, Result};
use crate::store::file::{Identity, OpenFile};
use crate::store::status::FileStatus;

/// The data track of a disc image.
pub struct Disc {
    /// The file that holds the track. For a cue sheet, that is the `.bin`.
    path: PathBuf,
    image: OpenFile,
    track: Range<u64>,
    layout: SectorLayout,
    filesystem: Filesystem,
}

/// A file on a disc.
pub struct DiscFile {
    disc: Arc<Disc>,
    entry: Option<Arc<DiscEntry>>,
}

impl Disc {
    /// Opens an image or a cue sheet. Returns `None` if the file is neither, going by its content.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        if let Some(disc) = Self::open_track(path, 0..u64::MAX)? {
            return Ok(Some(disc));
        }
        let Some(tracks) = cue::data_tracks(&OpenFile::new(path)?.blob())? else { return Ok(None) };
        for track in tracks {
            let file = cue::find_file(path, &track.file)?;
            if let Some(disc) = Self::open_track(&file, track.bytes).at(&file)? {
                return Ok(Some(disc));
            }
        }
        let error = Error::invalid("no track of this cue sheet holds an ISO 9660 filesystem");
        Err(error.advise("if the disc is for the Macintosh only, copy its files to a folder"))
    }

    fn open_track(path: &Path, track: Range<u64>) -> Result<Option<Self>> {
        let image = OpenFile::new(path)?;
        let sectors = image.blob().slice(track.clone());
        let Some(layout) = SectorLayout::detect(&sectors)? else { return Ok(None) };
        let first_sector = layout.first_sector(&sectors)?;
        let filesystem = Filesystem::open(layout.data_of(sectors), first_sector)?;
        Ok(Some(Self { path: path.to_owned(), image, track, layout, filesystem }))
    }

    pub fn examine(&self, path: &Path) -> Result<Option<FileStatus>> {
        Ok(self.filesystem.find(path)?.map(|entry| FileStatus {
            kind: entry.kind,
            len: entry.len(),
            modified: entry.modified,
            on_disk: self.image.metadata().clone(),
        }))
    }

    /// Returns the names in a folder, sorted.
    pub fn names(&self, folder: &Path) -> Result<Vec<OsString>> {
        self.filesystem.names(folder)
    }

    /// Returns the file at a path that has been examined. If there is none, opening it fails.
    pub fn file(self: &Arc<Self>, path: &Path) -> DiscFile {
        DiscFile { disc: self.clone(), entry: self.filesystem.find(path).unwrap_or_default() }
    }
}

impl DiscFile {
    /// Identifies its content, which is that of the image when the disc was opened.
    pub fn identity(&self) -> Identity {
        self.disc.image.identity()
    }

    /// Opens the image afresh, since a lock on a file belongs to its descriptor.
    pub fn open(&self) -> Result<OpenFile> {
        let disc = &self.disc;
        let entry = self.entry.as_ref().ok_or_else(Error::not_found)?;
        let image = OpenFile::new(&disc.path)?;
        if !image.has_same_content(&disc.image) {
            let cause = "the disc image has changed since it was opened; open it again";
            return Err(Error::system(io::ErrorKind::StaleNetworkFileHandle, cause));
        }
        let track = disc.layout.data_of(image.blob().slice(disc.track.clone()));
        let content = disc.filesystem.content(entry, track)?;
        Ok(image.part(content, entry.modified, entry.is_executable, self.identity()))
    }
}
