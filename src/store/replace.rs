//! Replaces a file so that it is never half written, never unchecked, and never the only copy.
//!
//! The new version is written beside the old one, synced and checked. Then the old one is copied
//! if it could otherwise be lost. Only then does a rename put the new one in its place.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::edit_history::{EditHistory, EditedFile};
use super::file::OpenFile;
use super::filesystem::{Weakness, folder_of, if_supported, sync_folder};
use super::last_write::{Fingerprint, LastWrite, Provenance};
use super::lock::Lock;
use super::system;
use super::temp_file::{self, TempFile};
use crate::blob::{Blob, Output};
use crate::error::{Error, ErrorContext, ParseResult, Result};
use crate::parallel;
use crate::text::escaped;
use crate::warning::{Note, WarningKind};

/// The next version of a file.
pub trait NewContent: Send + Sync {
    fn write(&self, out: &mut dyn Output) -> Result<()>;

    /// Checks that `written`, which [`Self::write`] made, is what was meant.
    fn check(&self, written: &Blob) -> Result<()>;

    /// Returns what [`Self::write`] would write, if that can be had without writing it.
    fn as_blob(&self) -> Option<Blob> {
        None
    }
}

/// A blob stands for a plain copy of itself.
impl NewContent for Blob {
    fn write(&self, out: &mut dyn Output) -> Result<()> {
        out.write_blob(self)
    }

    fn check(&self, written: &Blob) -> Result<()> {
        self.check_copy(written)
    }

    fn as_blob(&self) -> Option<Blob> {
        Some(self.clone())
    }
}

/// Says which copies of the old version a replacement makes.
#[derive(Clone, Copy)]
pub struct Safeguards<'a> {
    pub state_folder: &'a Path,
    /// Whether to make `NAME.orig`, and to keep a version that neither it nor we can account for.
    pub backup: bool,
    /// Whether the replacement discards edits, so that the old version must be kept.
    pub discards_edits: bool,
    /// The files inside it that change, for its history.
    pub edited: &'a [EditedFile],
}

/// What the user should hear about a replacement.
#[derive(Default)]
pub struct Replacement {
    /// Where the discarded version is.
    pub discarded: Option<PathBuf>,
    /// The backup, if this replacement made it.
    pub new_backup: Option<PathBuf>,
    pub warnings: Vec<Note>,
    pub weaknesses: Vec<Weakness>,
}

/// A new version that is written, synced and checked, and has not replaced anything yet.
pub struct Staged<'a> {
    lock: &'a Lock<'a>,
    safeguards: Safeguards<'a>,
    file: TempFile,
    opened: OpenFile,
    folder: PathBuf,
    original: Option<OpenFile>,
    /// This is `None` if there is no backup to hold it against.
    fingerprint: Option<Fingerprint>,
    report: Replacement,
}

impl<'a> Staged<'a> {
    pub fn new(
        lock: &'a Lock<'a>,
        safeguards: Safeguards<'a>,
        content: &dyn NewContent,
    ) -> Result<Self> {
        let location = lock.location();
        let old = lock.file();
        let mut report = Replacement::default();
        location.check_writable()?;
        let original = if safeguards.backup {
            location.original()?
        } else {
            location.original().ok_unless_system()?.flatten()
        };
        let destination = location.destination()?;
        let folder = folder_of(&destination).to_owned();
        std::fs::create_dir_all(&folder).at(&folder)?;
        temp_file::sweep_now_and_then(&folder);

        let file = TempFile::beside(&destination)?;
        let is_first_copy = location.awaits_copy()?;
        if !is_first_copy {
            file.resemble(old)?;
        }
        file.write(|out| content.write(out))?;
        let soonest = old.modified()? + Duration::from_millis(1);
        if !if_supported(file.handle().set_modified(soonest.max(SystemTime::now())))? {
            report.weaknesses.push(Weakness::Times);
        }
        if !lock.is_enforced() {
            report.weaknesses.push(Weakness::Locks);
        }

        let opened = OpenFile::of(file.handle().clone())?;
        let has_backup = safeguards.backup || is_first_copy || original.is_some();
        let examine = || {
            check_timed(content, &opened.blob())?;
            if has_backup { Fingerprint::of(&opened).map(Some) } else { Ok(None) }
        };
        // Syncing waits for the disk, which leaves the processor free for the check.
        let (synced, fingerprint) = parallel::join(|| file.handle().sync_all(), examine);
        synced?;
        let fingerprint = fingerprint?;
        Ok(Self { lock, safeguards, file, opened, folder, original, fingerprint, report })
    }

    pub fn file(&self) -> &OpenFile {
        &self.opened
    }

    /// Makes whichever copies of the old version are due, and records the new version as ours.
    pub fn preserve_old_version(&mut self) -> Result<()> {
        let location = self.lock.location();
        let old = self.lock.file();
        let Safeguards { state_folder, backup, discards_edits, edited } = self.safeguards;
        let last_write = LastWrite::load(state_folder, location)?;
        let provenance = match &self.original {
            Some(original) => last_write.provenance(old, original)?,
            // An empty file needs no copy, and would make no backup.
            None if location.awaits_copy()? || old.len() == 0 => Provenance::Original,
            None if backup => {
                self.make_backup()?;
                Provenance::Original
            }
            None => Provenance::Unknown,
        };

        let must_keep = match provenance {
            Provenance::Original => false,
            Provenance::Ours => discards_edits,
            Provenance::Unknown | Provenance::Foreign => discards_edits || backup,
        };
        let mut kept = None;
        if must_keep {
            let subfolder = if discards_edits { "reverted" } else { "replaced" };
            let copy = last_write.state_dir().keep_durably(
                subfolder,
                &location.destination()?,
                &old.blob(),
            );
            let copy = copy.within("cannot keep the version that would be replaced")?;
            log::info!("the version that is being replaced is kept as {}", escaped(&copy));
            if discards_edits {
                self.report.discarded = Some(copy.clone());
            } else if provenance == Provenance::Foreign {
                self.report.warnings.push(last_write.doubt_with_copy(&escaped(&copy)));
            }
            kept = Some(copy);
        }
        let history = EditHistory::load(state_folder, location, old)?;
        let noted = history.record(last_write.state_dir(), old, &self.opened, edited);
        if let Some(written) = self.fingerprint.take()
            && let Err(error) =
                last_write.record(written, (old, provenance), kept.as_deref()).and(noted)
        {
            let message = format!("cannot note what was written: {error}");
            self.report.warnings.push(Note::new(WarningKind::Filesystem, message));
        }
        Ok(())
    }

    /// Copies the old version to `NAME.orig`. A hard link would follow a later write in place.
    fn make_backup(&mut self) -> Result<()> {
        let old = self.lock.file();
        let path = self.lock.location().original_path()?;
        let copy = TempFile::beside(&path)?;
        copy.resemble(old)?;
        copy.write(|out| out.write_blob(&old.blob())).at(&path)?;
        if_supported(copy.handle().set_modified(old.modified()?))?;
        copy.handle().sync_all()?;
        if self.lock.is_current()? {
            copy.install_new()?;
            sync_folder(&self.folder)?;
            self.report.new_backup = Some(path);
        }
        Ok(())
    }

    /// Renames the new version into place. Returns `None`, and changes nothing, if a program that
    /// takes no lock has changed the file meanwhile.
    pub fn install(self) -> Result<Option<Installed>> {
        if !self.lock.is_current()? {
            return Ok(None);
        }
        self.file.install()?;
        // The file has changed, so nothing may fail from here on. With the metadata from before
        // the rename, it only looks as if another program had replaced it.
        let opened = OpenFile::of(self.opened.handle().clone()).unwrap_or(self.opened);
        Ok(Some(Installed { opened, folder: self.folder, report: self.report }))
    }
}

fn check_timed(content: &dyn NewContent, written: &Blob) -> Result<()> {
    let started = Instant::now();
    content.check(written)?;
    log::debug!("the check took {} us", started.elapsed().as_micros());
    Ok(())
}

/// A new version that is in place. It is still locked, and its rename is not durable yet.
pub struct Installed {
    opened: OpenFile,
    folder: PathBuf,
    report: Replacement,
}

impl Installed {
    pub fn file(&self) -> &OpenFile {
        &self.opened
    }

    /// Makes the rename durable, and lets other writers in.
    pub fn finish(mut self) -> Replacement {
        match sync_folder(&self.folder) {
            Ok(true) => {}
            Ok(false) => self.report.weaknesses.push(Weakness::FolderSync),
            Err(error) => {
                let message = format!(
                    "it was saved, but a power cut may undo that, since syncing failed: {error}"
                );
                self.report.warnings.push(Note::new(WarningKind::Filesystem, message));
            }
        }
        let _ = system::unlock(self.opened.handle());
        self.report
    }
}

/// Replaces a locked file that nobody has a view of.
pub fn replace(
    lock: &Lock,
    safeguards: Safeguards,
    content: &dyn NewContent,
) -> Result<Replacement> {
    let mut staged = Staged::new(lock, safeguards, content)?;
    staged.preserve_old_version()?;
    match staged.install()? {
        Some(installed) => Ok(installed.finish()),
        None => Err(Error::system(
            io::ErrorKind::ResourceBusy,
            "another program changed it meanwhile; try again",
        )),
    }
}

/// Writes a file that does not exist yet, durably and checked.
#[cfg(feature = "cli")]
pub fn create(path: &Path, content: &dyn NewContent) -> Result<()> {
    let file = TempFile::beside(path)?;
    file.write(|out| content.write(out))?;
    file.handle().sync_all()?;
    check_timed(content, &OpenFile::of(file.handle().clone())?.blob())?;
    file.install_new()
}
