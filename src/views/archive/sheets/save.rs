//! Turns a saved sprite sheet into saves of the sprites that were painted on it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::base::{BaseSearch, Cuts, Evidence, SheetBase};
use super::files::{self, Sheets};
use super::hot_spots::HotSpotMover;
use super::versions::{Parent, Sighting, SpriteChecksums};
use crate::blob::Blob;
use crate::error::{ErrorContext, ParseResult, Result, ensure};
use crate::media::aseprite::{self, SheetData};
use crate::media::picture::{Area, Palette, Picture, Rgb};
use crate::media::png_read::DecodedPng;
use crate::media::sprite_sheet::MARGIN;
use crate::media::{Warnings, png_crop};
use crate::mohawk::{Codec, SPRITE};
use crate::text::counted;
use crate::tree::base::Base;
use crate::tree::edit::{IndirectChange, Plan, Save, disagreement};
use crate::tree::node::NodeRef;
use crate::views::archive::node::{Address, ArchiveNode, SheetAddress};
use crate::views::archive::resources::Resources;
use crate::views::archive::save::editor::{ArchiveEditor, PaintedPicture};
use crate::warning::{Note, WarningKind};

/// The saves of single pictures and sprites in the same commit as a sheet.
pub type OwnFiles = BTreeMap<Address, Vec<Save>>;

/// One saved sheet, with the files of the same import that bear on it.
pub struct SheetSave<'a> {
    pub resources: &'a Resources,
    pub sheets: &'a Sheets,
    pub address: SheetAddress,
    pub png: &'a Save,
    pub json: Option<&'a Save>,
}

/// A saved sheet whose base has been found.
struct Sheet {
    saved: DecodedPng,
    base: SheetBase,
    cuts: Cuts,
    /// The checksum of each cell's sprite in the game, or `None` if the game lacks it.
    current: Vec<Option<u32>>,
    /// The places of the sprites that a later save of this sheet gave other colours, and no other
    /// indices. Only `--add-colors` does that.
    recolored: BTreeSet<usize>,
    /// The places of the sprites whose paint was taken back, and has been done again.
    repainted: BTreeSet<usize>,
}

/// One sprite as a file or a sheet has it, converted.
struct Converted {
    save: Save,
    /// The bytes to store, or `None` if they are there already.
    stored: Option<Blob>,
    checksum: u32,
    warnings: Warnings,
}

impl SheetSave<'_> {
    /// Adds the sheet's changes to the commit. Those of `own_files` that it overrules are taken out.
    pub fn apply(
        &self,
        editor: &mut ArchiveEditor,
        own_files: &mut OwnFiles,
        plan: &mut Plan,
    ) -> Result<()> {
        let sheet = self.read(editor, plan)?;
        let options = self.resources.context().options();
        // A fresh copy has no later edit to undo, so it takes what a sheet brings from another game.
        let is_fresh_copy = editor.original().is_none()
            && options.backup
            && !self.png.base.is_from_unedited_container();
        let is_untouched = self.png.base.is_untouched(&self.png.content)?;

        // These go by their places in the layout.
        let mut painted = BTreeMap::new();
        let mut outdated = Vec::new();
        for place in 0..sheet.current.len() {
            let has_own_file = own_files.contains_key(&self.address_of(&sheet, place));
            let is_carried =
                is_fresh_copy && !has_own_file && matches!(sheet.base.evidence, Evidence::Json);
            if sheet.repainted.contains(&place) || (is_carried && sheet.is_outdated(place)) {
                painted.insert(place, self.convert_cell(editor, &sheet, place)?);
            } else if (is_fresh_copy || !is_untouched)
                && let Some(sprite) = self.convert_if_painted(editor, &sheet, place)?
            {
                painted.insert(place, sprite);
            } else if !has_own_file && sheet.is_outdated(place) {
                outdated.push(place);
            }
        }
        let undone = if is_untouched { Vec::new() } else { sheet.undone(&outdated) };
        for place in self.settle_outdated(&sheet, &outdated, undone, !painted.is_empty(), plan) {
            painted.insert(place, self.convert_cell(editor, &sheet, place)?);
        }

        self.remember_after_commit(&sheet, &painted, plan);
        self.store(editor, &sheet, painted, own_files, is_fresh_copy, plan)
    }

    /// Decodes the sheet, finds its base, and warns of paint that belongs to no one sprite.
    fn read(&self, editor: &ArchiveEditor, plan: &mut Plan) -> Result<Sheet> {
        let Self { resources, sheets, address, .. } = *self;
        let saved = DecodedPng::read(&self.png.content)?;
        let clear =
            resources.palettes()?.palette_for(address.bank.id).with_transparency().colors[0];
        let json = self.json.map(|json| SheetData::parse(&json.content).within(&json.target.path));
        let original = editor.original();
        let search = BaseSearch { resources, original, sheets, address, saved: &saved, clear };
        let (base, cuts) = search.find(json.transpose()?)?;

        let mut current = Vec::new();
        let mut all_checksums = Vec::new();
        let mut recolored = BTreeSet::new();
        for (place, cell) in base.layout.cells.iter().enumerate() {
            let exists = resources.exists(Address::of_image(address.bank, cell.index))?;
            let checksums = files::checksums_of(resources, address.bank, cell)?;
            current.push(exists.then_some(checksums.indices));
            all_checksums.push(checksums);
            let opened = base.candidates[0][place];
            if let Evidence::Remembered { later, .. } = &base.evidence
                && resources.context().options().add_colors
                && checksums.colors != opened.colors
                && later.iter().any(|sprites| sprites[place].colors != opened.colors)
            {
                recolored.insert(place);
            }
        }
        let repainted = search.repainted(&base, &all_checksums);
        let sheet = Sheet { saved, base, cuts, current, recolored, repainted };
        for note in sheet.check_paint(clear)? {
            plan.warnings.push((self.png.target.clone(), note));
        }
        Ok(sheet)
    }

    fn address_of(&self, sheet: &Sheet, place: usize) -> Address {
        Address::of_image(self.address.bank, sheet.base.layout.cells[place].index)
    }

    /// Converts what the sheet has in one cell, unless that is as it was when the sheet was opened.
    fn convert_if_painted(
        &self,
        editor: &ArchiveEditor,
        sheet: &Sheet,
        place: usize,
    ) -> Result<Option<Converted>> {
        let opened = || sheet.base.candidates.iter().map(|sprites| sprites[place]);
        let is_outdated = sheet.is_outdated(place);
        if opened().any(|sprite| sprite.colors == Some(sheet.cuts.colors[place])) {
            // Other entries of the same colours are paint too, but an editor may also have chosen
            // them by itself. So they never replace a later edit.
            let indices = sheet.indices_in(sheet.cuts.areas[place]);
            if is_outdated || indices.is_none_or(|found| opened().any(|it| it.indices == found)) {
                return Ok(None);
            }
        }
        let sprite = self.convert_cell(editor, sheet, place)?;
        let is_as_opened = opened().any(|opened| opened.indices == sprite.checksum);
        let changes_nothing = sprite.stored.is_none() && sprite.warnings.notes.is_empty();
        if is_as_opened && (is_outdated || changes_nothing) { Ok(None) } else { Ok(Some(sprite)) }
    }

    fn convert_cell(
        &self,
        editor: &ArchiveEditor,
        sheet: &Sheet,
        place: usize,
    ) -> Result<Converted> {
        let address = self.address_of(sheet, place);
        let path = format!("{}.png", self.resources.path_stem(address));
        let content = png_crop::cropped(&sheet.saved, sheet.cuts.areas[place])?;
        let target = NodeRef::new(ArchiveNode::Resource(address), &path);
        self.convert(editor, Save { target, content, base: Base::default() }, address).within(path)
    }

    fn convert(&self, editor: &ArchiveEditor, save: Save, address: Address) -> Result<Converted> {
        let mut warnings = Warnings::default();
        let stored = editor.convert(&save, &mut warnings)?.map(|(_, stored)| stored);
        // A sprite that grows on a sheet keeps its place, or else gets a warning of its own.
        warnings.notes.retain(|note| note.kind != WarningKind::SizeChanged);
        let result = stored.clone().or(self.resources.stored(address)?).unwrap_or_default();
        let picture =
            SPRITE.decode(&result, &Palette::padded(Vec::new())).and_then(|it| it.into_picture());
        let checksum =
            picture.ok_unless_system()?.map_or(0, |picture| aseprite::checksum(&picture));
        Ok(Converted { save, stored, checksum, warnings })
    }

    /// Decides about the `outdated` sprites, which are unpainted and have been edited since the sheet
    /// was opened. Returns those that go back to what the sheet shows.
    ///
    /// Only the `undone` ones can: the sheet's own program may have saved paint there, and then taken
    /// it away. But the sheet may as well be a second copy, which never had that paint.
    fn settle_outdated(
        &self,
        sheet: &Sheet,
        outdated: &[usize],
        undone: Vec<usize>,
        has_new_paint: bool,
        plan: &mut Plan,
    ) -> Vec<usize> {
        let is_only_copy = matches!(sheet.base.evidence, Evidence::Remembered { holders: 1, .. });
        if !undone.is_empty() && (is_only_copy || !has_new_paint) {
            plan.discards_edits |= has_new_paint || !is_only_copy;
            return undone;
        }
        // Leaving a later edit alone needs no word, unless the user may have meant to undo it.
        let left = if has_new_paint { &undone } else { outdated };
        if let Some(&first) = left.first() {
            let problem = format!(
                "it shows {} as before a later edit, starting with number {}, and that edit stays",
                counted(left.len(), "sprite"),
                sheet.base.layout.cells[first].index + 1
            );
            let note = Note::new(WarningKind::OutdatedSheet, problem)
                .with_remedy("to undo it, open the sheet again and paint, or use `relicfs revert`");
            plan.warnings.push((self.png.target.clone(), note.with_amount(left.len())));
        }
        Vec::new()
    }

    /// Has the saved sheet remembered once it is committed, since its program may save it again.
    fn remember_after_commit(
        &self,
        sheet: &Sheet,
        painted: &BTreeMap<usize, Converted>,
        plan: &mut Plan,
    ) {
        let mut sprites = Vec::new();
        for (place, &colors) in sheet.cuts.colors.iter().enumerate() {
            let opened = sheet.base.candidates[0][place].indices;
            let indices = painted.get(&place).map_or(opened, |sprite| sprite.checksum);
            sprites.push(SpriteChecksums { indices, colors: Some(colors) });
        }
        let sprites: Arc<[SpriteChecksums]> = sprites.into();
        let parent = match sheet.base.evidence {
            Evidence::Remembered { id, holders, .. } => {
                Some(Parent { id, holders, was_served: sheet.base.was_served })
            }
            _ => None,
        };
        let versions = self.sheets.versions().clone();
        let address = self.address;
        let layout = sheet.base.layout.clone();
        let remember =
            move || versions.add(address, layout.clone(), sprites.clone(), Sighting::Saved(parent));
        plan.after_commit.push(Box::new(remember));
    }

    /// Adds the painted sprites, and their hot spots, to the commit.
    fn store(
        &self,
        editor: &mut ArchiveEditor,
        sheet: &Sheet,
        painted: BTreeMap<usize, Converted>,
        own_files: &mut OwnFiles,
        is_fresh_copy: bool,
        plan: &mut Plan,
    ) -> Result<()> {
        let was_served = sheet.base.was_served;
        let is_base_known =
            matches!(sheet.base.evidence, Evidence::Remembered { .. } | Evidence::Json);
        let change =
            IndirectChange { save: self.png.target.id, is_based_on_current: false, was_served };
        let mut mover = HotSpotMover::new(self.resources, self.address.bank);
        for (place, mut sprite) in painted {
            let address = self.address_of(sheet, place);
            let file = sprite.save.target.clone();
            let overruled = own_files.remove(&address);
            for own_file in overruled.iter().flatten() {
                self.check_agreement(editor, sheet, place, &sprite, own_file)?;
            }

            let cell = &sheet.base.layout.cells[place];
            let is_changed = sprite.stored.is_some();
            mover.keep_in_place(
                editor,
                cell,
                sheet.cuts.areas[place],
                is_changed,
                &mut sprite.warnings,
            )?;
            if sheet.current[place].is_none() {
                if overruled.is_some() || is_fresh_copy {
                    // A new image must be added in its turn among the bank's others.
                    own_files.insert(address, vec![sprite.save]);
                } else {
                    let problem = "it was painted on a sheet, but its bank no longer has it";
                    let note = Note::new(WarningKind::StrayPaint, problem);
                    plan.warnings.push((file, note.with_remedy("that paint was not saved")));
                }
                continue;
            }

            let png = sprite.save.content;
            let saved_as = self.png.target.id;
            editor.add_painted(
                address,
                PaintedPicture { png, saved_as, base: self.png.base.clone() },
            );
            plan.warnings
                .extend(sprite.warnings.notes.into_iter().map(|note| (file.clone(), note)));
            if let Some(stored) = sprite.stored {
                editor.put(address, stored, &self.png.target.path)?;
                let is_based_on_current = is_base_known
                    && (!sheet.is_outdated(place) || sheet.repainted.contains(&place));
                plan.indirect.insert(file.id, IndirectChange { is_based_on_current, ..change });
                plan.changed.push(file);
            }
        }
        mover.list_changed_tables(editor, change, plan)
    }

    /// Fails if a sprite that was painted on the sheet has been edited otherwise in its own file.
    fn check_agreement(
        &self,
        editor: &ArchiveEditor,
        sheet: &Sheet,
        place: usize,
        on_sheet: &Converted,
        own_file: &Save,
    ) -> Result<()> {
        let path = &own_file.target.path;
        let own =
            self.convert(editor, own_file.clone(), self.address_of(sheet, place)).within(path)?;
        let is_as_opened = sheet.base.candidates.iter().any(|it| it[place].indices == own.checksum);
        if is_as_opened || own.checksum == on_sheet.checksum {
            return Ok(());
        }
        Err(disagreement(&self.png.target.path, path))
    }
}

impl Sheet {
    /// Returns whether the game's sprite may differ from the one that the sheet was opened with.
    fn is_outdated(&self, place: usize) -> bool {
        let mut opened = self.base.candidates.iter().map(|sprites| sprites[place].indices);
        self.recolored.contains(&place) || opened.any(|it| Some(it) != self.current[place])
    }

    /// Returns those of the `outdated` sprites whose edits may have been saved from this very sheet.
    fn undone(&self, outdated: &[usize]) -> Vec<usize> {
        let mut undone = outdated.to_vec();
        undone.retain(|&place| match (&self.base.evidence, self.current[place]) {
            (Evidence::Remembered { later, .. }, Some(current)) => {
                let has_other_indices = self.base.candidates[0][place].indices != current;
                (has_other_indices || self.recolored.contains(&place))
                    && later.iter().any(|sprites| sprites[place].indices == current)
            }
            (Evidence::GuessedOriginal, Some(_)) => true,
            _ => false,
        });
        undone
    }

    /// Returns the checksum of the indices in an area, if the sheet was saved with a palette.
    fn indices_in(&self, area: Area) -> Option<u32> {
        let indices = &self.saved.indexed.as_ref()?.indices;
        let pixels =
            area.points().map(|(x, y)| indices[y as usize * self.saved.width + x as usize]);
        Some(aseprite::checksum(&Picture::new(area.width(), area.height(), pixels.collect(), None)))
    }

    /// Fails if all of the sheet is paint, and returns the warnings about paint that goes astray.
    fn check_paint(&self, clear: Rgb) -> Result<Vec<Note>> {
        let is_clear =
            |&[red, green, blue, alpha]: &[u8; 4]| alpha < 128 || [red, green, blue] == clear;
        ensure!(
            self.saved.rgba.iter().any(is_clear),
            invalid,
            "the sheet has lost its transparency; export it with its alpha channel"
        );
        let mut notes = Vec::new();
        if self.cuts.outside > 0 {
            let pixels = counted(self.cuts.outside, "painted pixel");
            let problem =
                format!("the sheet has {pixels} over {MARGIN} pixels away from any sprite");
            notes.push(
                Note::new(WarningKind::StrayPaint, problem).with_remedy("that paint was not saved"),
            );
        }
        if let Some([first, second]) = self.base.layout.find_shared_paint(&self.saved, clear) {
            let problem = format!(
                "paint runs across the margins of sprites {} and {}, which are {MARGIN} pixels wide",
                first + 1,
                second + 1
            );
            let remedy = "each sprite got the part in its own margin";
            notes.push(Note::new(WarningKind::StrayPaint, problem).with_remedy(remedy));
        }
        Ok(notes)
    }
}
