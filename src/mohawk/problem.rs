//! Defines what a check of a game's records finds, and the archives that it looks in.

use std::fmt::Display;

use super::container::archive::Archive;
use super::container::key::Key;
use super::record::{self, Record};
use crate::blob::Blob;
use crate::error::{ParseResult, Result};
use crate::warning::WarningKind;

/// Something in a game's data that would stop its engine, or that would look or sound wrong.
pub struct RecordProblem {
    pub kind: WarningKind,
    /// The resource that has the problem, or `None` if the archive as a whole has it.
    pub record: Option<Key>,
    /// The field's place in the record's JSON. It is empty if the whole record is meant.
    pub field: String,
    /// What is wrong, as the rest of a sentence about the field. It gives no place in the record,
    /// so that a problem which an edit only moves is still known as an old one.
    pub message: String,
    /// The other resources whose edit or removal can bring the problem in.
    pub causes: Vec<Key>,
    /// The resource that is missing, if that is the problem.
    pub missing: Option<Key>,
}

/// Says which field of which record is being checked.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub record: Option<Key>,
    pub field: &'a str,
}

impl Place<'_> {
    pub const ARCHIVE: Self = Self { record: None, field: "" };

    pub fn whole(record: Key) -> Self {
        Self { record: Some(record), field: "" }
    }

    pub fn problem(self, message: impl Display, causes: &[Key]) -> RecordProblem {
        RecordProblem {
            kind: WarningKind::StopsGame,
            record: self.record,
            field: self.field.to_owned(),
            message: message.to_string(),
            causes: causes.to_vec(),
            missing: None,
        }
    }

    /// Returns the problem that a resource is needed here, and does not exist.
    pub fn missing(self, key: Key) -> RecordProblem {
        let verb = if self.field.is_empty() { "needs" } else { "names" };
        let problem = self.problem(format_args!("{verb} {key}, which is missing"), &[key]);
        RecordProblem { missing: Some(key), ..problem }
    }
}

/// The archives that an engine has open together. It takes a resource from the first that has it.
pub struct ArchiveSet<'a>(pub Vec<&'a Archive>);

impl ArchiveSet<'_> {
    pub fn contains(&self, key: Key) -> bool {
        self.0.iter().any(|archive| archive.resources.contains_key(&key))
    }

    pub fn stored(&self, key: Key) -> Result<Option<Blob>> {
        match self.0.iter().find(|archive| archive.resources.contains_key(&key)) {
            Some(archive) => archive.stored(key),
            None => Ok(None),
        }
    }

    /// Reads a record. Returns `None` if it is missing or damaged.
    pub fn record<R: Record>(&self, key: Key) -> Result<Option<R>> {
        let Some(stored) = self.stored(key)? else { return Ok(None) };
        Ok(record::read::<R>(&stored).ok_unless_system()?.map(|(record, _)| record))
    }
}
