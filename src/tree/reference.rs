//! Defines how a view reports that one of its files uses another.

use super::node::NodeId;
use crate::warning::Note;

/// Says that the file or folder at the path `user` needs another.
pub struct Reference {
    pub user: String,
    pub used: Used,
}

pub enum Used {
    /// It has this path in the same container.
    Here(String),
    Absent(Absent),
}

/// Describes something that the user's own container lacks.
pub struct Absent {
    /// What messages call it: its path without an extension.
    pub label: String,
    /// Another container of the same format may have it as any of these nodes.
    pub nodes: Vec<NodeId>,
    /// The name of such a container starts with this, in lower case.
    pub name_prefix: String,
    /// What an edit that newly names it is told, if no container has it.
    pub warning: Option<Note>,
}

/// Says which of a view's references are wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted<'a> {
    All,
    /// These are the ones that may lead into another container, which are cheaper to find.
    Outward,
    /// These are the ones that these files make.
    Of(&'a [NodeId]),
}
