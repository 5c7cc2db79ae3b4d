//! Keeps a bank's two tables of hot spots in step with its images.

use super::editor::ArchiveEditor;
use crate::blob::Blob;
use crate::error::{ParseResult, Result};
use crate::mohawk::{HotSpots, Key};
use crate::tree::edit::{IndirectChange, Plan};
use crate::tree::node::NodeRef;
use crate::views::archive::node::{Address, ArchiveNode};
use crate::views::archive::resources::Resources;
use crate::warning::WarningKind;

/// Returns one of a bank's tables, with a value for each of `images` images. An image that the
/// original has gets its own value back, and any other takes that of the image before it.
pub fn resized_table(
    table: &Blob,
    axis: usize,
    current: &HotSpots,
    original: Option<&HotSpots>,
    images: usize,
) -> Result<Blob> {
    let mut values = Vec::new();
    for index in 0..images {
        let original_point = original.and_then(|original| original.points.get(index));
        values.push(match original_point {
            _ if index < current.points.len() => HotSpots::value_in(table, index)?,
            Some(point) => point[axis],
            None => values.last().copied().unwrap_or(0),
        });
    }
    HotSpots::with_values(table, current.points.len(), &values)
}

/// Returns the file of a table.
pub fn table_file(resources: &Resources, table: Key) -> Result<NodeRef> {
    Ok(NodeRef::new(ArchiveNode::Resource(table.into()), resources.path(table.into())?))
}

/// Adds the hot spots of the images that a commit adds.
pub fn extend_tables(editor: &mut ArchiveEditor, plan: &mut Plan) -> Result<()> {
    let resources = editor.resources();
    for (bank, images) in editor.image_counts() {
        let Some(current) = resources.hot_spots(bank)? else { continue };
        if images <= current.points.len() {
            continue;
        }
        let original = match editor.original() {
            Some(original) => original.hot_spots(bank)?,
            None => None,
        };
        for (axis, key) in current.tables.into_iter().enumerate() {
            let table = editor.latest(key)?;
            // The same commit may bring a longer table.
            if table.len() != resources.stored(key.into())?.unwrap_or_default().len() {
                continue;
            }
            let table = resized_table(&table, axis, &current, original.as_deref(), images)?;
            editor.replace(key, table)?;
            let file = table_file(resources, key)?;
            if plan.changed.iter().all(|changed| changed.id != file.id) {
                let last = Address::of_image(bank, images - 1);
                let save = ArchiveNode::Resource(last).into();
                let change = IndirectChange { save, is_based_on_current: true, was_served: true };
                plan.indirect.insert(file.id, change);
                plan.changed.push(file);
            }
        }
    }
    Ok(())
}

/// Drops the warning that a resized sprite's hot spot may need moving, if the commit moves it.
pub fn drop_needless_warnings(editor: &ArchiveEditor, plan: &mut Plan) -> Result<()> {
    for (file, note) in std::mem::take(&mut plan.warnings) {
        let mut is_moved = false;
        if note.kind == WarningKind::SizeChanged
            && let Some(Address { key, image: Some(index) }) = ArchiveNode::from(file.id).address()
            && let Some(old) = editor.resources().hot_spots(key)?
        {
            for (table, value) in old.tables.into_iter().zip(old.points[index]) {
                let new = HotSpots::value_in(&editor.latest(table)?, index).ok_unless_system()?;
                is_moved |= new != Some(value);
            }
        }
        if !is_moved {
            plan.warnings.push((file, note));
        }
    }
    Ok(())
}
