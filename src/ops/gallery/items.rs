//! Describes the files of one container for the gallery. No pixel or sample is decoded for that,
//! unless the container has edits to find.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use crate::error::{ParseResult, Result};
use crate::media::file_info::MediaInfo;
use crate::media::picture::Area;
use crate::tree::edit::ChangeKind;
use crate::tree::game_index::GameIndex;
use crate::tree::node::{Node, NodeId, PREVIEWS};
use crate::tree::reference::{Reference, Used, Wanted};
use crate::tree::view::{ReadPurpose, View};
use crate::tree::{Container, ContainerView, Source};

/// The JSON files in these folders hold text for people.
const TEXT_FOLDERS: [&str; 3] = ["STRL", "NAME", "HELP"];
/// A movie is described by this file, and its frames are not listed.
const MOVIE_INFO: &str = "info.json";

/// What the page knows of one container. Its paths are relative to that container.
#[derive(Default, Serialize)]
pub struct Items {
    files: Vec<Item>,
    movie: Option<Value>,
    edits: BTreeMap<String, ChangeKind>,
    /// What each file or bank uses, as paths from the top of the tree.
    uses: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Default, Serialize)]
struct Item {
    path: String,
    /// A picture's width and height.
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<[usize; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seconds: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    text: Vec<String>,
    /// Where an animation lies on the screen, as its left, top, width and height.
    #[serde(skip_serializing_if = "Option::is_none")]
    area: Option<[i64; 4]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    background: Option<String>,
    /// The areas of a card that lead to other cards.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    links: Vec<([i64; 4], String)>,
}

/// Returns the edited files of a container. One whose backup is damaged has none.
pub fn edits(container: &Container) -> Result<BTreeMap<String, ChangeKind>> {
    let mut edits = BTreeMap::new();
    let view = container.version()?.view;
    if super::is_edited(container)?
        && let Some(original) = container.original_for_saves()?
        && let Some(editable) = view.editable()
    {
        for (file, change) in editable.diff(&original).ok_unless_system()?.unwrap_or_default() {
            edits.insert(file.path, change);
        }
    }
    Ok(edits)
}

/// Lists what a container holds. `game` is filled when it is first needed.
pub fn of(source: &Source, game: &OnceCell<GameIndex>, container: &Container) -> Result<Items> {
    let own = container.version()?.in_context(container.context());
    let mut items = Items { edits: edits(container)?, ..Items::default() };
    if let Some(info) = own.view.find(MOVIE_INFO)? {
        items.movie = read_json(&*own.view, info.id)?;
        return Ok(items);
    }
    add_folder(&own, NodeId::ROOT, "", &mut items.files)?;
    let game = match game.get() {
        Some(game) => game,
        None => {
            let opened = GameIndex::open(source)?;
            game.get_or_init(|| opened)
        }
    };
    add_references(game, &own, &mut items.uses)?;
    Ok(items)
}

fn read_json(view: &dyn View, file: NodeId) -> Result<Option<Value>> {
    let Some(asset) = view.read(file, ReadPurpose::Serve).ok_unless_system()? else {
        return Ok(None);
    };
    Ok(serde_json::from_slice(&asset.served().bytes()?).ok())
}

/// Adds the files under a folder, whose path is empty or ends with a slash.
fn add_folder(
    own: &ContainerView,
    folder: NodeId,
    prefix: &str,
    files: &mut Vec<Item>,
) -> Result<()> {
    for name in own.view.list(folder).ok_unless_system()?.unwrap_or_default() {
        let path = format!("{prefix}{name}");
        if own.format.info().is_derived(&path) && !path.starts_with(PREVIEWS) {
            // A sheet is only named, since its size would take every sprite's header.
            if path.ends_with(".sheet.png") {
                files.push(Item { path, ..Item::default() });
            }
            continue;
        }
        match own.view.lookup(folder, &name).ok_unless_system()?.flatten() {
            Some(Node { id, file: None }) => add_folder(own, id, &format!("{path}/"), files)?,
            Some(Node { id, file: Some(info) }) => {
                files.push(describe(&*own.view, id, info.detail, path)?)
            }
            None => {}
        }
    }
    Ok(())
}

fn describe(view: &dyn View, file: NodeId, detail: MediaInfo, path: String) -> Result<Item> {
    let numbers = |area: Area| [area.left, area.top, area.width() as i64, area.height() as i64];
    let mut item = Item::default();
    match detail {
        MediaInfo::Picture { picture_info, .. } => {
            item.size = Some([picture_info.width, picture_info.height]);
        }
        MediaInfo::Sound { format, frames } => {
            item.seconds = Some(frames as f64 / f64::from(format.rate.max(1)));
        }
        _ => {}
    }
    if path.starts_with(PREVIEWS) {
        let details = view.details(file).ok_unless_system()?.unwrap_or_default();
        item.area = details.area.map(numbers);
        item.background = details.background;
        item.links = details.links.into_iter().map(|it| (numbers(it.area), it.target)).collect();
    } else if TEXT_FOLDERS.iter().any(|folder| Path::new(&path).starts_with(folder))
        && path.ends_with(".json")
        && let Some(json) = read_json(view, file)?
    {
        add_strings(json, &mut item.text);
    }
    Ok(Item { path, ..item })
}

fn add_strings(json: Value, strings: &mut Vec<String>) {
    match json {
        Value::String(text) => strings.push(text),
        Value::Array(values) => values.into_iter().for_each(|it| add_strings(it, strings)),
        Value::Object(fields) => fields.into_values().for_each(|it| add_strings(it, strings)),
        _ => {}
    }
}

fn add_references(
    game: &GameIndex,
    own: &ContainerView,
    uses: &mut BTreeMap<String, BTreeSet<String>>,
) -> Result<()> {
    for Reference { user, used } in own.view.references(Wanted::All)? {
        let paths = match used {
            Used::Here(path) => vec![own.context.path_of(&path)],
            Used::Absent(absent) => game.paths_of(own, &absent)?,
        };
        let texts = paths.iter().map(|path| path.to_string_lossy().into_owned());
        uses.entry(user).or_default().extend(texts);
    }
    Ok(())
}
