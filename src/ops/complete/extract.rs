//! Writes a complete tree, and proves that each container comes back from it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use super::build::{Assembled, ContainerFolder};
use super::record::{CONTAINER_FILE, ContainerContent, ContainerRecord, FORMAT, GameRecord};
use crate::blob::Blob;
use crate::error::{Error, ErrorContext, ErrorKind, ParseResult, Result, ensure};
use crate::media::json;
use crate::ops::extract::{Extraction, Progress};
use crate::ops::extract_record::record_key;
use crate::ops::game_files::{self, GameFile};
use crate::ops::listing::list;
use crate::ops::output_folder::{make_folders, write_into};
use crate::ops::walk::is_ignored;
use crate::store::{self, filesystem};
use crate::text::escaped;
use crate::tree::blueprint::ExtractedFiles;
use crate::tree::{Container, Location, Source};

const GIT_ATTRIBUTES: &str = ".gitattributes";

/// Writes the tree into `root`, and carries on past failures. Returns whether there was none.
pub fn extract_complete(
    source: &Source,
    root: &Path,
    force: bool,
    report: impl Fn(Progress) + Sync,
) -> Result<bool> {
    ensure!(
        !filesystem::resolved(root)?.starts_with(source.volume().root()),
        invalid,
        "{} lies inside the game; give a folder outside it",
        escaped(root)
    );
    GameRecord::read(root)?;
    let has_failed = AtomicBool::new(false);
    let fail = |error| {
        has_failed.store(true, Ordering::Relaxed);
        report(Progress::Failed(error));
    };
    Extraction::of_all(source, &[]).write(root, force, |progress| match progress {
        // What is damaged costs its visible file, but its bytes are kept all the same.
        Progress::Failed(error) if is_about_stored_data(&error) => log::warn!("{error}"),
        Progress::Failed(error) => fail(error),
        progress => report(progress),
    });
    if has_failed.load(Ordering::Relaxed) {
        return Ok(false);
    }

    let files = game_files::list(source, |_| Ok(true))?;
    let encoding = source.context().options().encoding;
    let mut writer = TreeWriter { source, root, force, record: GameRecord::default() };
    writer.record.format = FORMAT;
    writer.record.encoding = encoding;
    report(Progress::Listed(files.len()));
    fs::create_dir_all(root).at(root)?;
    for file in &files {
        if let Err(error) = writer.add(file).at(&file.path) {
            fail(error);
        }
        report(Progress::Finished);
    }

    // Git would otherwise change the line ends of text files on Windows.
    if filesystem::metadata(&root.join(GIT_ATTRIBUTES))?.is_none() {
        write_into(root, Path::new(GIT_ATTRIBUTES), &b"* -text\n".to_vec().into(), false)?;
    }
    write_into(root, &GameRecord::path(), &json::render(&writer.record).into(), true)?;
    Ok(!has_failed.into_inner())
}

fn is_about_stored_data(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Damaged | ErrorKind::Unsupported | ErrorKind::TooLarge)
}

struct TreeWriter<'a> {
    source: &'a Source,
    root: &'a Path,
    force: bool,
    record: GameRecord,
}

impl TreeWriter<'_> {
    fn add(&mut self, GameFile { path, is_folder, is_empty, .. }: &GameFile) -> Result<()> {
        if path.file_name().is_some_and(is_ignored) {
            self.record.hidden.insert(record_key(path));
        }
        if *is_folder {
            if *is_empty {
                self.record.empty_folders.insert(record_key(path));
            }
            make_folders(self.root, path)?;
            return Ok(());
        }
        // A container that is too damaged to open is copied like any other file.
        if let Some(Location::Inside(container, _)) = self.source.locate(path).ok_unless_system()? {
            return self.add_container(&container);
        }
        let file = self.source.volume().location_of(path).open()?;
        write_into(self.root, path, &file.blob(), self.force)?;
        if file.is_executable() {
            filesystem::make_executable(&self.root.join(path))?;
        }
        Ok(())
    }

    fn add_container(&mut self, container: &Container) -> Result<()> {
        let context = container.context();
        let version = container.version()?;
        let folder =
            ContainerFolder { folder: context.path().into(), path: context.label().into() };
        let visible = self.visible_files(context.path())?;
        if context.path() == Path::new("") {
            self.record.file = Some(record_key(context.label()));
        } else if visible.is_empty() {
            self.record.empty_folders.insert(record_key(context.path()));
        }

        let whole = version.file.blob();
        let mut files = ExtractedFiles::default();
        let sha256 = whole.sha256()?;
        files.visible = visible.clone();
        if let Some(rebuilder) = version.format.rebuilder()
            && let Some(layout) = rebuilder.describe(whole.clone(), &mut files, context)?
        {
            let origin =
                ContainerContent::Layout { kind: version.format_info().name.into(), layout };
            if self.write_and_prove(&folder, &sha256, origin, files)? {
                return Ok(());
            }
            log::info!(
                "{}: its parts do not give it back, so it is stored whole",
                escaped(&folder.path)
            );
        }
        let mut files = ExtractedFiles { visible, stored: BTreeMap::new() };
        let origin = ContainerContent::Stored { stored: files.store(whole)? };
        ensure!(
            self.write_and_prove(&folder, &sha256, origin, files)?,
            invalid,
            "its folder holds files that are not in the game; move them away, or extract to a new \
             folder"
        );
        Ok(())
    }

    /// Returns those of a container's files that have been extracted, as they are on disk.
    fn visible_files(&self, container: &Path) -> Result<BTreeMap<String, Blob>> {
        let mut files = BTreeMap::new();
        for file in list(self.source, &[container.to_owned()]) {
            let Some(file) = file.ok_unless_system()? else { continue };
            let on_disk = self.root.join(&file.path);
            if filesystem::metadata(&on_disk)?.is_some() {
                let inner = file.path.strip_prefix(container).unwrap_or(&file.path);
                files.insert(record_key(inner), store::unopened_blob_of(&on_disk)?);
            }
        }
        Ok(files)
    }

    /// Writes a container's hidden files. Returns whether the tree on disk then gives its digest.
    fn write_and_prove(
        &self,
        folder: &ContainerFolder,
        sha256: &str,
        origin: ContainerContent,
        files: ExtractedFiles,
    ) -> Result<bool> {
        let hidden = ContainerRecord::folder(&folder.path);
        let mut digests = BTreeMap::new();
        for (path, content) in files.visible {
            digests.insert(path, content.short_digest()?);
        }
        for (name, content) in &files.stored {
            write_into(self.root, &hidden.join(name), content, true)?;
        }
        let record =
            ContainerRecord { format: FORMAT, sha256: sha256.into(), origin, files: digests };
        write_into(self.root, &hidden.join(CONTAINER_FILE), &json::render(&record).into(), true)?;
        for entry in self.root.join(hidden).read_dir()? {
            let path = entry?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name.ends_with(".bin") && !files.stored.contains_key(&*name) {
                fs::remove_file(&path).at(&path)?;
            }
        }

        let assembled = folder.read(self.source, self.root).map_err(|error| vec![error]);
        match assembled.and_then(Assembled::finish_alone) {
            Ok(rebuilt) => Ok(rebuilt.matches == Some(true)),
            Err(errors) => match errors.into_iter().find(Error::is_system) {
                Some(error) => Err(error),
                None => Ok(false),
            },
        }
    }
}
