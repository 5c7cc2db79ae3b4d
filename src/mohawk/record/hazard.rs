//! Reports what a record can store but a game's engine cannot use.

use std::collections::{HashMap, HashSet};

use crate::error::{Error, Result};
use crate::media::Warnings;
use crate::warning::WarningKind;

/// Describes one thing that an engine cannot use. The message gives no position in the record, so
/// that a hazard which an edit only moves is still known as an old one.
#[derive(PartialEq, Eq, Hash)]
pub enum Hazard {
    /// The game goes on, so a save gets a warning.
    Misbehaves(String),
    /// The game would crash, so a save is refused.
    Crashes(String),
}

/// Warns of, or refuses, the hazards that a record has more often than it had before the save.
pub fn report_new(new: &[Hazard], old: &[Hazard], warnings: &mut Warnings) -> Result<()> {
    let mut allowed: HashMap<&Hazard, usize> = HashMap::new();
    for hazard in old {
        *allowed.entry(hazard).or_default() += 1;
    }
    let mut reported = HashSet::new();
    for hazard in new {
        if let Some(count @ 1..) = allowed.get_mut(hazard) {
            *count -= 1;
        } else if reported.insert(hazard) {
            match hazard {
                Hazard::Misbehaves(message) => warnings.warn(WarningKind::Compatibility, message),
                Hazard::Crashes(message) => return Err(Error::invalid(message)),
            }
        }
    }
    Ok(())
}
