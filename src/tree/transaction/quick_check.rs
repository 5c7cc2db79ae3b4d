//! Checks a save that is to be committed later, with as little of its conversion as will do.

use crate::error::Result;
use crate::media::Warnings;
use crate::tree::container::{Container, Version};
use crate::tree::edit::Save;
use crate::tree::source::Source;

/// Fails if a transaction with this save is sure to fail. No bank is compressed, and no frame coded.
pub fn quick_check(
    source: &Source,
    container: &Container,
    version: &Version,
    save: &Save,
) -> Result<()> {
    source.check_can_commit(container.context().path())?;
    let original = container.original_for_saves()?;
    let mut warnings = Warnings::default();
    version.view.editor()?.check_save(save, original.as_ref(), &mut warnings)?;
    let options = container.context().options();
    warnings.notes.iter().find_map(|note| options.refusal_of(note)).map_or(Ok(()), Err)
}
