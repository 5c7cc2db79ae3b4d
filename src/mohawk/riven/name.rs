//! A `NAME` record lists strings that other records refer to by number. It also has an index in
//! alphabetical order, which the game searches.
//!
//! See "Riven" in docs/formats.md.

use serde::{Deserialize, Serialize};

use crate::bytes::{Put, Reader};
use crate::error::Result;
use crate::media::json::{Int, List};
use crate::mohawk::record::hazard::Hazard;
use crate::mohawk::record::text::Text;
use crate::mohawk::record::{Field, FieldError, Record, Word};

// These are the ids of a stack's lists.
pub const CARDS: u16 = 1;
pub const HOTSPOTS: u16 = 2;
pub const EXTERNAL_COMMANDS: u16 = 3;
pub const VARIABLES: u16 = 4;
pub const STACKS: u16 = 5;
pub const LISTS: [u16; 5] = [CARDS, HOTSPOTS, EXTERNAL_COMMANDS, VARIABLES, STACKS];

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Names {
    names: List<Text>,
    /// This is the stored index. It is left out if it is the one that sorting the names gives.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    order: Option<List<Word>>,
}

/// A function that gives the form in which a name is compared with others.
type CaseFold = fn(&[u8]) -> Vec<u8>;
/// An index ignores case in one of these ways. They differ in whether `_` sorts before or after
/// the letters, and ScummVM searches in the first.
const CASE_FOLDS: [CaseFold; 2] = [<[u8]>::to_ascii_lowercase, <[u8]>::to_ascii_uppercase];

impl Names {
    /// Returns the name that other records refer to by this number.
    pub fn get(&self, number: u16) -> Option<&[u8]> {
        Some(&self.names.get(usize::from(number))?.bytes)
    }

    /// Returns the names' numbers in alphabetical order.
    fn sorted(&self, fold: CaseFold) -> List<Word> {
        let mut order: Vec<usize> = (0..self.names.len()).collect();
        order.sort_by_cached_key(|&n| fold(&self.names[n].bytes));
        order.into_iter().map(|n| Int(n as i64)).collect()
    }

    /// Returns the index as it is stored.
    fn index(&self) -> List<Word> {
        match &self.order {
            Some(order) if order.len() == self.names.len() => order.clone(),
            _ => self.sorted(CASE_FOLDS[0]),
        }
    }

    fn is_sorted_by(&self, fold: CaseFold) -> bool {
        let name = |n: &Word| self.names.get(n.0 as usize).map(|name| fold(&name.bytes));
        self.index().iter().map(name).is_sorted()
    }
}

impl Field for Names {
    fn read(reader: &mut Reader) -> Result<Self> {
        let count = reader.counted(Reader::u16)?.len();
        let order = List(reader.list(count, Word::read)?);
        let mut names = Self { names: List(reader.list(count, Text::read)?), order: None };
        if order != names.sorted(CASE_FOLDS[0]) {
            names.order = Some(order);
        }
        Ok(names)
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.put_u16(self.names.len() as u16);
        let mut offset = 0;
        for name in self.names.iter() {
            out.put_u16(offset as u16);
            offset += name.bytes.len() + 1;
        }
        for n in self.index().iter() {
            n.write(out);
        }
        for name in self.names.iter() {
            name.write(out);
        }
    }
}

impl Record for Names {
    const NEEDS_OLD_VERSION: bool = true;
    const TEXT_FIELD: &str = "names";

    fn texts(&mut self) -> Vec<&mut Text> {
        self.names.0.iter_mut().collect()
    }

    fn hazards(&self) -> Vec<Hazard> {
        let remedy = "remove `order` to have it made afresh";
        let mut numbers: Vec<usize> = self.index().iter().map(|n| n.0 as usize).collect();
        numbers.sort_unstable();
        if numbers.last() >= Some(&self.names.len()) {
            let problem = "`order` has a number past the last name, which would crash the game";
            return vec![Hazard::Crashes(format!("{problem}; {remedy}"))];
        }
        if !numbers.into_iter().eq(0..self.names.len()) || !self.is_sorted_by(CASE_FOLDS[0]) {
            let problem = "`order` does not list each name once, sorted in lower case, so ScummVM \
                           will not find some names";
            return vec![Hazard::Misbehaves(format!("{problem}; {remedy}"))];
        }
        Vec::new()
    }

    fn field_error(&self) -> Option<FieldError> {
        let last_offset: usize =
            self.names.iter().rev().skip(1).map(|name| name.bytes.len() + 1).sum();
        if last_offset <= 0xffff {
            return None;
        }
        let problem = format!("{last_offset} bytes come before the last name, expected 0 to 65535");
        Some(("names", problem))
    }

    fn update_derived(&mut self, old: &Self) {
        if self.names != old.names && self.order.is_some() {
            let fold = CASE_FOLDS.into_iter().find(|&fold| old.is_sorted_by(fold));
            self.order = fold.map(|fold| self.sorted(fold));
        }
    }
}
