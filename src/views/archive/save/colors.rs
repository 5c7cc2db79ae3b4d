//! Gives saved pictures the entries of their shared palettes that no other picture uses.
//!
//! The files are first converted with the palettes as they are. That shows which pictures lack
//! colours, and which entries all the others use. They are then converted again with the new palettes.
//!
//! See "New colours" in docs/converting.md.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::editor::{ArchiveEditor, PaintedPicture};
use crate::blob::Blob;
use crate::error::{ParseResult, Result};
use crate::media::added_colors::{WantedColors, has_saved_colors};
use crate::media::picture::{EntrySet, Palette, Picture, Rgb};
use crate::media::png_read::DecodedPng;
use crate::mohawk::{Codec, Key, Palettes, SPRITE};
use crate::tree::base::BaseVersion;
use crate::tree::edit::{IndirectChange, Plan, Save};
use crate::tree::node::NodeRef;
use crate::views::archive::node::{Address, ArchiveNode};
use crate::views::archive::palette_use::{EntryUsers, pictures_shown_with};
use crate::warning::WarningKind;

/// The changes that `--add-colors` makes to one palette.
pub struct AddedColors {
    palette_id: u16,
    /// The new colour of each entry that changes.
    entries: BTreeMap<usize, Rgb>,
    /// These pictures are matched by their colours alone, whatever indices their files have.
    pictures: BTreeSet<Address>,
    /// The entries that those could take.
    open: EntrySet,
    change: IndirectChange,
}

/// Groups the pictures by the ids of their palettes, and leaves out those that have none.
fn by_palette(
    editor: &ArchiveEditor,
    pictures: impl IntoIterator<Item = Address>,
) -> BTreeMap<u16, BTreeSet<Address>> {
    let mut groups: BTreeMap<u16, BTreeSet<Address>> = BTreeMap::new();
    for address in pictures {
        if let Some(id) = editor.palettes().id_for(address.key.id) {
            groups.entry(id).or_default().insert(address);
        }
    }
    groups
}

/// Returns the pictures that have a warning of one of these kinds.
fn warned_of(plan: &Plan, kinds: &[WarningKind]) -> BTreeSet<Address> {
    let mut pictures = BTreeSet::new();
    for (file, note) in &plan.warnings {
        if kinds.contains(&note.kind) {
            pictures.extend(ArchiveNode::from(file.id).address());
        }
    }
    pictures
}

/// These warnings say that a picture's colours are not in its palette.
const LACKING_COLORS: [WarningKind; 2] =
    [WarningKind::ApproximatedColors, WarningKind::ColormapNotSaved];

/// Decodes a picture's stored bytes, if they are whole and use the shared palette.
fn decode(
    editor: &ArchiveEditor,
    address: Address,
    stored: Option<Blob>,
) -> Result<Option<Picture>> {
    let Some(stored) = stored else { return Ok(None) };
    let codec: &dyn Codec =
        if address.image.is_some() { &SPRITE } else { editor.resources().codec(address.key.tag) };
    let palette = editor.palettes().palette_for(address.key.id);
    let decoded = codec.decode(&stored, &palette).and_then(|asset| asset.into_picture());
    let Some(picture) = decoded.ok_unless_system()? else { return Ok(None) };
    let is_shared = picture.palette.as_ref().is_some_and(|it| it.shared_id.is_some());
    Ok(if is_shared { Some(Picture::clone(&picture)) } else { None })
}

/// Returns the entries that some pictures may take, as the commit leaves all the others.
fn open_entries(
    editor: &ArchiveEditor,
    palette_id: u16,
    pictures: &BTreeSet<Address>,
) -> Result<EntrySet> {
    let palettes = editor.palettes();
    let changeable = palettes.changeable_entries(palette_id);
    let mut users = EntryUsers::none();
    for key in pictures_shown_with(editor.resources(), palettes, palette_id, editor.saved_keys())? {
        for (image, entries) in editor.used_entries(key)? {
            if !pictures.contains(&Address { key, image }) {
                users.add(Address { key, image }, &entries);
            }
        }
    }
    Ok(users.unused_among(&changeable))
}

fn count(entries: &EntrySet) -> usize {
    entries.iter().filter(|&&is_included| is_included).count()
}

/// Adds `advice` to the warnings that these pictures lack colours.
fn advise(plan: &mut Plan, pictures: &BTreeSet<Address>, advice: &str) {
    for (file, note) in &mut plan.warnings {
        let address = ArchiveNode::from(file.id).address();
        if LACKING_COLORS.contains(&note.kind) && address.is_some_and(|it| pictures.contains(&it)) {
            note.advise(advice);
        }
    }
}

/// Tells each picture that lacks colours what `--add-colors` would give it.
pub fn offer_entries(editor: &ArchiveEditor, plan: &mut Plan) -> Result<()> {
    let mut lacking = BTreeSet::new();
    for address in warned_of(plan, &LACKING_COLORS) {
        if editor.uses_shared_palette(address)? {
            lacking.insert(address);
        }
    }
    for (palette_id, pictures) in by_palette(editor, lacking) {
        let advice = match count(&open_entries(editor, palette_id, &pictures)?) {
            0 => "the palette has no entry that --add-colors could give it".to_owned(),
            open => format!("with --add-colors it could have {open} of the palette's entries"),
        };
        advise(plan, &pictures, &advice);
    }
    Ok(())
}

/// Returns the saved files whose edited colormaps the plan leaves out.
pub fn unsaved_colormaps(editor: &ArchiveEditor, plan: &Plan, saves: &[Save]) -> Vec<Save> {
    let mut files = HashSet::new();
    for address in warned_of(plan, &[WarningKind::ColormapNotSaved]) {
        files.extend(editor.painted().get(&address).map(|picture| picture.saved_as));
    }
    saves.iter().filter(|save| files.contains(&save.target.id)).cloned().collect()
}

impl AddedColors {
    /// Works out the changes to each palette, from a commit that was converted without any.
    pub fn find(editor: &ArchiveEditor, plan: &Plan) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for (palette_id, painted) in by_palette(editor, editor.painted().keys().copied()) {
            all.push(Self::of_palette(editor, plan, palette_id, &painted)?);
        }
        Ok(all)
    }

    fn of_palette(
        editor: &ArchiveEditor,
        plan: &Plan,
        palette_id: u16,
        painted: &BTreeSet<Address>,
    ) -> Result<Self> {
        let resources = editor.resources();
        let palette = editor.palettes().palette_for(palette_id);
        let stored_palette = resources.palettes()?.palette_for(palette_id);
        let original = original_palette(editor, palette_id)?;
        let lacking = warned_of(plan, &LACKING_COLORS);
        let edited_colormaps = warned_of(plan, &[WarningKind::ColormapNotSaved]);

        let mut pictures = BTreeSet::new();
        let mut own = [false; 256];
        let mut colormaps = Vec::new();
        for &address in painted {
            let PaintedPicture { png, base, .. } = &editor.painted()[&address];
            let is_untouched = base.is_untouched(png)?;
            let converted = decode(editor, address, editor.latest_at(address)?)?;
            let Some(converted) = converted.filter(|_| !is_untouched) else { continue };
            if let Some(old) = decode(editor, address, resources.stored(address)?)? {
                for &entry in &old.pixels {
                    own[usize::from(entry)] = true;
                }
            }
            let saved = DecodedPng::read(png)?;
            if has_saved_colors(&converted, &saved) {
                if edited_colormaps.contains(&address) {
                    colormaps.extend(saved.indexed.map(|indexed| (address, indexed.colors)));
                }
            // A palette that the same commit brings is meant to recolour its pictures.
            } else if lacking.contains(&address) || palette.colors == stored_palette.colors {
                pictures.insert(address);
            }
        }

        let open = open_entries(editor, palette_id, &pictures)?;
        let mut wanted = WantedColors::new(&palette, &open, &own);
        for &address in &pictures {
            let saved = DecodedPng::read(&editor.painted()[&address].png)?;
            let old = decode(editor, address, resources.stored(address)?)?;
            if let Some(converted) = decode(editor, address, editor.latest_at(address)?)? {
                wanted.add(&saved, &converted, old.as_ref());
            }
        }
        let mut entries = wanted.entries(&original);
        // These colormaps were edited only in entries that their pictures do not use.
        for (address, colors) in colormaps {
            let mut is_applied = true;
            for entry in (1..256).filter(|&entry| colors[entry] != palette.colors[entry]) {
                is_applied &=
                    open[entry] && *entries.entry(entry).or_insert(colors[entry]) == colors[entry];
            }
            if is_applied {
                pictures.insert(address);
            }
        }
        // An entry that is no longer needed gets its first colour back.
        for entry in 0..256 {
            if open[entry] && own[entry] {
                entries.entry(entry).or_insert(original.colors[entry]);
            }
        }
        entries.retain(|&entry, color| palette.colors[entry] != *color);

        // An edit that changed a picture's colours and none of its indices is in the palette alone.
        let first = *pictures.first().or(painted.first()).expect("a group is never empty");
        let PaintedPicture { saved_as, base, .. } = &editor.painted()[&first];
        let is_edited = |&entry: &usize| stored_palette.colors[entry] != original.colors[entry];
        let may_replace_edit = entries.keys().any(|entry| own[*entry] && is_edited(entry))
            && !matches!(base.version, BaseVersion::Unknown)
            && editor.is_as_original(first)?;
        let undoes_other_edit = (0..256)
            .any(|entry| palette.colors[entry] != stored_palette.colors[entry] && !open[entry]);
        let change = IndirectChange {
            save: *saved_as,
            is_based_on_current: !may_replace_edit && !undoes_other_edit,
            was_served: true,
        };
        Ok(Self { palette_id, entries, pictures, open, change })
    }

    /// Returns whether the files must be converted again.
    pub fn changes_anything(&self) -> bool {
        !self.entries.is_empty() || !self.pictures.is_empty()
    }

    /// Adds the new palette to a commit whose pictures have not been converted yet.
    pub fn apply(&self, editor: &mut ArchiveEditor, plan: &mut Plan) -> Result<()> {
        editor.match_by_color(&self.pictures);
        let resources = editor.resources();
        for (key, entries) in editor.palettes().by_resource(self.palette_id, &self.entries) {
            let stored = Palettes::with_colors(key, &editor.latest(key)?, &entries)?;
            editor.replace(key, stored.clone())?;
            let file = NodeRef::new(ArchiveNode::Resource(key.into()), path_of_json(editor, key));
            plan.changed.retain(|changed| changed.id != file.id);
            if !stored.same_as(&resources.stored(key.into())?.unwrap_or_default())? {
                plan.indirect.insert(file.id, self.change);
                plan.changed.push(file);
            }
        }
        Ok(())
    }

    /// Says why the pictures that still lack colours do.
    pub fn explain_shortage(&self, editor: &ArchiveEditor, plan: &mut Plan) {
        let groups = by_palette(editor, warned_of(plan, &LACKING_COLORS));
        let Some(lacking) = groups.get(&self.palette_id) else { return };
        let advice = match count(&self.open) {
            0 => "the palette has no entry that it may change".to_owned(),
            open => format!("it may change only {open} of the palette's entries"),
        };
        advise(plan, lacking, &advice);
    }
}

fn path_of_json(editor: &ArchiveEditor, key: Key) -> String {
    format!("{}.json", editor.resources().path_stem(key.into()))
}

/// Returns a palette as it was before the first edit, or else as it is stored.
fn original_palette(editor: &ArchiveEditor, palette_id: u16) -> Result<Palette> {
    if let Some(original) = editor.original()
        && original.palettes()?.id_for(palette_id) == Some(palette_id)
    {
        return Ok(original.palettes()?.palette_for(palette_id));
    }
    Ok(editor.palettes().palette_for(palette_id))
}
