//! Turns a saved sprite sheet into saves of the sprites that have changed, and of their hot spots.

use std::collections::{BTreeMap, BTreeSet};

use super::editor::ArchiveEditor;
use super::node::{Address, ArchiveNode, SheetAddress};
use super::resources::Resources;
use super::sheets::{self, Sheets};
use crate::blob::Blob;
use crate::error::{Error, ErrorContext, ParseResult, Result, ensure};
use crate::media::aseprite::{self, SheetData};
use crate::media::picture::{Area, Palette};
use crate::media::png_read::DecodedPng;
use crate::media::sprite_sheet::{Cell, MARGIN, SheetLayout};
use crate::media::{Warnings, png_crop};
use crate::mohawk::{Codec, HotSpots, SPRITE};
use crate::text::counted;
use crate::tree::base::Base;
use crate::tree::edit::{IndirectChange, Plan, Save};
use crate::tree::node::NodeRef;
use crate::warning::{Note, WarningKind};

/// One saved sheet, with the files of the same import that bear on it.
pub struct SheetSave<'a> {
    pub resources: &'a Resources,
    pub sheets: &'a Sheets,
    pub address: SheetAddress,
    pub png: &'a Save,
    pub json: Option<&'a Save>,
}

/// One sprite as a file or a sheet has it, converted.
struct Converted {
    /// The bytes to store, or `None` if they are there already.
    stored: Option<Blob>,
    checksum: Option<u32>,
    warnings: Vec<Note>,
}

impl SheetSave<'_> {
    /// Adds the sheet's changes to the commit. `own_files` are the same import's saves of single
    /// sprites. Those that the sheet overrules are taken out.
    pub fn apply(
        &self,
        editor: &mut ArchiveEditor,
        own_files: &mut BTreeMap<Address, &Save>,
        plan: &mut Plan,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let saved = DecodedPng::read(&self.png.content)?;
        let (layout, extracted) = self.layout_of(&saved, editor.original())?;
        let bank = self.address.bank;
        let clear = self.resources.palettes()?.palette_for(bank.id).with_transparency().colors[0];
        ensure!(
            saved
                .rgba
                .iter()
                .any(|&[red, green, blue, alpha]| alpha < 128 || [red, green, blue] == clear),
            invalid,
            "the sheet has lost its transparency; export it with its alpha channel"
        );
        let (areas, outside) = layout.find_sprites(&saved, clear);
        if outside > 0 {
            let pixels = counted(outside, "painted pixel");
            let problem =
                format!("the sheet has {pixels} over {MARGIN} pixels away from any sprite");
            warnings.push(
                Note::new(WarningKind::StrayPaint, problem).with_remedy("that paint was not saved"),
            );
        }
        if let Some([first, second]) = layout.find_shared_paint(&saved, clear) {
            let problem = format!(
                "paint runs across the margins of sprites {} and {}, which are {MARGIN} pixels wide",
                first + 1,
                second + 1
            );
            warnings.push(
                Note::new(WarningKind::StrayPaint, problem)
                    .with_remedy("each sprite got the part in its own margin"),
            );
        }

        let mut moved = BTreeSet::new();
        for (n, (cell, area)) in layout.cells.iter().zip(areas).enumerate() {
            let address = Address::of_image(bank, cell.index);
            if !self.resources.exists(address)? {
                continue;
            }
            let target =
                NodeRef::new(ArchiveNode::Resource(address), self.resources.path(address)?);
            let save =
                Save { target, content: png_crop::cropped(&saved, area)?, base: Base::default() };
            let mut sprite = self.convert(editor, &save).within(&save.target.path)?;
            let current = self.sheets.sprite(bank, cell.index)?.map(|it| aseprite::checksum(&it));
            if current.is_none() && is_blank(&saved, area) {
                continue;
            }
            if let Some(own_file) = own_files.get(&address) {
                let unedited = extracted.get(n).copied().or(current);
                if !self.overrules(editor, &sprite, own_file, unedited)? {
                    continue;
                }
                own_files.remove(&address);
            }
            if self.keep_in_place(editor, cell, area, &mut sprite)? {
                moved.insert(cell.index);
            }
            plan.warnings.extend(sprite.warnings.into_iter().map(|it| (save.target.clone(), it)));
            if let Some(stored) = sprite.stored {
                editor.put(address, stored)?;
                plan.indirect.insert(
                    save.target.id,
                    IndirectChange {
                        save: self.png.target.id,
                        is_based_on_current: !self.png.base.is_untouched(&self.png.content)?,
                    },
                );
                plan.changed.push(save.target);
            }
        }
        self.list_changed_tables(editor, &moved, plan)
    }

    /// Returns the layout that a saved sheet was made in. If that is the one of its JSON, the
    /// checksums of the sprites as they were extracted come with it.
    fn layout_of(
        &self,
        saved: &DecodedPng,
        original: Option<&Resources>,
    ) -> Result<(SheetLayout, Vec<u32>)> {
        let has_size =
            |layout: &&SheetLayout| (layout.width, layout.height) == (saved.width, saved.height);
        if let Some(json) = self.json {
            let SheetData { layout, checksums } =
                SheetData::parse(&json.content).within(&json.target.path)?;
            if has_size(&&layout) {
                return Ok((layout, checksums));
            }
        }
        let SheetAddress { bank, page } = self.address;
        let layouts = self.sheets.layouts(bank)?;
        let current = layouts.get(page).ok_or_else(Error::not_found)?;
        let mut unedited = Vec::new();
        if let Some(original) = original {
            unedited = sheets::lay_out(original, bank).ok_unless_system()?.unwrap_or_default();
        }
        let mut known = [current]
            .into_iter()
            .chain(self.sheets.earlier_layouts(self.address))
            .chain(unedited.get(page));
        let Some(layout) = known.find(has_size) else {
            let (width, height) = (current.width, current.height);
            let sizes =
                format_args!("the sheet is {}x{}, not {width}x{height}", saved.width, saved.height);
            return Err(
                Error::invalid(sizes).advise("open the sheet again, and do not crop or scale it")
            );
        };
        Ok((layout.clone(), Vec::new()))
    }

    fn convert(&self, editor: &ArchiveEditor, save: &Save) -> Result<Converted> {
        let mut warnings = Warnings::default();
        let stored = editor.convert(save, &mut warnings)?.map(|(_, stored)| stored);
        let address = ArchiveNode::from(save.target.id).address().ok_or_else(Error::not_found)?;
        let result = stored.clone().or(self.resources.stored(address)?).unwrap_or_default();
        let picture =
            SPRITE.decode(&result, &Palette::padded(Vec::new())).and_then(|it| it.into_picture());
        let checksum = picture.ok_unless_system()?.map(|picture| aseprite::checksum(&picture));
        warnings.notes.retain(|note| note.kind != WarningKind::SizeChanged);
        Ok(Converted { stored, checksum, warnings: warnings.notes })
    }

    /// Returns whether the sheet's version of a sprite is to be saved, and not its own file. The one
    /// that has been edited wins. It fails if both have been, in different ways.
    fn overrules(
        &self,
        editor: &ArchiveEditor,
        on_sheet: &Converted,
        own_file: &Save,
        unedited: Option<u32>,
    ) -> Result<bool> {
        // A bad file reports its own error when it is saved.
        let Some(own) = self.convert(editor, own_file).ok_unless_system()? else {
            return Ok(false);
        };
        if on_sheet.checksum == unedited {
            return Ok(false);
        }
        ensure!(
            own.checksum == unedited || own.checksum == on_sheet.checksum,
            invalid,
            "the sheet and {} disagree, since both were edited; remove one of the two files",
            own_file.target.path
        );
        Ok(true)
    }

    /// Moves a sprite's hot spot as far as it has grown to the left and the top. That is measured
    /// from the sheet's own layout, so saving the same sheet again moves nothing further. Returns
    /// whether it has set the hot spot.
    fn keep_in_place(
        &self,
        editor: &mut ArchiveEditor,
        cell: &Cell,
        area: Area,
        sprite: &mut Converted,
    ) -> Result<bool> {
        let growth = [cell.area.left - area.left, cell.area.top - area.top];
        let hot_spots = self.resources.hot_spots(self.address.bank)?;
        let (Some(hot_spots), Some(on_sheet)) = (hot_spots, cell.hot_spot) else {
            if growth != [0, 0] && sprite.stored.is_some() {
                sprite
                    .warnings
                    .push(Note::new(WarningKind::DisplacedSprite, displacement_warning(growth)));
            }
            return Ok(false);
        };
        let address = Address::of_image(self.address.bank, cell.index);
        let size = self.resources.info(address)?.and_then(|info| info.picture_info());
        let has_size_on_sheet =
            size.is_some_and(|it| (it.width, it.height) == (cell.area.width(), cell.area.height()));
        if growth == [0, 0] && has_size_on_sheet {
            return Ok(false);
        }

        for (axis, key) in hot_spots.tables.into_iter().enumerate() {
            let table = editor.latest(key)?;
            let latest = HotSpots::value_in(&table, cell.index)?;
            // A value that the same import brings was chosen for the sprite as it was extracted.
            let is_imported = latest != hot_spots.points[cell.index][axis];
            if !is_imported && sprite.stored.is_none() {
                continue;
            }
            let value = growth[axis] + if is_imported { latest } else { on_sheet[axis] };
            editor.replace(key, HotSpots::with_value(&table, cell.index, value)?)?;
        }
        Ok(true)
    }

    /// Brings the plan's list up to date for the tables in which the hot spots of `moved` were set.
    fn list_changed_tables(
        &self,
        editor: &ArchiveEditor,
        moved: &BTreeSet<usize>,
        plan: &mut Plan,
    ) -> Result<()> {
        let hot_spots = self.resources.hot_spots(self.address.bank)?;
        let Some(hot_spots) = hot_spots.filter(|_| !moved.is_empty()) else { return Ok(()) };
        for (axis, key) in hot_spots.tables.into_iter().enumerate() {
            let file =
                NodeRef::new(ArchiveNode::Resource(key.into()), self.resources.path(key.into())?);
            plan.changed.retain(|changed| changed.id != file.id);
            let table = editor.latest(key)?;
            if table.same_as(&self.resources.stored(key.into())?.unwrap_or_default())? {
                continue;
            }
            // If other values have changed too, then the table's own file has changed them.
            let mut is_from_sheet = true;
            for (index, point) in hot_spots.points.iter().enumerate() {
                let value = HotSpots::value_in(&table, index).ok_unless_system()?;
                is_from_sheet &= moved.contains(&index) || value == Some(point[axis]);
            }
            if is_from_sheet {
                plan.indirect.insert(
                    file.id,
                    IndirectChange { save: self.png.target.id, is_based_on_current: true },
                );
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

fn is_blank(saved: &DecodedPng, area: Area) -> bool {
    area.points().all(|(x, y)| saved.rgba[y as usize * saved.width + x as usize][3] < 128)
}
