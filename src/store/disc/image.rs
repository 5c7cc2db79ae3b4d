//! Recognises a disc image or a file that describes one, and opens the files on the disc.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::cue::{self, DataTrack};
use super::filesystem::{DiscEntry, Filesystem};
use super::sectors::SectorLayout;
use crate::error::{Error, ErrorContext, Result};
use crate::store::file::{Identity, OpenFile};
use crate::store::other_formats;
use crate::store::status::FileStatus;
use crate::text::escaped;

/// Each row has the first bytes of a file that describes an image, and that image's extension.
const DESCRIPTORS: [(&[u8], &str); 2] = [(b"[CloneCD]", "img"), (b"MEDIA DESCRIPTOR", "mdf")];

/// The data track of a disc image.
pub struct Disc {
    /// The file that holds the track. For a cue sheet, that is the `.bin`.
    path: PathBuf,
    image: OpenFile,
    /// The offset of the track in that file.
    start: u64,
    layout: SectorLayout,
    filesystem: Filesystem,
    /// Whether the disc has another data track, whose files are not shown.
    has_hidden_track: bool,
}

/// A file on a disc.
pub struct DiscFile {
    disc: Arc<Disc>,
    entry: Option<Arc<DiscEntry>>,
}

impl Disc {
    /// Opens an image, or the one that a `.cue`, a `.ccd` or an `.mds` describes. Returns `None` if
    /// the file is none of those, going by its content.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        if let Some(disc) = Self::open_image(path)? {
            return Ok(Some(disc));
        }
        let file = OpenFile::new(path)?.blob();
        for (signature, extension) in DESCRIPTORS {
            if *file.read(0, signature.len())? == *signature {
                let image = path.with_extension(extension);
                let name = image.file_name().unwrap_or_default().to_string_lossy();
                let image = cue::find_file(path, &name)?;
                let disc = Self::open_image(&image).at(&image)?;
                return disc.ok_or_else(no_filesystem).map(Some);
            }
        }
        match cue::data_tracks(&file)? {
            Some(tracks) => Self::open_first_of(path, &tracks).map(Some),
            None => Ok(None),
        }
    }

    /// Opens an image with no list of tracks. Nero keeps the gap before the first track.
    fn open_image(path: &Path) -> Result<Option<Self>> {
        for start in [0].into_iter().chain(SectorLayout::pregap_lengths()) {
            if let Some(disc) = Self::open_track(path, start)? {
                return Ok(Some(disc));
            }
        }
        Ok(None)
    }

    /// Opens the first of a cue sheet's data tracks that holds a filesystem.
    fn open_first_of(sheet: &Path, tracks: &[DataTrack]) -> Result<Self> {
        for (index, track) in tracks.iter().enumerate() {
            let file = cue::find_file(sheet, &track.file)?;
            let Some(mut disc) = Self::open_track(&file, track.start).at(&file)? else { continue };
            for later in &tracks[index + 1..] {
                let sectors = disc.image.blob().after(later.start);
                if later.file != track.file || SectorLayout::detect(&sectors)?.is_some() {
                    disc.has_hidden_track = true;
                }
            }
            return Ok(disc);
        }
        Err(no_filesystem())
    }

    fn open_track(path: &Path, start: u64) -> Result<Option<Self>> {
        let image = OpenFile::new(path)?;
        let sectors = image.blob().after(start);
        let Some(layout) = SectorLayout::detect(&sectors)? else { return Ok(None) };
        let first_sector = layout.first_sector(&sectors)?;
        let data = layout.data_of(sectors);
        let filesystem = Filesystem::open(data.clone(), first_sector)?;
        // Windows gives a UDF disc an ISO 9660 side as well, which holds only a notice of that.
        if other_formats::has_udf(&data)? && filesystem.names(Path::new(""))? == ["README.TXT"] {
            return Ok(None);
        }
        let path = path.to_owned();
        Ok(Some(Self { path, image, start, layout, filesystem, has_hidden_track: false }))
    }

    /// Returns a message for each way in which a folder is not shown as the disc has it.
    pub fn omissions(&self, folder: &Path) -> Result<Vec<String>> {
        let mut messages = Vec::new();
        if self.has_hidden_track && folder == Path::new("") {
            messages.push(
                "the disc has a later data track or session, which is left out; to include it, \
                 mount the disc with the operating system, and give that folder"
                    .to_owned(),
            );
        }
        for (name, stored) in self.filesystem.changed_names(folder)? {
            let name = escaped(&name);
            let stored = stored.escape_ascii();
            messages.push(format!(
                "{name} is named \"{stored}\" on the disc, which not every system allows"
            ));
        }
        Ok(messages)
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

fn no_filesystem() -> Error {
    let error = Error::invalid("no track of this disc holds an ISO 9660 filesystem");
    error.advise("if the disc is for the Macintosh only, copy its files to a folder, and give that")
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
        let track = disc.layout.data_of(image.blob().after(disc.start));
        let content = disc.filesystem.content(entry, track)?;
        Ok(image.part(content, entry.modified, entry.is_executable, self.identity()))
    }
}
