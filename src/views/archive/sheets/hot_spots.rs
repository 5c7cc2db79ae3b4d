//! Moves the hot spots of sprites that have grown on a sheet, so that they stay in place in the game.

use std::collections::BTreeMap;

use crate::error::{ParseResult, Result};
use crate::media::Warnings;
use crate::media::picture::Area;
use crate::media::sprite_sheet::Cell;
use crate::mohawk::{HotSpots, Key};
use crate::tree::edit::{IndirectChange, Plan};
use crate::tree::node::NodeRef;
use crate::views::archive::node::{Address, ArchiveNode};
use crate::views::archive::resources::Resources;
use crate::views::archive::save::editor::ArchiveEditor;
use crate::warning::WarningKind;

/// Moves the hot spots of one sheet's sprites.
pub struct HotSpotMover<'a> {
    resources: &'a Resources,
    bank: Key,
    /// The hot spot that each moved sprite had on the sheet, by the sprite's index.
    moved: BTreeMap<usize, [i64; 2]>,
}

impl<'a> HotSpotMover<'a> {
    pub fn new(resources: &'a Resources, bank: Key) -> Self {
        Self { resources, bank, moved: BTreeMap::new() }
    }

    /// Moves a sprite's hot spot as far as `area` has grown from its cell to the left and the top.
    /// That is measured in the sheet's own layout, so saving the same sheet again moves nothing
    /// further. `is_changed` says whether the commit changes the sprite.
    pub fn keep_in_place(
        &mut self,
        editor: &mut ArchiveEditor,
        cell: &Cell,
        area: Area,
        is_changed: bool,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let growth = [cell.area.left - area.left, cell.area.top - area.top];
        let hot_spots = self.resources.hot_spots(self.bank)?;
        let hot_spots = hot_spots.filter(|all| cell.index < all.points.len());
        let Some((hot_spots, on_sheet)) = hot_spots.zip(cell.hot_spot) else {
            if growth != [0, 0] && is_changed {
                warnings.warn(WarningKind::DisplacedSprite, displacement_warning(growth));
            }
            return Ok(());
        };
        let address = Address::of_image(self.bank, cell.index);
        let size = self.resources.info(address)?.and_then(|info| info.picture_info());
        let has_size_on_sheet =
            size.is_some_and(|it| (it.width, it.height) == (cell.area.width(), cell.area.height()));
        if growth == [0, 0] && has_size_on_sheet {
            return Ok(());
        }

        for (axis, key) in hot_spots.tables.into_iter().enumerate() {
            let table = editor.latest(key)?;
            let latest = HotSpots::value_in(&table, cell.index)?;
            // A value that the same import brings was chosen for the sprite as it was extracted.
            let is_imported = latest != hot_spots.points[cell.index][axis];
            if !is_imported && !is_changed {
                continue;
            }
            let value = growth[axis] + if is_imported { latest } else { on_sheet[axis] };
            editor.replace(key, HotSpots::with_value(&table, cell.index, value)?)?;
        }
        self.moved.insert(cell.index, on_sheet);
        Ok(())
    }

    /// Brings the plan's list up to date for the tables in which hot spots were set. `change`
    /// describes the sheet.
    pub fn list_changed_tables(
        &self,
        editor: &ArchiveEditor,
        change: IndirectChange,
        plan: &mut Plan,
    ) -> Result<()> {
        if self.moved.is_empty() {
            return Ok(());
        }
        let Some(hot_spots) = self.resources.hot_spots(self.bank)? else { return Ok(()) };
        for (axis, key) in hot_spots.tables.into_iter().enumerate() {
            let path = self.resources.path(key.into())?;
            let file = NodeRef::new(ArchiveNode::Resource(key.into()), path);
            plan.changed.retain(|changed| changed.id != file.id);
            let table = editor.latest(key)?;
            if table.same_as(&self.resources.stored(key.into())?.unwrap_or_default())? {
                continue;
            }
            // If other values have changed too, then the table's own file has changed them.
            let mut is_from_sheet = true;
            let mut is_based_on_current = true;
            for (index, point) in hot_spots.points.iter().enumerate() {
                let value = HotSpots::value_in(&table, index).ok_unless_system()?;
                if value != Some(point[axis]) {
                    match self.moved.get(&index) {
                        Some(on_sheet) => is_based_on_current &= on_sheet[axis] == point[axis],
                        None => is_from_sheet = false,
                    }
                }
            }
            if is_from_sheet {
                plan.indirect.insert(file.id, IndirectChange { is_based_on_current, ..change });
            }
            plan.changed.push(file);
        }
        Ok(())
    }
}

/// Says where the game will draw a sprite that has grown to the left and the top with no hot spot.
fn displacement_warning([left, top]: [i64; 2]) -> String {
    let (growth, direction) = match (left, top) {
        (_, 0) => (format!("{left} at the left"), "right"),
        (0, _) => (format!("{top} at the top"), "down"),
        _ => (format!("{left} at the left and {top} at the top"), "right and down"),
    };
    format!(
        "it grew by {growth}, and its bank has no hot spots, so the game will draw the figure that \
         much further {direction}; move its cels back in the scripts that `relicfs refs` lists"
    )
}
