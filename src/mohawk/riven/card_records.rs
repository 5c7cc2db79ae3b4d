//! Reads the seven records of one card together, as the engine does when it enters the card.

use super::blst::Switches;
use super::card::Card;
use super::flst::Effects;
use super::hspt::Hotspots;
use super::mlst::Movies;
use super::plst::Pictures;
use super::slst::Ambiences;
use crate::error::Result;
use crate::mohawk::container::key::{Key, Tag};
use crate::mohawk::problem::ArchiveSet;
use crate::mohawk::record::Record;
use crate::mohawk::record::reference::{FieldReference, FieldReferences, Referenced};

/// A card has one record of each of these types, under its own id.
pub const CARD_TAGS: [Tag; 7] =
    [*b"CARD", *b"PLST", *b"HSPT", *b"BLST", *b"FLST", *b"MLST", *b"SLST"];

/// What the records of one card hold. A record that is missing or damaged adds nothing.
#[derive(Default)]
pub struct CardRecords {
    id: u16,
    card: Option<Card>,
    movies: Option<Movies>,
    /// Each list's type, with the numbers of its entries in ascending order.
    lists: Vec<(Tag, Vec<u16>)>,
    /// The channels that the card's scripts load a movie into, in ascending order.
    channels: Vec<u16>,
    /// Each reference, with the record that makes it.
    pub references: Vec<(Key, FieldReference)>,
    pub damaged: Vec<Key>,
}

impl CardRecords {
    pub fn read(stack: &ArchiveSet, id: u16) -> Result<Self> {
        let mut records = Self { id, ..Self::default() };
        records.card = records.add::<Card>(stack, b"CARD")?;
        records.add::<Pictures>(stack, b"PLST")?;
        records.add::<Hotspots>(stack, b"HSPT")?;
        records.add::<Switches>(stack, b"BLST")?;
        records.add::<Effects>(stack, b"FLST")?;
        records.movies = records.add::<Movies>(stack, b"MLST")?;
        records.add::<Ambiences>(stack, b"SLST")?;
        records.channels = records.loaded_channels();
        Ok(records)
    }

    fn add<R: Record>(&mut self, stack: &ArchiveSet, tag: &Tag) -> Result<Option<R>> {
        let key = self.key(tag);
        let Some(record) = stack.record::<R>(key)? else {
            if stack.contains(key) {
                self.damaged.push(key);
            }
            return Ok(None);
        };
        let mut references = FieldReferences::default();
        record.add_references(&mut references);
        self.references.extend(references.fields.into_iter().map(|reference| (key, reference)));
        let mut numbers = record.entry_numbers();
        numbers.sort_unstable();
        self.lists.push((*tag, numbers));
        Ok(Some(record))
    }

    fn loaded_channels(&self) -> Vec<u16> {
        let Some(movies) = &self.movies else { return Vec::new() };
        let channel_of_entry = movies.channels();
        let mut channels = Vec::new();
        for (_, reference) in &self.references {
            if let Referenced::Entry { list, number } = reference.to
                && &list == b"MLST"
            {
                channels.extend(channel_of_entry.get(&number));
            }
        }
        channels.sort_unstable();
        channels
    }

    /// Returns the key of the card's record of this type.
    pub fn key(&self, tag: &Tag) -> Key {
        Key { tag: *tag, id: self.id }
    }

    fn entries(&self, list: Tag) -> Option<&[u16]> {
        let (_, numbers) = self.lists.iter().find(|(tag, _)| *tag == list)?;
        Some(numbers)
    }

    /// Returns whether the card has this list, and the list has no entry of this number.
    pub fn lacks_entry(&self, list: Tag, number: u16) -> bool {
        self.entries(list).is_some_and(|numbers| numbers.binary_search(&number).is_err())
    }

    /// Returns whether the card has a list of movies, and loads none into this channel.
    pub fn lacks_channel(&self, channel: u16) -> bool {
        self.movies.is_some() && self.channels.binary_search(&channel).is_err()
    }

    /// Returns the lists in which the engine would look for entry 1, and not find it.
    pub fn lists_without_default(&self) -> Vec<Tag> {
        let Some(card) = &self.card else { return Vec::new() };
        let mut lists = Vec::new();
        if self.lacks_entry(*b"PLST", 1) && !card.always_chooses_picture() {
            lists.push(*b"PLST");
        }
        let is_silent = self.entries(*b"SLST").is_some_and(<[u16]>::is_empty);
        if !is_silent && self.lacks_entry(*b"SLST", 1) && !card.always_chooses_ambience() {
            lists.push(*b"SLST");
        }
        lists
    }
}
