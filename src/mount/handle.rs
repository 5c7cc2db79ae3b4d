//! Defines an open file.

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use super::names::{Ino, Node};
use crate::blob::Blob;

pub struct Handle {
    pub ino: Ino,
    /// The process that opened it.
    pub pid: u32,
    /// The name that it was opened under, if that took saves, and the container as it was then.
    pub base: Option<(Arc<Path>, Blob)>,
    /// What it reads. That is the version that it opened, until its first write makes a draft.
    pub content: Mutex<Node>,
    pub unsaved: Mutex<Unsaved>,
}

/// Says what has been done through a handle since its last successful close.
#[derive(Clone, Copy, PartialEq)]
pub enum Unsaved {
    Nothing,
    /// Only a mapping has been written back. That can come after the last close, so it is saved
    /// when the handle is released.
    MappedWrites,
    /// It has been written to. If no close follows, the file is kept and not saved.
    Writes,
    /// Its last close failed, and the next one tries again.
    Refused,
}
