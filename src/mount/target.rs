//! Finds where a save under some name goes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::Result;
use crate::tree::edit::{Save, Target};
use crate::tree::node::{NodeId, NodeRef};
use crate::tree::pending::Request;
use crate::tree::transaction::Edit;
use crate::tree::{Container, Location, Source, Version};

/// A name that takes saves.
pub struct SaveTarget {
    pub container: Arc<Container>,
    /// The version in which the name was resolved.
    pub version: Version,
    pub file: NodeRef,
    /// The node that has to be saved first, if there is one.
    pub after: Option<NodeId>,
    /// Whether a save here changes other files too, and so needs a transaction of its own.
    affects_others: bool,
}

impl SaveTarget {
    /// Returns where a save at `path` would go, if anywhere.
    pub fn find(source: &Source, path: &Path) -> Result<Option<Self>> {
        let Location::Inside(container, inner) = source.locate(path)? else { return Ok(None) };
        let version = container.version()?;
        let Some(target) = version.view.target(inner)? else { return Ok(None) };
        if target.is_import_only {
            return Ok(None);
        }
        let Target { node, after, affects_others, .. } = target;
        let file = NodeRef::new(node, inner);
        Ok(Some(Self { container, version, file, after, affects_others }))
    }

    /// Returns its path in the tree.
    pub fn path(&self) -> PathBuf {
        self.container.context().path_of(&self.file.path)
    }

    /// Returns a request of this one save.
    pub fn request(&self, save: Save) -> Request {
        let mut request = Request::default();
        self.add_to(&mut request, save);
        request
    }

    /// Adds a save under this name to a request.
    pub fn add_to(&self, request: &mut Request, save: Save) {
        request.is_alone |= self.affects_others;
        request.nodes.push(self.file.id);
        request.edits.push(Edit::put_from(self.path(), save.content, save.base));
    }
}
