//! Describes what an archive that `build` has put together cannot show of the one that was extracted.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::blob::Blob;
use crate::media::picture::Palette;
use crate::mohawk::{Key, Palettes};

/// Holds what a save needs to know of the old content, where the archive has only a stand-in for it.
/// For an ordinary archive it is empty.
#[derive(Clone, Default)]
pub struct StandIns {
    /// The resources that are stand-ins, each with the labels of what its old content named and its
    /// archive lacked.
    pub resources: BTreeMap<Key, BTreeSet<String>>,
    /// The same labels, which are kept once a stand-in has been saved over. They include those of
    /// the problems that its old content had.
    pub old_problems: BTreeMap<Key, BTreeSet<String>>,
    /// The archive in its old layout, with zeros in the places of the stand-ins.
    pub unedited_file: Option<Blob>,
    /// The palette that each picture was extracted in, by the picture's id.
    pub palettes: BTreeMap<u16, Arc<Palette>>,
}

impl StandIns {
    pub fn contains(&self, key: Key) -> bool {
        self.resources.contains_key(&key)
    }

    /// Returns the palette that a picture was extracted in. A new picture takes that of an old one
    /// which shares its palette.
    pub fn old_palette(&self, picture: u16, palettes: &Palettes) -> Option<&Palette> {
        if let Some(own) = self.palettes.get(&picture) {
            return Some(own);
        }
        for (&other, palette) in &self.palettes {
            if palettes.sources_for(other).eq(palettes.sources_for(picture)) {
                return Some(palette);
            }
        }
        None
    }
}
