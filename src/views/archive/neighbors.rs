//! Opens the archives that lie beside one, for previews that draw on them.

use super::resources::Resources;
use crate::error::{ParseResult, Result};
use crate::mohawk::{Archive, PartBank};

/// Opens the other archives of the folder whose lower-case names start with `prefix`.
pub fn open(own: &Resources, prefix: &str) -> Result<Vec<Resources>> {
    let context = own.context();
    let volume = context.source().volume();
    let Some(folder) = context.path().parent() else { return Ok(Vec::new()) };
    let mut neighbors = Vec::new();
    for name in volume.names(folder)? {
        let path = folder.join(&name);
        let lowercase = name.to_string_lossy().to_lowercase();
        if !lowercase.starts_with(prefix) || !lowercase.ends_with(".mhk") || path == context.path()
        {
            continue;
        }
        if !volume.examine(&path)?.is_some_and(|found| found.is_file()) {
            continue;
        }
        let file = volume.location_of(&path).open()?.blob();
        if Archive::has_signature(&file.read(0, 12)?) {
            let context = context.beside(path, name.into());
            neighbors.extend(Resources::open(file, &context).ok_unless_system()?);
        }
    }
    Ok(neighbors)
}

/// Returns whether an archive has a bank of body parts. Others use the same id for something else.
pub fn has_parts(resources: &Resources, bank: &PartBank) -> Result<bool> {
    if resources.image_count(bank.key)? < bank.least_images() {
        return Ok(false);
    }
    Ok(resources.hot_spots(bank.key)?.is_some_and(|it| it.tables[0].id == bank.hot_spots))
}
