//! Writes a whole game into a new folder, or brings such a folder up to date.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::complete::{self, Assembled, ContainerFolder, GameRecord};
use super::extract_record::{self, record_key};
use super::game_files::{self, GameFile};
use super::mods::MANIFEST_FILE;
use super::walk::is_ignored;
use crate::blob::Blob;
use crate::error::{Error, ErrorContext, ParseResult, Result, ensure};
use crate::limits::MIB;
use crate::parallel;
use crate::store::filesystem::{self, folder_of};
use crate::store::{EditHistory, FileLocation, LastEdit, OpenFile, TempFile};
use crate::text::escaped;
use crate::tree::{ContainerView, Location, Source, tree_path};
use crate::warning::Warning;

/// Progress is reported after each piece of this size.
const PIECE_BYTES: u64 = 32 * MIB;

/// Says how a build is getting on.
pub enum BuildProgress<'a> {
    /// This much more of [`Build::work`] is done.
    Advanced(u64),
    /// A container has been made from its folder. It matches its digest, or does not, or has none.
    Rebuilt(&'a Path, Option<bool>),
    /// A file that had been edited in the output is replaced. The second path is that of its copy.
    Kept(&'a Path, &'a Path),
    Failed(Error),
}

/// A game that has been listed and not yet written.
pub struct Build<'a> {
    source: &'a Source,
    out: &'a Path,
    folders: Vec<PathBuf>,
    copies: Vec<GameFile>,
    containers: Vec<ContainerFolder>,
    is_update: bool,
    written: AtomicUsize,
}

impl<'a> Build<'a> {
    /// Lists what is to be written into `out`, which must be new or empty unless this is an update.
    pub fn new(source: &'a Source, out: &'a Path, is_update: bool) -> Result<Self> {
        if let Some(found) = filesystem::metadata(out).at(out)? {
            let name = escaped(out);
            ensure!(found.is_dir(), invalid, "{name} is a file; give a new or empty folder");
            ensure!(
                is_update || out.read_dir().at(out)?.next().is_none(),
                invalid,
                "{name} is not empty; add --update to bring it up to date, or give another folder"
            );
            let root = source.volume().root();
            let own_place =
                filesystem::resolved(out)?.join(source.volume().file_name(Path::new("")));
            let is_source = filesystem::resolved(out)? == root
                || (own_place == root && root.is_file() && !source.volume().is_disc());
            ensure!(
                !is_update || !is_source,
                invalid,
                "{name} holds the source itself; give another folder"
            );
        }
        let mut build = Self {
            source,
            out,
            folders: Vec::new(),
            copies: Vec::new(),
            containers: Vec::new(),
            is_update,
            written: AtomicUsize::new(0),
        };
        let record = GameRecord::read(source.volume().root())?;
        ensure!(
            record.is_none() || source.context().options().overlay.is_none(),
            invalid,
            "a complete tree takes no overlay; edit the tree's own files instead"
        );
        match record {
            Some(GameRecord { file: Some(name), .. }) => {
                let path = tree_path(Path::new(&name))?;
                build.containers.push(ContainerFolder { folder: PathBuf::new(), path });
            }
            record => build.list(record.as_ref())?,
        }
        Ok(build)
    }

    fn list(&mut self, record: Option<&GameRecord>) -> Result<()> {
        let source = self.source;
        let root = self.source.volume().root();
        let own_output = filesystem::resolved(self.out)?;
        let is_left_out = |path: &Path| {
            let is_litter = |record: &GameRecord| {
                path.file_name().is_some_and(is_ignored)
                    && !record.hidden.contains(&record_key(path))
            };
            record.is_some_and(is_litter) || root.join(path) == own_output
        };
        let is_folder_on_disk = root.metadata().at(root)?.is_dir();
        let mut containers = Vec::new();
        let mut is_plain_folder = |path: &Path| -> Result<bool> {
            let folder = ContainerFolder { folder: path.to_owned(), path: path.to_owned() };
            if is_folder_on_disk
                && (folder.has_record(root)?
                    || folder.starts_container(source, root)?
                        && !holds_edits(source, path, record)?)
            {
                containers.push(folder);
                return Ok(false);
            }
            Ok(true)
        };

        let mut folders = Vec::new();
        let files = game_files::list(source, |path| {
            let is_entered = !is_left_out(path) && is_plain_folder(path)?;
            if is_entered {
                folders.push(path.to_owned());
            }
            Ok(is_entered)
        })?;
        for path in record.iter().flat_map(|record| &record.empty_folders) {
            let path = tree_path(Path::new(path))?;
            if filesystem::metadata(&root.join(&path))?.is_none() && is_plain_folder(&path)? {
                folders.push(path);
            }
        }
        self.copies.extend(files.into_iter().filter(|it| !it.is_folder && !is_left_out(&it.path)));
        self.folders = folders;
        self.containers = containers;
        Ok(())
    }

    /// Returns how many files have been written.
    pub fn written_count(&self) -> usize {
        self.written.load(Ordering::Relaxed)
    }

    /// Measures the work in bytes to copy. A container that is made from its folder counts as a piece.
    pub fn work(&self) -> u64 {
        let copied: u64 = self.copies.iter().map(|file| file.len).sum();
        copied + self.containers.len() as u64 * PIECE_BYTES
    }

    /// Writes the game, and returns the warnings about its edits. A file that fails is left out, and
    /// the others are still written.
    pub fn write(&self, report: impl Fn(BuildProgress) + Sync) -> Result<Vec<Warning>> {
        fs::create_dir_all(self.out).at(self.out)?;
        for folder in &self.folders {
            fs::create_dir_all(self.out.join(folder)).at(&self.out.join(folder))?;
        }
        let volume = self.source.volume();
        parallel::map(self.copies.len(), |n| {
            let path = &self.copies[n].path;
            let name = path.with_file_name(volume.file_name(path));
            let copy = |file: OpenFile| self.write_file(&name, &file.blob(), Some(&file), &report);
            if let Err(error) = volume.location_of(path).open().and_then(copy) {
                report(BuildProgress::Failed(error.at(&name)));
            }
        });
        let warnings = self.write_containers(&report)?;
        for folder in self.folders.iter().map(PathBuf::as_path).chain([Path::new("")]) {
            filesystem::sync_folder(&self.out.join(folder))?;
        }
        Ok(warnings)
    }

    /// Makes each container from its folder. Their edits are judged together, as an import's are.
    fn write_containers(&self, report: &impl Fn(BuildProgress)) -> Result<Vec<Warning>> {
        let mut paths = Vec::new();
        let mut assembled = Vec::new();
        for folder in &self.containers {
            match folder.read(self.source, self.source.volume().root()) {
                Ok(container) => {
                    paths.push(&folder.path);
                    assembled.push(container);
                }
                Err(error) => report(BuildProgress::Failed(error)),
            }
            report(BuildProgress::Advanced(PIECE_BYTES));
        }

        let has_edits = assembled.iter().any(Assembled::has_edits);
        let others = if has_edits { self.copied_containers()? } else { Vec::new() };
        let mut warnings = Vec::new();
        for (path, finished) in paths.into_iter().zip(complete::finish(assembled, others)) {
            match finished {
                Ok(finished) => match self.write_file(path, &finished.file, None, report) {
                    Ok(()) => {
                        warnings.extend(finished.warnings);
                        report(BuildProgress::Rebuilt(path, finished.matches));
                    }
                    Err(error) => report(BuildProgress::Failed(error.at(path))),
                },
                Err(errors) => {
                    for error in errors {
                        report(BuildProgress::Failed(error));
                    }
                }
            }
        }
        Ok(warnings)
    }

    /// Opens the containers that are copied as they are, since edits may refer to what they hold.
    fn copied_containers(&self) -> Result<Vec<ContainerView>> {
        let mut containers = Vec::new();
        for GameFile { path, .. } in &self.copies {
            let location = self.source.locate(path).ok_unless_system().at(path)?;
            if let Some(Location::Inside(container, _)) = location {
                containers.push(container.version().at(path)?.in_context(container.context()));
            }
        }
        Ok(containers)
    }

    /// Writes one file, which takes its name only once all of it is on the disk.
    fn write_file(
        &self,
        path: &Path,
        content: &Blob,
        original: Option<&OpenFile>,
        report: &impl Fn(BuildProgress),
    ) -> Result<()> {
        for name in path {
            filesystem::check_name(name)?;
        }
        // The work of a container that is made from its folder has been counted already.
        let advance = |bytes| {
            if original.is_some() {
                report(BuildProgress::Advanced(bytes));
            }
        };
        let path = self.out.join(path);
        if self.is_update && filesystem::metadata(&path)?.is_some() {
            self.update_file(&path, content, report)?;
            advance(content.len());
            return Ok(());
        }
        fs::create_dir_all(folder_of(&path))?;
        let file = TempFile::beside(&path)?;
        file.write(|out| {
            for start in (0..content.len()).step_by(PIECE_BYTES as usize) {
                let piece = content.slice(start..start + PIECE_BYTES);
                out.write_blob(&piece)?;
                advance(piece.len());
            }
            Ok(())
        })?;
        if let Some(original) = original {
            filesystem::if_supported(file.handle().set_modified(original.modified()?))?;
        }
        file.handle().sync_all()?;
        file.install_new()?;
        if original.is_some_and(OpenFile::is_executable) {
            filesystem::make_executable(&path)?;
        }
        self.written.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }

    /// Replaces a file of the output, if it is an archive or a movie that differs. Any other may
    /// hold the player's settings or saved games.
    fn update_file(
        &self,
        path: &Path,
        content: &Blob,
        report: &impl Fn(BuildProgress),
    ) -> Result<()> {
        if !self.source.is_container(content)? {
            return Ok(());
        }
        let location = FileLocation::new(path.to_owned(), None);
        let old = location.open()?;
        if old.blob().same_as(content)? {
            return Ok(());
        }
        location.check_not_in_use()?;
        // The output may have served as an overlay, or have had a mod installed.
        let state_folder = &self.source.context().options().state_folder;
        let history = EditHistory::load(state_folder, &location, &old)?;
        if history.last_edit("", None) != LastEdit::Unknown {
            let state_dir = self.source.context().state_dir();
            let kept = state_dir.keep_durably("replaced", path, &old.blob())?;
            report(BuildProgress::Kept(path, &kept));
        }
        drop(old);
        let file = TempFile::beside(path)?;
        file.write(|out| out.write_blob(content))?;
        file.handle().sync_all()?;
        file.install()?;
        self.written.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }
}

/// Returns whether a folder that is named like a container only holds files for one that exists.
/// Such a folder is part of a mod or an extract that lies in the game's folder.
fn holds_edits(source: &Source, folder: &Path, record: Option<&GameRecord>) -> Result<bool> {
    let root = source.volume().root();
    for parent in folder.ancestors().skip(1).filter(|parent| *parent != Path::new("")) {
        for marker in [MANIFEST_FILE, extract_record::FOLDER] {
            let marker = root.join(parent).join(marker);
            if filesystem::metadata(&marker).at(&marker)?.is_some() {
                return Ok(true);
            }
        }
    }
    // What `extract --changed` writes has no such mark. In a complete tree, no container is a file.
    if record.is_some() {
        return Ok(false);
    }
    let name = folder.file_name().unwrap_or_default();
    let has_name =
        |path: &PathBuf| path.file_name().is_some_and(|it| it.eq_ignore_ascii_case(name));
    Ok(game_files::paths_of_files(source)?.iter().any(has_name))
}
