//! Joins a view with its place in the game, so that references can be followed between containers.

use std::path::PathBuf;
use std::sync::Arc;

use super::context::ViewContext;
use super::format::Format;
use super::node::NodeId;
use super::problem::Problem;
use super::reference::Absent;
use super::view::View;
use crate::blob::Blob;
use crate::error::{ErrorContext, Result};

/// One version of a container. It need not be on the disk.
#[derive(Clone)]
pub struct ContainerView {
    pub context: ViewContext,
    pub format: &'static dyn Format,
    pub file: Blob,
    pub view: Arc<dyn View>,
}

impl ContainerView {
    pub fn open(format: &'static dyn Format, file: Blob, context: ViewContext) -> Result<Self> {
        let view = format.open(file.clone(), &context)?;
        Ok(Self { context, format, file, view })
    }

    /// Returns the node of something that `user` lacks, if this container has it.
    pub fn node_of_absent(&self, user: &Self, absent: &Absent) -> Option<NodeId> {
        let name = self.context.file_name().to_string_lossy().to_lowercase();
        if !name.starts_with(&absent.name_prefix)
            || self.format.info().name != user.format.info().name
        {
            return None;
        }
        absent.nodes.iter().copied().find(|&node| self.view.has_referenced(node))
    }

    /// Does the same, and returns its path in the tree.
    pub fn find_absent(&self, user: &Self, absent: &Absent) -> Result<Option<PathBuf>> {
        let Some(node) = self.node_of_absent(user, absent) else { return Ok(None) };
        Ok(Some(self.context.path_of(&self.view.path_of_referenced(node)?)))
    }
}

/// Lists the problems of those containers of a game whose names start with one of the prefixes.
pub fn problems_in(game: &[&ContainerView], prefixes: &[String]) -> Result<Vec<Problem>> {
    let views: Vec<&dyn View> = game.iter().map(|container| &*container.view).collect();
    let mut problems = Vec::new();
    for container in game {
        let name = container.context.file_name().to_string_lossy().to_lowercase();
        if prefixes.iter().any(|prefix| name.starts_with(prefix)) {
            problems.extend(container.view.problems(&views).at(container.context.label())?);
        }
    }
    Ok(problems)
}
