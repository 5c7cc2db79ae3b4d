//! Reads and checks records, which are the resources that are shown as JSON.
//!
//! The names of record types reach the user, because serde puts them into its error messages. So
//! they follow the game's own terms, even where another type of this crate has the same name.
//!
//! See "Records" in docs/formats.md.

pub mod codec;
mod field;
pub mod hazard;
pub mod named;
pub mod reference;
pub mod text;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use self::field::fields;
pub use self::field::{Byte, Field, Long, Rest, Signed, Word};
use self::hazard::Hazard;
use self::reference::FieldReferences;
use self::text::Text;
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{Result, ensure};
use crate::limits;
use crate::media::json;

/// Gives a field's name, and says what is wrong with it.
pub type FieldError = (&'static str, String);

/// Marks a field that is a whole resource.
pub trait Record: Field + Serialize + DeserializeOwned {
    /// This names the list that holds the record's strings, for messages.
    const TEXT_FIELD: &str = "";

    /// This says whether an edit cannot be encoded rightly without the version before it.
    const NEEDS_OLD_VERSION: bool = false;

    /// This says whether a release showed the type as `.bin`. That path then goes on working.
    const WAS_SHOWN_AS_BIN: bool = false;

    /// This says whether the type implements [`Self::add_references`].
    const HAS_REFERENCES: bool = false;

    /// Adds what its fields refer to. `refs`, `rm` and the checks of an edit all go by this.
    fn add_references(&self, _references: &mut FieldReferences) {}

    /// Returns the numbers by which other records choose its entries, if it is a list.
    fn entry_numbers(&self) -> Vec<u16> {
        Vec::new()
    }

    /// Returns the record's strings, in their order.
    fn texts(&mut self) -> Vec<&mut Text> {
        Vec::new()
    }

    /// Lists what the record holds that the game's engine cannot use.
    fn hazards(&self) -> Vec<Hazard> {
        Vec::new()
    }

    /// Finds a field that is valid by itself, but wrong in the light of the others.
    fn field_error(&self) -> Option<FieldError> {
        None
    }

    /// Recomputes the fields that follow from others, after an edit of the record `old`.
    fn update_derived(&mut self, _old: &Self) {}
}

/// Reads a record, and also returns the padding after it. A record that would not encode back to
/// the same bytes is refused, since a save would damage it.
pub fn read<R: Record>(stored: &Blob) -> Result<(R, Blob)> {
    limits::check_bytes("the record", stored.len(), limits::RECORD_BYTES)?;
    let bytes = stored.bytes()?;
    let mut reader = Reader::new(&bytes);
    let record = R::read(&mut reader)?;
    ensure!(
        to_bytes(&record) == bytes[..reader.position()],
        unsupported,
        "JSON could not carry all of it"
    );
    Ok((record, stored.after(reader.position() as u64)))
}

/// Parses and checks the JSON file of a record that has no strings.
pub fn parse<R: Record>(saved: &Blob) -> Result<R> {
    checked(json::parse(saved)?, saved)
}

/// Passes a record on, unless its fields contradict each other.
fn checked<R: Record>(record: R, saved: &Blob) -> Result<R> {
    match record.field_error() {
        Some((field, problem)) => Err(json::field_error(saved, field, problem)),
        None => Ok(record),
    }
}

fn to_bytes(record: &impl Field) -> Vec<u8> {
    let mut out = Vec::new();
    record.write(&mut out);
    out
}
