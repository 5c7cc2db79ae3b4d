//! Turns saved files into a plan for an archive, converting them in the order that they need.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::colors::{self, AddedColors};
use super::editor::{ArchiveEditor, PaintedPicture};
use super::hot_spot_tables;
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::Result;
use crate::mohawk::{Palettes, holds_banks};
use crate::tree::edit::{Plan, Save};
use crate::views::archive::node::{Address, ArchiveNode, SheetAddress};
use crate::views::archive::references;
use crate::views::archive::resources::Resources;
use crate::views::archive::sheets::files::Sheets;
use crate::views::archive::sheets::save::{OwnFiles, SheetSave};

/// The saves of one commit, by the order in which they are converted.
#[derive(Default)]
struct SortedSaves<'a> {
    /// These come first, since the pictures need their palettes and their hot spots.
    others: Vec<(Option<Address>, &'a Save)>,
    sheet_pngs: Vec<(SheetAddress, &'a Save)>,
    sheet_jsons: BTreeMap<SheetAddress, &'a Save>,
    pictures: OwnFiles,
}

impl<'a> SortedSaves<'a> {
    fn new(saves: &'a [Save]) -> Self {
        let mut sorted = Self::default();
        for save in saves {
            match ArchiveNode::from(save.target.id) {
                ArchiveNode::Sheet(address) => sorted.sheet_pngs.push((address, save)),
                ArchiveNode::SheetData(address) => {
                    sorted.sheet_jsons.insert(address, save);
                }
                node => match node.address() {
                    Some(address) if holds_banks(address.key.tag) => {
                        sorted.pictures.entry(address).or_default().push(save.clone());
                    }
                    address => sorted.others.push((address, save)),
                },
            }
        }
        sorted.others.sort_by_key(|(address, _)| *address);
        // In Myst, a card comes before the smaller pictures that may take its palette.
        sorted.others.sort_by_cached_key(|(address, save)| match address {
            Some(Address { key, .. }) if &key.tag == b"WDIB" => {
                Some(Reverse(area_of_png(&save.content)))
            }
            _ => None,
        });
        sorted
    }

    /// Converts every file, and returns a plan that has no content yet.
    fn convert(
        &self,
        editor: &mut ArchiveEditor,
        sheets: &Sheets,
        added_colors: &[AddedColors],
    ) -> Result<Plan> {
        let mut plan = Plan::default();
        for (_, save) in &self.others {
            plan.convert(&save.target, |warnings| editor.apply(save, warnings));
        }
        for added in added_colors {
            added.apply(editor, &mut plan)?;
        }
        let mut pictures = self.pictures.clone();
        for &(address, png) in &self.sheet_pngs {
            let json = self.sheet_jsons.get(&address).copied();
            let sheet = SheetSave { resources: editor.resources(), sheets, address, png, json };
            if let Err(error) = sheet.apply(editor, &mut pictures, &mut plan) {
                plan.errors.push((png.target.clone(), error));
            }
        }
        for save in pictures.values().flatten() {
            plan.convert(&save.target, |warnings| editor.apply(save, warnings));
            if let ArchiveNode::Resource(address) = save.target.id.into() {
                let Save { target, content: png, base } = save.clone();
                editor.add_painted(address, PaintedPicture { png, saved_as: target.id, base });
            }
        }
        Ok(plan)
    }
}

/// Converts saved files. `earlier_palettes` are those that this archive has been shown in.
pub fn plan_saves(
    resources: &Resources,
    sheets: &Sheets,
    earlier_palettes: &[Arc<Palettes>],
    saves: &[Save],
    original: Option<&Blob>,
) -> Result<Plan> {
    let sorted = SortedSaves::new(saves);
    let mut editor = ArchiveEditor::new(resources, earlier_palettes, saves, original)?;
    let mut plan = sorted.convert(&mut editor, sheets, &[])?;
    if !resources.context().options().add_colors {
        colors::offer_entries(&editor, &mut plan)?;
    } else if plan.errors.is_empty() {
        let added_colors = AddedColors::find(&editor, &plan)?;
        if added_colors.iter().any(AddedColors::changes_anything) {
            editor = ArchiveEditor::new(resources, earlier_palettes, saves, original)?;
            plan = sorted.convert(&mut editor, sheets, &added_colors)?;
        }
        for added in &added_colors {
            added.explain_shortage(&editor, &mut plan);
        }
    }
    plan.unsaved = colors::unsaved_colormaps(&editor, &plan, saves);
    hot_spot_tables::extend_tables(&mut editor, &mut plan)?;
    hot_spot_tables::drop_needless_warnings(&editor, &mut plan)?;
    if plan.needs_content() {
        for file in &plan.changed {
            let node = ArchiveNode::from(file.id);
            let Some(Address { key, image }) = node.address() else { continue };
            plan.may_add_references |= references::names_other_resources(key.tag);
            // A bank's stored bytes may hold fewer images than before.
            let is_raw = matches!(node, ArchiveNode::StoredBytes(_));
            plan.may_remove_files |= is_raw && image.is_none() && resources.image_count(key)? > 0;
        }
        plan.content = Some(editor.finish()?);
    }
    Ok(plan)
}

/// Returns how many pixels a PNG states. For any other file the result is of no use, and does no harm.
fn area_of_png(file: &Blob) -> u64 {
    const SIZE_OFFSET: u64 = 16;
    let size = file.read(SIZE_OFFSET, 8).unwrap_or_default();
    let side = |at| u64::from(Reader::at(&size, at).u32().unwrap_or(0));
    side(0) * side(4)
}

/// Converts one saved resource or image, to see whether it can be. No bank is compressed.
pub fn check_save(
    resources: &Resources,
    earlier_palettes: &[Arc<Palettes>],
    save: &Save,
    original: Option<&Blob>,
) -> Result<Plan> {
    let editor =
        ArchiveEditor::new(resources, earlier_palettes, std::slice::from_ref(save), original)?;
    let mut plan = Plan::default();
    plan.convert(&save.target, |warnings| Ok(editor.convert(save, warnings)?.is_some()));
    // A warning is given again when the save is committed, but a refusal is final.
    if resources.context().options().strict {
        colors::offer_entries(&editor, &mut plan)?;
    }
    Ok(plan)
}
