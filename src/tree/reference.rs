//! Defines how a view reports that one of its files uses another.

use super::node::NodeId;

/// Says that the file or folder at the path `user` needs another.
pub struct Reference {
    pub user: String,
    pub used: Used,
}

pub enum Used {
    /// It has this path in the same container.
    Here(String),
    /// The container lacks it.
    Absent {
        /// What messages call it.
        label: String,
        /// Another container of the same format may have it as any of these nodes.
        nodes: Vec<NodeId>,
        /// The name of such a container starts with this, in lower case.
        name_prefix: String,
    },
}

/// Says which of a view's references are wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    All,
    /// These are the ones that may lead into another container, which are cheaper to find.
    Outward,
}
