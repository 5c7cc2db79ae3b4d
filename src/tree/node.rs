//! Identifies the files and folders inside a container.

use crate::media::file_info::FileInfo;

/// The folder that `--previews` adds to each container.
pub const PREVIEWS: &str = "previews";

/// A view's own address for a file or a folder. Only that view's format can read it, and it means
/// the same in every version of the container.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId {
    pub kind: u8,
    pub numbers: [u32; 3],
}

impl NodeId {
    /// The container itself.
    pub const ROOT: Self = Self { kind: 0, numbers: [0; 3] };
}

/// A file or a folder that exists.
#[derive(Clone)]
pub struct Node {
    pub id: NodeId,
    /// This is `None` for a folder.
    pub file: Option<FileInfo>,
}

impl Node {
    pub fn folder(id: impl Into<NodeId>) -> Self {
        Self { id: id.into(), file: None }
    }

    pub fn file(id: impl Into<NodeId>, info: FileInfo) -> Self {
        Self { id: id.into(), file: Some(info) }
    }
}

/// A node's address for the view, with its path in the container for people.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeRef {
    pub id: NodeId,
    pub path: String,
}

impl NodeRef {
    pub fn new(id: impl Into<NodeId>, path: impl Into<String>) -> Self {
        Self { id: id.into(), path: path.into() }
    }

    /// Returns whether this lies at or under any of the paths.
    pub fn is_within(&self, paths: &[&str]) -> bool {
        paths.iter().any(|top| std::path::Path::new(&self.path).starts_with(top))
    }
}
