//! A `HINT` record says which pointer is shown over each of a card's areas.
//!
//! See "Myst records" in docs/formats.md.

use serde::{Deserialize, Serialize};

use super::fields::{List, Signed, Word, check_fields, checked_json, read_if, write_some};
use crate::bytes::Reader;
use crate::error::Result;
use crate::mohawk::record::reference::{FieldReferences, Referenced};
use crate::mohawk::record::{Field, Record, fields};

/// Stored in place of a cursor, this says that a variable picks one.
const BY_VARIABLE: i16 = -1;

fields! {
    pub struct Hints {
        hints: List<Hint>,
    }
}

/// A hint has either one `cursor`, or a `variable` that picks among `cursors`. Cursor 0 is the
/// usual one.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
struct Hint {
    area: Word,
    #[serde(skip_serializing_if = "Option::is_none")]
    cursor: Option<Word>,
    #[serde(skip_serializing_if = "Option::is_none")]
    variable: Option<Word>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cursors: Option<List<Word>>,
}

checked_json!(Hint);

impl Hint {
    fn check(&self) -> Result<(), String> {
        if self.cursor.is_some_and(|cursor| cursor.get() == BY_VARIABLE as u16) {
            return Err("a cursor's id is at most 65534".into());
        }
        let is_by_variable = self.cursor.is_none();
        let what =
            if is_by_variable { "a hint with no `cursor`" } else { "a hint with a `cursor`" };
        let fields = [
            ("variable", is_by_variable, self.variable.is_some()),
            ("cursors", is_by_variable, self.cursors.is_some()),
        ];
        check_fields(what, &fields)
    }
}

impl Field for Hint {
    fn read(reader: &mut Reader) -> Result<Self> {
        let area = Word::read(reader)?;
        let cursor = Word::read(reader)?;
        let is_by_variable = cursor.get() == BY_VARIABLE as u16;
        Ok(Self {
            area,
            cursor: if is_by_variable { None } else { Some(cursor) },
            variable: read_if(is_by_variable, reader)?,
            cursors: read_if(is_by_variable, reader)?,
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.area.write(out);
        match self.cursor {
            Some(cursor) => cursor.write(out),
            None => Signed::new(BY_VARIABLE).write(out),
        }
        write_some(&self.variable, out);
        write_some(&self.cursors, out);
    }
}

impl Record for Hints {
    const HAS_REFERENCES: bool = true;
    const WAS_SHOWN_AS_BIN: bool = true;

    fn add_references(&self, references: &mut FieldReferences) {
        for (n, hint) in self.hints.iter().enumerate() {
            references.add(format_args!("hints[{n}].area"), Referenced::Area(hint.area.get()));
            if let Some(id @ 1..) = hint.cursor.map(Word::get) {
                references.add(format_args!("hints[{n}].cursor"), Referenced::Cursor(id));
            }
            for (place, id) in hint.cursors.iter().flat_map(|ids| ids.iter()).enumerate() {
                if id.get() != 0 {
                    references.add(
                        format_args!("hints[{n}].cursors[{place}]"),
                        Referenced::Cursor(id.get()),
                    );
                }
            }
        }
    }
}
