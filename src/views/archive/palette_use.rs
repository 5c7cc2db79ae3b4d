//! Finds the pictures that depend on each entry of a shared palette.
//!
//! See "New colours" in docs/converting.md.

use std::collections::BTreeSet;

use super::node::Address;
use super::resources::Resources;
use crate::error::Result;
use crate::media::picture::EntrySet;
use crate::mohawk::{Key, Palettes, Storyboard, holds_banks};

/// Returns the pictures and banks that the game may show with the palette of this id. They are taken
/// from the archive, and from the `new` resources.
pub fn pictures_shown_with(
    resources: &Resources,
    palettes: &Palettes,
    palette_id: u16,
    new: impl Iterator<Item = Key>,
) -> Result<BTreeSet<Key>> {
    let mut pictures = BTreeSet::new();
    for key in resources.keys().chain(new) {
        if holds_banks(key.tag) && palettes.may_show(palette_id, key.id) {
            pictures.insert(key);
        }
        if key.tag == Storyboard::TAG && palettes.id_for(key.id) == Some(palette_id) {
            pictures.extend(resources.bank_of_script(key)?);
        }
    }
    Ok(pictures)
}

/// Has one of the pictures that use each entry of a palette.
pub struct EntryUsers([Option<Address>; 256]);

impl EntryUsers {
    pub fn none() -> Self {
        Self([None; 256])
    }

    /// Goes through those of the stored pictures in a palette for which `is_counted` holds.
    pub fn find(
        resources: &Resources,
        palette_id: u16,
        is_counted: impl Fn(Address) -> bool,
    ) -> Result<Self> {
        let mut users = Self::none();
        let palettes = resources.palettes()?;
        for key in pictures_shown_with(resources, palettes, palette_id, std::iter::empty())? {
            for (image, entries) in resources.used_entries(key)?.iter() {
                let address = Address { key, image: *image };
                if is_counted(address) {
                    users.add(address, entries);
                }
            }
        }
        Ok(users)
    }

    pub fn add(&mut self, picture: Address, entries: &EntrySet) {
        for (user, &is_used) in self.0.iter_mut().zip(entries) {
            if is_used {
                user.get_or_insert(picture);
            }
        }
    }

    pub fn of(&self, entry: usize) -> Option<Address> {
        self.0[entry]
    }

    /// Returns those of the `entries` that have no user.
    pub fn unused_among(&self, entries: &EntrySet) -> EntrySet {
        std::array::from_fn(|entry| entries[entry] && self.0[entry].is_none())
    }
}

/// Returns the entries of a palette resource that `--add-colors` would give to any picture.
pub fn free_entries(resources: &Resources, palette: Key) -> Result<EntrySet> {
    let changeable = resources.palettes()?.changeable_entries(palette.id);
    if !changeable.contains(&true) {
        return Ok(changeable);
    }
    Ok(EntryUsers::find(resources, palette.id, |_| true)?.unused_among(&changeable))
}
