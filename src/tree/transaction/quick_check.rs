//! Checks a save that is to be committed later, with as little of its conversion as will do.

use crate::error::Result;
use crate::tree::container::{Container, Version};
use crate::tree::edit::{PlanRequest, Save};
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
    let request = PlanRequest::Check { save, original: original.as_ref() };
    let plan = version.view.editor()?.plan(request)?;
    if let Some((_, error)) = plan.errors.into_iter().next() {
        return Err(error);
    }
    for (_, note) in &plan.warnings {
        if let Some(refusal) = container.context().options().refusal_of(note) {
            return Err(refusal);
        }
    }
    Ok(())
}
