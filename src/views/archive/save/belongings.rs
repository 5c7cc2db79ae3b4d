//! Puts back what belongs to a reverted picture: its hot spot, and the colours of its palette entries.

use std::collections::{BTreeMap, BTreeSet};

use super::hot_spot_tables::resized_table;
use crate::blob::Blob;
use crate::error::Result;
use crate::mohawk::{Bank, HotSpots, Key, Palettes, holds_banks};
use crate::text::counted;
use crate::tree::node::NodeRef;
use crate::views::archive::node::{Address, ArchiveNode};
use crate::views::archive::palette_use::EntryUsers;
use crate::views::archive::resources::Resources;
use crate::warning::{Note, WarningKind};

/// Finds the parts of tables and palettes that go back with the pictures of one revert.
pub struct Belongings<'a> {
    current: &'a Resources,
    original: &'a Resources,
    /// The pictures, banks and images that the revert names, whether or not they are edited.
    named: BTreeSet<Address>,
    /// The new bytes of each table and palette that changes.
    pub resources: BTreeMap<Key, Blob>,
    pub warnings: Vec<(NodeRef, Note)>,
}

impl<'a> Belongings<'a> {
    /// Finds them for the pictures at or under the paths. `banks` are those that go back in part,
    /// as they will be. The `restored` resources go back whole.
    pub fn find(
        current: &'a Resources,
        original: &'a Resources,
        paths: &[&str],
        banks: &BTreeMap<Key, Bank>,
        restored: &BTreeSet<Key>,
    ) -> Result<Self> {
        let mut named = named_pictures(current, paths)?;
        named.extend(named_pictures(original, paths)?);
        let resources = BTreeMap::new();
        let mut found = Self { current, original, named, resources, warnings: Vec::new() };

        let keys = BTreeSet::from_iter(found.named.iter().map(|address| address.key));
        let mut palette_ids = BTreeSet::new();
        for key in keys {
            let images = match banks.get(&key) {
                Some(bank) => bank.images.len(),
                None if restored.contains(&key) => original.image_count(key)?,
                None => current.image_count(key)?,
            };
            found.add_hot_spots(key, images)?;
            palette_ids.extend(current.palettes()?.id_for(key.id));
        }
        for id in palette_ids {
            if !current.palettes()?.sources_for(id).all(|palette| restored.contains(&palette)) {
                found.add_colors(id)?;
            }
        }
        found.resources.retain(|key, _| !restored.contains(key));
        Ok(found)
    }

    fn is_named(&self, address: Address) -> bool {
        self.named.contains(&address) || self.named.contains(&address.key.into())
    }

    /// Adds the tables of a bank that will have this many images.
    fn add_hot_spots(&mut self, bank: Key, images: usize) -> Result<()> {
        let Some(current) = self.current.hot_spots(bank)? else { return Ok(()) };
        let original = self.original.hot_spots(bank)?;
        if images == 0 {
            return Ok(());
        }
        for (axis, key) in current.tables.into_iter().enumerate() {
            let stored = self.current.stored(key.into())?.unwrap_or_default();
            let mut table = resized_table(&stored, axis, &current, original.as_deref(), images)?;
            let original_points = original.iter().flat_map(|it| &it.points).take(images);
            for (index, point) in original_points.enumerate() {
                if self.is_named(Address::of_image(bank, index))
                    && HotSpots::value_in(&table, index)? != point[axis]
                {
                    table = HotSpots::with_value(&table, index, point[axis])?;
                }
            }
            if !table.same_as(&stored)? {
                self.resources.insert(key, table);
            }
        }
        Ok(())
    }

    /// Adds the entries of one palette that only the named pictures use, or used at first.
    fn add_colors(&mut self, id: u16) -> Result<()> {
        let palettes = self.current.palettes()?;
        let now = palettes.palette_for(id);
        let before = self.original.palettes()?.palette_for(id);
        if now.shared_id != before.shared_id || now.colors == before.colors {
            return Ok(());
        }
        let is_ours = |address: Address| {
            self.is_named(address) && palettes.id_for(address.key.id) == Some(id)
        };
        let others = EntryUsers::find(self.current, id, |address| !is_ours(address))?;
        let ours_now = EntryUsers::find(self.current, id, is_ours)?;
        let ours_before = EntryUsers::find(self.original, id, is_ours)?;
        let changeable = palettes.changeable_entries(id);

        let mut entries = BTreeMap::new();
        let mut blocked = Vec::new();
        for (entry, is_changeable) in changeable.into_iter().enumerate() {
            if !is_changeable || !before.defined[entry] || now.colors[entry] == before.colors[entry]
            {
                continue;
            }
            match (others.of(entry), ours_before.of(entry)) {
                (Some(other), Some(ours)) => blocked.push((ours, other)),
                (None, ours) if ours.or(ours_now.of(entry)).is_some() => {
                    entries.insert(entry, before.colors[entry]);
                }
                _ => {}
            }
        }
        for (key, entries) in palettes.by_resource(id, &entries) {
            let stored = self.current.stored(key.into())?.unwrap_or_default();
            self.resources.insert(key, Palettes::with_colors(key, &stored, &entries)?);
        }

        let Some(&(ours, other)) = blocked.first() else { return Ok(()) };
        let problem = format!(
            "{} could not go back, because other pictures use the same palette entries, such as {}",
            counted(blocked.len(), "colour"),
            self.current.path(other)?
        );
        let note = Note::new(WarningKind::Palette, problem)
            .with_remedy("revert those pictures too, or the palette")
            .with_amount(blocked.len());
        let file = NodeRef::new(ArchiveNode::Resource(ours), self.original.path(ours)?);
        self.warnings.push((file, note));
        Ok(())
    }
}

/// Returns the pictures, banks and images that one version of an archive has at these paths.
fn named_pictures(resources: &Resources, paths: &[&str]) -> Result<BTreeSet<Address>> {
    let mut named = BTreeSet::new();
    for &path in paths {
        if let Some(tag) = resources.folders().tag(path) {
            named.extend(resources.archive().keys_of(tag).map(Address::from));
        } else if let Some(address) = resources.folders().parse(path)
            && resources.exists(address)?
            && resources.path(address)? == path
        {
            named.insert(address);
        }
    }
    named.retain(|address| holds_banks(address.key.tag));
    Ok(named)
}
