//! Lists a game's files as they are on its disk or disc, containers and others alike.

use std::path::{Path, PathBuf};

use super::extract_record;
use crate::error::{ErrorContext, ParseResult, Result};
use crate::store::disc::Disc;
use crate::store::mounts::{self, Mount};
use crate::store::{self, FileStatus, other_formats};
use crate::tree::{Location, Source};
use crate::warning::WarningKind;

pub struct GameFile {
    /// Its path in the source. This is empty if the source is one file.
    pub path: PathBuf,
    pub is_folder: bool,
    /// Whether it is a folder that has been entered and holds nothing.
    pub is_empty: bool,
    pub len: u64,
}

/// Lists the files and folders, each folder before what it holds. Backups and other files of ours
/// are left out, and so is git's folder. Only the folders that `enters` accepts are entered.
pub fn list(
    source: &Source,
    mut enters: impl FnMut(&Path) -> Result<bool>,
) -> Result<Vec<GameFile>> {
    let mut files = Vec::<GameFile>::new();
    let mut pending = vec![PathBuf::new()];
    let mounts = mounts::list()?;
    while let Some(path) = pending.pop() {
        let Some(found) = examine(source, &path, &mounts).at(&path)? else { continue };
        if !found.is_folder() && !found.is_file() {
            source.context().journal().warn(
                &path,
                WarningKind::LeftOut,
                "left out, since it is no file or folder",
            );
            continue;
        }
        if let Some(last) = files.last_mut()
            && path.parent() == Some(&last.path)
        {
            last.is_empty = false;
        }
        let is_entered = found.is_folder() && (path == Path::new("") || enters(&path)?);
        if is_entered {
            for name in source.stored_names(&path).at(&path)?.into_iter().rev() {
                if name != ".git" && name != extract_record::FOLDER {
                    pending.push(path.join(name));
                }
            }
        }
        if !found.is_folder() || path != Path::new("") {
            let is_folder = found.is_folder();
            let len = found.len;
            files.push(GameFile { path, is_folder, is_empty: is_entered, len });
        }
    }
    Ok(files)
}

/// Examines a path. A name that ends in `.orig` belongs to the game unless it backs up a container.
fn examine(source: &Source, path: &Path, mounts: &[Mount]) -> Result<Option<FileStatus>> {
    let volume = source.volume();
    let Some(original) = store::backed_up_path(path) else {
        return volume.examine_listed(path, mounts);
    };
    let Some(found) = volume.examine_despite_name(path, mounts)? else { return Ok(None) };
    for path in [path, &original] {
        if volume.examine_despite_name(path, mounts)?.is_some_and(|it| it.is_file())
            && let Some(file) = volume.location_of(path).open().ok_unless_system()?
            && source.is_container(&file.blob())?
        {
            return Ok(None);
        }
    }
    Ok(Some(found))
}

/// Lists the paths of all the files. It opens none but backups.
pub fn paths_of_files(source: &Source) -> Result<Vec<PathBuf>> {
    let files = list(source, |_| Ok(true))?;
    Ok(files.into_iter().filter(|file| !file.is_folder).map(|file| file.path).collect())
}

/// Counts those of `paths` that are no container, which a plain extract leaves out.
pub fn count_other_files(source: &Source, paths: &[PathBuf]) -> usize {
    paths.iter().filter(|path| matches!(source.locate(path), Ok(Location::Nowhere))).count()
}

/// Returns the path on disk of a disc image in a source's folder, as stores ship a game. One that
/// opens comes before one that can only be named.
pub fn find_disc_image(source: &Source) -> Result<Option<PathBuf>> {
    /// A folder with more files than this is not a wrapper around an image.
    const MOST_FILES: usize = 2000;
    if source.volume().is_disc() {
        return Ok(None);
    }
    let mut unopened = None;
    for path in paths_of_files(source)?.iter().take(MOST_FILES) {
        let path = source.volume().root().join(path);
        if let Ok(Some(_)) = Disc::open(&path) {
            return Ok(Some(path));
        }
        let format = store::blob_of(&path).and_then(|file| other_formats::identify(&file));
        if let Ok(Some(format)) = format
            && format.is_disc_image
        {
            unopened = Some(path);
        }
    }
    Ok(unopened)
}
