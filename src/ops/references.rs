//! Finds what a file uses, and what uses it, across all the containers of a source.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::error::{ErrorContext, Result};
use crate::tree::Source;
use crate::tree::game_index::GameIndex;
use crate::tree::paths::{container_of, missing};
use crate::tree::reference::{Reference, Used, Wanted};

#[derive(Default)]
pub struct Usage {
    pub used_by: BTreeSet<PathBuf>,
    pub uses: BTreeSet<PathBuf>,
    /// What it names, and no container of the source has.
    pub missing: BTreeSet<String>,
}

/// Finds the references into and out of what lies at or under a path. A container that is too
/// damaged to open is passed over.
pub fn usage_of(source: &Source, path: &Path) -> Result<Usage> {
    let (own, inner) = container_of(source, path)?;
    if !source.exists(path).at(path)? {
        return Err(missing(source, path));
    }
    let own = own.version()?.in_context(own.context());
    let game = GameIndex::open(source)?;

    let mut usage = Usage::default();
    let is_inside = |path: &str| Path::new(path).starts_with(inner);
    for Reference { user, used } in own.view.references(Wanted::All).at(path)? {
        // A sprite uses what its bank uses.
        let is_user = is_inside(&user) || Path::new(inner).starts_with(&user);
        match used {
            Used::Here(used) if is_user && !is_inside(&used) => {
                usage.uses.insert(own.context.path_of(&used));
            }
            Used::Here(used) if !is_user && is_inside(&used) => {
                usage.used_by.insert(own.context.path_of(&user));
            }
            Used::Absent(absent) if is_user => {
                let found = game.paths_of(&own, &absent)?;
                if found.is_empty() {
                    usage.missing.insert(absent.label);
                }
                usage.uses.extend(found);
            }
            _ => {}
        }
    }
    for other in &game.containers {
        if other.context.path() == own.context.path() {
            continue;
        }
        let references = other.view.references(Wanted::Outward).at(other.context.label())?;
        for Reference { user, used } in references {
            if let Used::Absent(absent) = used
                && own.find_absent(other, &absent)?.is_some_and(|found| found.starts_with(path))
            {
                usage.used_by.insert(other.context.path_of(&user));
            }
        }
    }
    Ok(usage)
}
