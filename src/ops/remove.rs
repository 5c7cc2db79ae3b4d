//! Takes a resource out of its container.

use std::path::Path;
use std::sync::Arc;

use super::paths::{container_of, missing};
use super::references::usage_of;
use crate::error::{Error, ErrorContext, Result};
use crate::text::escaped;
use crate::tree::Source;
use crate::tree::node::NodeRef;
use crate::warning::WarningKind;

/// A warning names at most this many of the files that still use what was removed.
const NAMED_USERS: usize = 3;

/// Removes what lies at a path, and warns if something still uses it.
pub fn remove(source: &Source, path: &Path) -> Result<()> {
    let (container, inner) = container_of(source, path)?;
    // This only serves the warning, so another archive that cannot be read must not stop the removal.
    let users = usage_of(source, path).unwrap_or_default().used_by;
    let committed = container.commit(|version| {
        let node = version.view.find(inner)?.ok_or_else(Error::not_found)?;
        version.view.editor()?.plan_removal(&[NodeRef::new(node.id, inner)]).map(Arc::new)
    });
    match committed {
        Err(error) if error.is_not_found() => return Err(missing(source, path)),
        outcome => outcome.at(path)?,
    };
    if !users.is_empty() {
        let mut named = Vec::from_iter(users.iter().take(NAMED_USERS).map(escaped)).join(", ");
        if users.len() > NAMED_USERS {
            named += &format!(" and {} more", users.len() - NAMED_USERS);
        }
        let warning = format!(
            "it is still used by {named}; edit those, or put it back with `relicfs revert`"
        );
        source.shared().journal().warn(path, WarningKind::StillUsed, warning);
    }
    Ok(())
}
