//! `NAME`: strings that other resources refer to by number, with an index that the game searches.

use serde::{Deserialize, Serialize};

use crate::bytes::{Put, Reader};
use crate::error::Result;
use crate::media::json::{Int, List};
use crate::mohawk::mac_text::MacText;
use crate::mohawk::record::{Field, Mistake, Record, Word};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Names {
    names: List<MacText>,
    /// The index, where it is not the one that we would make.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    order: Option<List<Word>>,
}

type Fold = fn(&[u8]) -> Vec<u8>;
/// They differ in whether `_` sorts before or after the letters. The first is the usual one.
const FOLDS: [Fold; 2] = [<[u8]>::to_ascii_uppercase, <[u8]>::to_ascii_lowercase];

impl Names {
    fn sorted(&self, fold: Fold) -> List<Word> {
        let mut order: Vec<usize> = (0..self.names.len()).collect();
        order.sort_by_cached_key(|&n| fold(&self.names[n].0));
        order.into_iter().map(|n| Int(n as i64)).collect()
    }

    fn is_sorted_by(&self, fold: Fold) -> bool {
        let name = |n: &Word| self.names.get(n.0 as usize).map(|name| fold(&name.0));
        self.order.as_ref().is_some_and(|order| order.iter().map(name).is_sorted())
    }
}

impl Field for Names {
    fn read(reader: &mut Reader) -> Result<Self> {
        let count = reader.counted(Reader::u16)?.len();
        let order = List(reader.list(count, Word::read)?);
        let names = Self { names: List(reader.list(count, MacText::read)?), order: None };
        Ok(Self { order: (order != names.sorted(FOLDS[0])).then_some(order), ..names })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.put_u16(self.names.len() as u16);
        let mut offset = 0;
        for name in self.names.iter() {
            out.put_u16(offset as u16);
            offset += name.0.len() + 1;
        }
        let given = self.order.clone().filter(|order| order.len() == self.names.len());
        given.unwrap_or_else(|| self.sorted(FOLDS[0])).iter().for_each(|n| n.write(out));
        self.names.iter().for_each(|name| name.write(out));
    }
}

impl Record for Names {
    fn mistake(&self) -> Option<Mistake> {
        let last_offset: usize = self.names.iter().rev().skip(1).map(|name| name.0.len() + 1).sum();
        (last_offset > 0xffff).then(|| {
            ("names", format!("{last_offset} bytes come before the last name, expected 0 to 65535"))
        })
    }

    fn follow(&mut self, old: &Self) {
        if self.names != old.names {
            let fold = FOLDS.into_iter().find(|&fold| old.is_sorted_by(fold));
            self.order = fold.map(|fold| self.sorted(fold));
        }
    }
}
