//! Defines the values that pass between a view and a commit.

use std::collections::HashMap;

use super::base::Base;
use super::node::{NodeId, NodeRef};
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::media::Warnings;
use crate::store::NewContent;
use crate::warning::Note;

/// Says what a file that is saved under some name would become.
#[derive(Clone, Copy)]
pub struct Target {
    /// The node that it replaces or adds.
    pub node: NodeId,
    /// The node that must exist first, or come in the same commit.
    pub after: Option<NodeId>,
    /// Whether a mount treats it as a scratch file. It is then another form of a file that is shown,
    /// or one that makes sense only together with other files.
    pub is_import_only: bool,
    /// Whether saving it changes how other files read or convert, as a palette does. Such a save is
    /// never deferred, and shares its commit with no other program's.
    pub affects_others: bool,
}

impl Target {
    /// Returns the target of an ordinary save.
    pub fn new(node: impl Into<NodeId>) -> Self {
        Self { node: node.into(), after: None, is_import_only: false, affects_others: false }
    }

    pub fn import_only(node: impl Into<NodeId>) -> Self {
        Self { is_import_only: true, ..Self::new(node) }
    }
}

/// Says what a view is to plan. `original` is the container before its first edit.
#[derive(Clone, Copy)]
pub enum PlanRequest<'a> {
    /// Convert these files.
    Save {
        saves: &'a [Save],
        original: Option<&'a Blob>,
    },
    /// Do only as much of a conversion as will show whether it fails. The plan needs no content.
    #[cfg_attr(not(feature = "mount"), expect(dead_code))]
    Check {
        save: &'a Save,
        original: Option<&'a Blob>,
    },
    Remove {
        nodes: &'a [NodeRef],
        original: Option<&'a Blob>,
    },
    /// Put back what lies at or under these paths.
    Restore {
        paths: &'a [&'a str],
        original: &'a Blob,
        /// Whether a picture's hot spot and colours go back with it.
        with_belongings: bool,
    },
}

/// A file to be saved into a container.
#[derive(Clone)]
pub struct Save {
    pub target: NodeRef,
    pub content: Blob,
    pub base: Base,
}

/// Returns the error for two saved files that give one resource different contents.
pub fn disagreement(first: &str, second: &str) -> Error {
    Error::invalid(format_args!("{first} and {second} disagree, since both were edited"))
        .advise("remove one of the two files")
}

/// Describes a change that a saved file makes to another file, as a sheet does to a sprite.
#[derive(Clone, Copy)]
pub struct IndirectChange {
    /// The node of the saved file.
    pub save: NodeId,
    /// Whether the saved file is known to have been made from the version that is replaced.
    pub is_based_on_current: bool,
    /// Whether the saved file is known to come from a version that was handed out here.
    pub was_served: bool,
}

/// A change that has been converted and not yet written.
#[derive(Default)]
pub struct Plan {
    pub changed: Vec<NodeRef>,
    /// Those of the changed files that were saved as part of another.
    pub indirect: HashMap<NodeId, IndirectChange>,
    pub warnings: Vec<(NodeRef, Note)>,
    /// The files that cannot be saved. If there are any, the plan has no content.
    pub errors: Vec<(NodeRef, Error)>,
    /// The saved files whose work was not stored, and would be lost unless a copy were kept.
    pub unsaved: Vec<Save>,
    /// The whole new container, or `None` if nothing changes.
    pub content: Option<Box<dyn NewContent>>,
    /// Whether this replaces earlier edits wholesale, so that the old version must be kept.
    pub discards_edits: bool,
    /// Whether the changed files may name other files, which must then be looked for.
    pub may_add_references: bool,
    /// Whether files may go that others can name.
    pub may_remove_files: bool,
    /// What the view wants to remember once the content is in place, and not before.
    pub after_commit: Vec<Box<dyn Fn() + Send + Sync>>,
}

impl Plan {
    pub fn writing(changed: Vec<NodeRef>, content: impl NewContent + 'static) -> Self {
        Self { changed, content: Some(Box::new(content)), ..Self::default() }
    }

    /// Returns a plan that fails because of one file.
    pub fn refusing(file: NodeRef, error: Error) -> Self {
        Self { errors: vec![(file, error)], ..Self::default() }
    }

    /// Converts one file, and records its warnings or its error. `convert` returns whether the
    /// file changes anything.
    pub fn convert(&mut self, file: &NodeRef, convert: impl FnOnce(&mut Warnings) -> Result<bool>) {
        let mut warnings = Warnings::default();
        match convert(&mut warnings) {
            Ok(true) => self.changed.push(file.clone()),
            Ok(false) => {}
            Err(error) => self.errors.push((file.clone(), error)),
        }
        for note in warnings.notes {
            self.warnings.push((file.clone(), note));
        }
    }

    /// Returns whether every file was converted and at least one changes something.
    pub fn needs_content(&self) -> bool {
        self.errors.is_empty() && !self.changed.is_empty()
    }

    /// Returns whether this changes nothing and has no errors. A failed read leaves that open.
    pub fn is_idle(&self) -> Result<bool> {
        self.check_readable()?;
        Ok(self.changed.is_empty() && self.errors.is_empty())
    }

    /// Fails with the first system error, if a conversion met one.
    pub fn check_readable(&self) -> Result<()> {
        match self.errors.iter().find(|(_, error)| error.is_system()) {
            Some((_, error)) => Err(error.clone()),
            None => Ok(()),
        }
    }
}

/// Says how a file differs from the original's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ChangeKind {
    /// Both have it, with different stored data.
    Changed,
    /// The original lacks it.
    Added,
    /// Only the original has it.
    Removed,
}

/// Says how a container came to have a new version.
#[derive(Clone, Copy)]
pub enum Cause<'a> {
    /// We changed these nodes.
    Committed(&'a [NodeRef]),
    /// Another program replaced the file, and the old bytes can still be read.
    Replaced,
    /// Another program wrote over the old bytes.
    Overwritten,
}

/// Says what reads differently in a container's new version.
pub enum Stale {
    Everything,
    /// These files, and all that is under these folders.
    Paths(Vec<String>),
}
