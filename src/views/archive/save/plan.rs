//! Turns saved files into a plan for an archive, converting them in the order that they need.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::editor::ArchiveEditor;
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::Result;
use crate::mohawk::{Palettes, holds_banks};
use crate::tree::edit::{Plan, Save};
use crate::views::archive::node::{Address, ArchiveNode};
use crate::views::archive::references;
use crate::views::archive::resources::Resources;
use crate::views::archive::sheets::files::Sheets;
use crate::views::archive::sheets::save::{OwnFiles, SheetSave};

/// Converts saved files. `earlier_palettes` are those that this archive has been shown in.
pub fn plan_saves(
    resources: &Resources,
    sheets: &Sheets,
    earlier_palettes: &[Arc<Palettes>],
    saves: &[Save],
    original: Option<&Blob>,
) -> Result<Plan> {
    let mut sheet_pngs = Vec::new();
    let mut sheet_jsons = BTreeMap::new();
    let mut pictures = OwnFiles::new();
    let mut others = Vec::new();
    for save in saves {
        match ArchiveNode::from(save.target.id) {
            ArchiveNode::Sheet(address) => sheet_pngs.push((address, save)),
            ArchiveNode::SheetData(address) => {
                sheet_jsons.insert(address, save);
            }
            node => match node.address() {
                Some(address) if holds_banks(address.key.tag) => {
                    pictures.entry(address).or_default().push(save.clone());
                }
                address => others.push((address, save)),
            },
        }
    }
    others.sort_by_key(|(address, _)| *address);
    // In Myst, a card comes before the smaller pictures that may take its palette.
    others.sort_by_cached_key(|(address, save)| match address {
        Some(Address { key, .. }) if &key.tag == b"WDIB" => {
            Some(Reverse(area_of_png(&save.content)))
        }
        _ => None,
    });

    // Palettes and hot spots come before the pictures that need them, and images in their order.
    let mut editor = ArchiveEditor::new(resources, earlier_palettes, saves, original)?;
    let mut plan = Plan::default();
    for (_, save) in others {
        plan.convert(&save.target, |warnings| editor.apply(save, warnings));
    }
    for (address, png) in sheet_pngs {
        let json = sheet_jsons.get(&address).copied();
        let sheet = SheetSave { resources, sheets, address, png, json };
        if let Err(error) = sheet.apply(&mut editor, &mut pictures, &mut plan) {
            plan.errors.push((png.target.clone(), error));
        }
    }
    for save in pictures.values().flatten() {
        plan.convert(&save.target, |warnings| editor.apply(save, warnings));
    }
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
    Ok(plan)
}
