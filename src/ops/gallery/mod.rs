//! Makes the gallery: `index.html` at the top of a tree, and the files that it loads.
//!
//! The page is the same for every game. All that comes from a game reaches it as JSON, and its script
//! puts that on the screen only as text. See "The gallery" in docs/formats.md.

mod items;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;

use crate::blob::Blob;
use crate::error::{Error, ParseResult, Result};
use crate::text::escaped;
use crate::tree::edit::ChangeKind;
use crate::tree::game_index::GameIndex;
use crate::tree::{Container, Entry, Location, Source};

pub const PAGE: &str = "index.html";
/// The folder of the files that the page loads. It has a subfolder for each container.
pub const FOLDER: &str = "index.files";
/// This file lists the containers.
const GAME_FILE: &str = "game.js";
/// This file has a mount's warnings and refusals.
pub const STATUS_FILE: &str = "status.js";
/// This file lists what one container holds.
const ITEMS_FILE: &str = "items.js";
/// This folder has the originals of one container's edited files.
const ORIGINALS: &str = "original";

const PAGE_TEXT: &str = concat!(
    include_str!("page.html"),
    "<style>\n",
    include_str!("page.css"),
    "</style>\n<script>\n",
    include_str!("page.js"),
    "</script>\n",
);

/// Something at a path of the gallery.
pub enum GalleryFile {
    Folder,
    Text(Blob),
    /// A file as it was before its container's first edit.
    Original(Entry),
}

/// Returns whether a path is the gallery's page, or lies in its folder.
pub fn contains(path: &Path) -> bool {
    path == Path::new(PAGE) || path.starts_with(FOLDER)
}

/// Returns a script that hands a value to the page. A page from `file://` cannot fetch plain JSON.
pub fn script(value: &impl Serialize) -> Result<Blob> {
    let json = serde_json::to_string(value).map_err(Error::invalid)?;
    Ok(format!("deliver({json});\n").into_bytes().into())
}

/// Makes what the gallery has at a path. Several calls may share one `game`, which starts empty.
pub fn find(
    source: &Source,
    game: &OnceCell<GameIndex>,
    path: &Path,
) -> Result<Option<GalleryFile>> {
    if path == Path::new(PAGE) {
        return Ok(Some(GalleryFile::Text(PAGE_TEXT.as_bytes().to_vec().into())));
    }
    let Ok(rest) = path.strip_prefix(FOLDER) else { return Ok(None) };
    if rest == Path::new(GAME_FILE) {
        return Ok(Some(GalleryFile::Text(game_script(source)?)));
    }
    if rest == Path::new(STATUS_FILE) {
        return Ok(Some(GalleryFile::Text(script(&())?)));
    }
    let rest = crate::store::filesystem::with_slashes(rest);
    let (container, inner) = match source.locate(&rest)? {
        Location::Folder(_) | Location::Inside(_, "") => return Ok(Some(GalleryFile::Folder)),
        Location::Inside(container, inner) => (container, inner),
        Location::Nowhere => return Ok(None),
    };
    if inner == ITEMS_FILE {
        return Ok(Some(GalleryFile::Text(script(&items::of(source, game, &container)?)?)));
    }
    let Some(inner) = Path::new(inner).strip_prefix(ORIGINALS).ok().and_then(Path::to_str) else {
        return Ok(None);
    };
    let Some(original) = container.original()? else { return Ok(None) };
    Ok(match original.file_at(inner)? {
        Some(entry) if entry.is_folder() => Some(GalleryFile::Folder),
        found => found.map(GalleryFile::Original),
    })
}

/// Lists the paths of all the gallery's files.
pub fn paths(source: &Source) -> Result<Vec<PathBuf>> {
    let folder = Path::new(FOLDER);
    let mut paths = vec![PAGE.into(), folder.join(GAME_FILE), folder.join(STATUS_FILE)];
    for container in source.containers() {
        let Some(container) = container.ok_unless_system()? else { continue };
        let context = container.context();
        paths.push(folder.join(context.path_of(ITEMS_FILE)));
        for (path, change) in items::edits(&container)? {
            if change != ChangeKind::Added {
                paths.push(folder.join(context.path_of(&format!("{ORIGINALS}/{path}"))));
            }
        }
    }
    Ok(paths)
}

/// Returns the script that lists the containers. It opens each, and decodes nothing.
fn game_script(source: &Source) -> Result<Blob> {
    let mut containers = Vec::new();
    for container in source.containers() {
        let Some(container) = container.ok_unless_system()? else { continue };
        // A name that is not UTF-8 cannot be linked to from JSON.
        let Some(path) = container.context().path().to_str() else { continue };
        let summary = container.version()?.view.summary().ok_unless_system()?.unwrap_or_default();
        containers.push(json!({
            "path": path,
            "name": escaped(container.context().label()),
            "title": summary.title,
            "cover": summary.cover,
            "counts": summary.counts,
            "edited": is_edited(&container)?,
        }));
    }
    let name = escaped(source.volume().file_name(Path::new("")));
    script(&json!({"name": name, "containers": containers}))
}

fn is_edited(container: &Container) -> Result<bool> {
    Ok(container.location().differs_from_original().ok_unless_system()?.unwrap_or(false))
}
