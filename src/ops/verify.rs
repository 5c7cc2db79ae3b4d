//! Verifies every archive and movie of a source.

use crate::error::{ErrorContext, Result};
use crate::tree::Source;
use crate::tree::verify::{Trial, Verdict};

/// Decodes each container's contents, and tests the rewriter on a copy of it.
pub fn verify(source: &Source) -> impl Iterator<Item = Result<(Vec<Verdict>, Vec<Trial>)>> {
    source.containers().map(|container| {
        let container = container?;
        let view = container.version().at(container.context().label())?.view;
        match view.editable() {
            Some(editable) => Ok((view.verify(), editable.try_rewrites())),
            None => Ok((view.verify(), Vec::new())),
        }
    })
}
