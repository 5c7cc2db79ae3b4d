//! Puts a new movie where it was asked for.

use std::path::{Path, PathBuf};

use crate::error::{ErrorContext, ParseResult, Result};
use crate::media::Warnings;
use crate::mohawk::QUICKTIME_EXTENSION;
use crate::store::{self, FileLocation, Lock, NewContent, Safeguards, Spool, TempFile};
use crate::store::{filesystem, mounts, state};
use crate::text::escaped;
use crate::tree::base::Base;
use crate::tree::paths::container_of;
use crate::tree::transaction::{Edit, Outcome, Transaction};
use crate::tree::{Location, Options, Source};
use crate::views;
use crate::warning::{Note, WarningKind};

/// The file in a movie's folder that stands for the whole movie.
pub const MOVIE_FILE: &str = "movie.smk";

/// Where a new movie goes.
pub enum Destination {
    /// It is saved as the `movie.smk` or the `tMOV` that has this path in a source.
    Movie(Box<Source>, PathBuf),
    /// It becomes this file, which does not exist yet or is no movie.
    File(PathBuf),
}

impl Destination {
    /// Returns the destination for a path on a disk.
    pub fn on_disk(out: &Path) -> Result<Self> {
        let is_file = filesystem::metadata(out).at(out)?.is_some_and(|found| found.is_file());
        if is_file
            && !is_on_mount(out)?
            && let Some(source) = views::open(out, Options::default()).ok_unless_system()?
            && let Some(destination) = Self::in_source(source, Path::new(MOVIE_FILE))?
        {
            return Ok(destination);
        }
        Ok(Self::File(out.to_owned()))
    }

    /// Returns the destination for a path in a source, if that stands for a whole movie.
    pub fn in_source(source: Source, path: &Path) -> Result<Option<Self>> {
        let Location::Inside(container, inner) = source.locate(path)? else { return Ok(None) };
        let version = container.version()?;
        let is_in_archive = path.extension().is_some_and(|it| it == QUICKTIME_EXTENSION)
            && version.view.target(inner)?.is_some();
        if !is_in_archive && !version.format_info().is_whole_file(inner) {
            return Ok(None);
        }
        Ok(Some(Self::Movie(Box::new(source), path.to_owned())))
    }

    /// Fails if the movie is sure not to be written, so that this shows before the work is done.
    pub(super) fn check_writable(&self) -> Result<()> {
        match self {
            Self::Movie(source, path) => {
                let (container, _) = container_of(source, path)?;
                source.check_can_commit(container.context().path())
            }
            Self::File(path) => {
                TempFile::beside(path)?;
                Ok(())
            }
        }
    }

    /// Writes the movie. What was there is kept, and a warning says where.
    pub(super) fn write(&self, movie: &dyn NewContent) -> Result<Outcome> {
        match self {
            Self::Movie(source, path) => save(source, path, movie),
            Self::File(path) => {
                let warnings =
                    write_file(path, movie)?.notes.iter().map(|it| it.at(path)).collect();
                Ok(Outcome { warnings, ..Outcome::default() })
            }
        }
    }
}

fn is_on_mount(path: &Path) -> Result<bool> {
    let path = filesystem::resolved(path)?;
    Ok(mounts::list()?.iter().any(|mount| path.starts_with(&mount.point)))
}

/// Saves the movie over one in a source, as any other edit is saved.
fn save(source: &Source, path: &Path, movie: &dyn NewContent) -> Result<Outcome> {
    let file = Spool::on(source.context().state_dir()).capture(|out| movie.write(out))?;
    movie.check(&file)?;
    let edit = Edit::put_from(path, file, Base::default());
    let mut outcome = Transaction::prepare(source, vec![edit]).commit();
    for commit in &outcome.commits {
        if let Some(backup) = &commit.new_backup {
            outcome.warnings.push(kept_as(backup).at(&commit.label));
        }
    }
    Ok(outcome)
}

/// Writes the movie as a plain file, and keeps the file that was there.
fn write_file(path: &Path, movie: &dyn NewContent) -> Result<Warnings> {
    let mut warnings = Warnings::default();
    if filesystem::metadata(path).at(path)?.is_none() {
        store::create(path, movie)?;
        return Ok(warnings);
    }
    let location = FileLocation::new(path.to_owned(), None);
    let lock = Lock::acquire(&location, || location.open()).at(path)?;
    // A backup on a mount would be a scratch file, so there the state folder takes the old file.
    let backup = !is_on_mount(path)?;
    let safeguards =
        Safeguards { state_folder: &state::home(), backup, discards_edits: true, edited: &[] };
    let report = store::replace(&lock, safeguards, movie).at(path)?;
    warnings.notes.extend(report.warnings);
    warnings.notes.extend(report.weaknesses.iter().map(|weakness| weakness.warning()));
    if let Some(kept) = report.discarded.or(report.new_backup) {
        warnings.push(kept_as(&kept));
    }
    Ok(warnings)
}

fn kept_as(copy: &Path) -> Note {
    let message = format_args!("the file that was there is kept as {}", escaped(copy));
    Note::new(WarningKind::KeptVersion, message)
}
