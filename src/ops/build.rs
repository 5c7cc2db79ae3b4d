//! Writes a whole game into a new folder.

use std::fs;
use std::path::{Path, PathBuf};

use super::complete::{ContainerFolder, GameRecord};
use super::extract_record::key;
use super::game_files::{self, GameFile};
use super::import::is_ignored;
use crate::blob::Blob;
use crate::error::{Error, ErrorContext, Result, ensure};
use crate::limits::MIB;
use crate::parallel;
use crate::store::filesystem::{self, folder_of};
use crate::store::{OpenFile, TempFile};
use crate::text::escaped;
use crate::tree::{Source, tree_path};

/// Progress is reported after each piece of this size.
const PIECE_BYTES: u64 = 32 * MIB;

/// Says how a build is getting on.
pub enum BuildProgress<'a> {
    /// This much more of [`Build::work`] is done.
    Advanced(u64),
    /// A container has been made from its folder. It matches its digest, or does not, or has none.
    Rebuilt(&'a Path, Option<bool>),
    Failed(Error),
}

/// A game that has been listed and not yet written.
pub struct Build<'a> {
    source: &'a Source,
    out: &'a Path,
    folders: Vec<PathBuf>,
    copies: Vec<GameFile>,
    containers: Vec<ContainerFolder>,
}

impl<'a> Build<'a> {
    /// Lists what is to be written into `out`, which must be new or empty.
    pub fn new(source: &'a Source, out: &'a Path) -> Result<Self> {
        if filesystem::metadata(out).at(out)?.is_some() {
            let is_empty = out.is_dir() && out.read_dir().at(out)?.next().is_none();
            ensure!(is_empty, invalid, "{} is in use; give a new or empty folder", escaped(out));
        }
        let (folders, copies, containers) = Default::default();
        let mut build = Self { source, out, folders, copies, containers };
        let record = GameRecord::read(source.volume().root())?;
        ensure!(
            record.is_none() || source.shared().options().overlay.is_none(),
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
        let (source, root) = (self.source, self.source.volume().root());
        let own_output = filesystem::resolved(self.out)?;
        let is_left_out = |path: &Path| {
            let is_litter = |record: &GameRecord| {
                path.file_name().is_some_and(is_ignored) && !record.hidden.contains(&key(path))
            };
            record.is_some_and(is_litter) || root.join(path) == own_output
        };
        let mut containers = Vec::new();
        let mut is_plain_folder = |path: &Path| -> Result<bool> {
            let folder = ContainerFolder { folder: path.to_owned(), path: path.to_owned() };
            if root.is_dir()
                && (folder.has_record(root)? || folder.starts_container(source, root)?)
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
        (self.folders, self.containers) = (folders, containers);
        Ok(())
    }

    /// Returns how many files the game has.
    pub fn file_count(&self) -> usize {
        self.copies.len() + self.containers.len()
    }

    /// Measures the work in bytes to copy. A container that is made from its folder counts as a piece.
    pub fn work(&self) -> u64 {
        let copied: u64 = self.copies.iter().map(|file| file.len).sum();
        copied + self.containers.len() as u64 * PIECE_BYTES
    }

    /// Writes the game. A file that fails is left out, and the others are still written.
    pub fn write(&self, report: impl Fn(BuildProgress) + Sync) -> Result<()> {
        fs::create_dir_all(self.out).at(self.out)?;
        for folder in &self.folders {
            fs::create_dir_all(self.out.join(folder)).at(&self.out.join(folder))?;
        }
        let volume = self.source.volume();
        parallel::map(self.copies.len(), |n| {
            let path = &self.copies[n].path;
            let name = path.with_file_name(volume.file_name(path));
            let copy = |file: OpenFile| {
                let advance = |bytes| report(BuildProgress::Advanced(bytes));
                self.write_file(&name, &file.blob(), Some(&file), advance)
            };
            if let Err(error) = volume.location_of(path).open().and_then(copy) {
                report(BuildProgress::Failed(error.at(&name)));
            }
        });
        for container in &self.containers {
            let written = container.rebuild(self.source, volume.root()).and_then(|rebuilt| {
                let written = self.write_file(&container.path, &rebuilt.file, None, drop);
                written.map(|()| rebuilt.matches).map_err(|error| vec![error.at(&container.path)])
            });
            match written {
                Ok(matches) => report(BuildProgress::Rebuilt(&container.path, matches)),
                Err(errors) => errors.into_iter().map(BuildProgress::Failed).for_each(&report),
            }
            report(BuildProgress::Advanced(PIECE_BYTES));
        }
        for folder in self.folders.iter().map(PathBuf::as_path).chain([Path::new("")]) {
            filesystem::sync_folder(&self.out.join(folder))?;
        }
        Ok(())
    }

    /// Writes one file, which takes its name only once all of it is on the disk.
    fn write_file(
        &self,
        path: &Path,
        content: &Blob,
        original: Option<&OpenFile>,
        advance: impl Fn(u64),
    ) -> Result<()> {
        for name in path {
            filesystem::check_name(name)?;
        }
        let path = self.out.join(path);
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
        Ok(())
    }
}
