//! Finds what a file uses, and what uses it, across all the containers of a source.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::paths::{container_of, missing};
use crate::error::{ErrorContext, ParseResult, Result};
use crate::tree::reference::{Reference, Used, Wanted};
use crate::tree::{Container, Source};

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
    let mut others = Vec::new();
    for container in source.containers() {
        others.extend(container.ok_unless_system()?.filter(|other| !Arc::ptr_eq(other, &own)));
    }

    let (context, mut usage) = (own.context(), Usage::default());
    let is_inside = |path: &str| Path::new(path).starts_with(inner);
    for Reference { user, used } in own.version()?.view.references(Wanted::All).at(path)? {
        // A sprite uses what its bank uses.
        let is_user = is_inside(&user) || Path::new(inner).starts_with(&user);
        match &used {
            Used::Here(used) if is_user && !is_inside(used) => {
                usage.uses.insert(context.path_of(used));
            }
            Used::Here(used) if !is_user && is_inside(used) => {
                usage.used_by.insert(context.path_of(&user));
            }
            Used::Absent { label, .. } if is_user => {
                let mut found = Vec::new();
                for other in &others {
                    found.extend(
                        find_in(other, &own, &used)?.map(|it| other.context().path_of(&it)),
                    );
                }
                if found.is_empty() {
                    usage.missing.insert(label.clone());
                }
                usage.uses.extend(found);
            }
            _ => {}
        }
    }
    for other in &others {
        let references = other.version()?.view.references(Wanted::Outward);
        for Reference { user, used } in references.at(other.context().label())? {
            if find_in(&own, other, &used)?.is_some_and(|path| is_inside(&path)) {
                usage.used_by.insert(other.context().path_of(&user));
            }
        }
    }
    Ok(usage)
}

/// Returns the path in `container` of something that `user` lacks, if it has that.
fn find_in(container: &Container, user: &Container, used: &Used) -> Result<Option<String>> {
    let Used::Absent { nodes, name_prefix, .. } = used else { return Ok(None) };
    let name = container.context().file_name().to_string_lossy().to_lowercase();
    let version = container.version()?;
    if !name.starts_with(name_prefix) || version.format_name() != user.version()?.format_name() {
        return Ok(None);
    }
    for &node in nodes {
        if let Some(path) = version.view.path_of_referenced(node)? {
            return Ok(Some(path));
        }
    }
    Ok(None)
}
