//! Verifies every archive and movie of a source.

use crate::error::{ErrorContext, Result};
use crate::tree::Source;
use crate::tree::verify::Verification;

/// Decodes each container's contents, and tests the rewriter on a copy of it.
pub fn verify(source: &Source) -> impl Iterator<Item = Result<Verification>> {
    source.containers().map(|container| {
        let container = container?;
        let version = container.version().at(container.context().label())?;
        Ok(version.view.verify())
    })
}
