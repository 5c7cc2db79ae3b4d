//! Writes and removes the files that record a game's mods. `ops/mods` knows what they say.

use std::fs::{self, File};
use std::path::Path;

use super::filesystem::{folder_of, if_exists, if_supported, sync_folder};
use super::state::StateDir;
use super::system;
use super::temp_file::{self, TempFile};
use crate::error::{ErrorContext, Result};

/// Waits for this user's other commands that change a source's mods. The lock ends with the file.
pub fn lock(state_dir: &StateDir) -> Result<File> {
    let path = state_dir.prepare("mods.lock")?;
    let file = File::options().create(true).truncate(false).write(true).open(&path).at(&path)?;
    if_supported(system::lock(&file)).at(&path)?;
    Ok(file)
}

/// Replaces a record durably.
pub fn write(path: &Path, text: &[u8]) -> Result<()> {
    let folder = folder_of(path);
    fs::create_dir_all(folder).at(folder)?;
    system::hide(folder);
    let file = TempFile::beside(path)?;
    file.write(|out| Ok(out.write_all(text)?)).at(path)?;
    file.handle().sync_all().at(path)?;
    file.install()?;
    sync_folder(folder)?;
    Ok(())
}

pub fn remove(path: &Path) -> Result<()> {
    if_exists(fs::remove_file(path)).at(path)?;
    Ok(())
}

/// Removes a folder of records once it holds none.
pub fn remove_folder_if_empty(folder: &Path) {
    temp_file::sweep(folder);
    // This fails for a folder that is not empty, which is to stay.
    let _ = fs::remove_dir(folder);
}
