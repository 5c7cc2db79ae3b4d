//! Defines an edit, which is all that a command or a program hands to a transaction.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::blob::Blob;
use crate::tree::base::Base;

/// One change to a game: a file to save, a resource to remove, or a path to put back.
#[derive(Clone)]
pub struct Edit {
    pub(crate) path: PathBuf,
    pub(crate) action: Action,
}

#[derive(Clone)]
pub enum Action {
    Put {
        content: Blob,
        base: Base,
    },
    Remove,
    /// A picture's belongings are its hot spot, and the palette entries that only it uses.
    Restore {
        with_belongings: bool,
    },
}

impl Edit {
    /// Saves a file, which replaces or adds what has that path.
    pub fn put(path: impl AsRef<Path>, content: Vec<u8>) -> Self {
        Self::put_from(path.as_ref(), content.into(), Base::default())
    }

    /// Removes a resource, a bank, or a bank's last image.
    pub fn remove(path: impl AsRef<Path>) -> Self {
        Self { path: path.as_ref().to_owned(), action: Action::Remove }
    }

    /// Puts back what lies at or under a path, as it was before the first edit.
    pub fn restore(path: impl AsRef<Path>) -> Self {
        Self { path: path.as_ref().to_owned(), action: Action::Restore { with_belongings: true } }
    }

    /// Puts back just one file. Its hot spot and its colours stay as they are.
    #[cfg(feature = "cli")]
    pub(crate) fn restore_alone(path: PathBuf) -> Self {
        Self { path, action: Action::Restore { with_belongings: false } }
    }

    /// Saves a file whose past is known.
    pub(crate) fn put_from(path: impl Into<PathBuf>, content: Blob, base: Base) -> Self {
        Self { path: path.into(), action: Action::Put { content, base } }
    }
}

impl fmt::Debug for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.action {
            Action::Put { .. } => "Put",
            Action::Remove => "Remove",
            Action::Restore { .. } => "Restore",
        };
        f.debug_tuple(name).field(&self.path).finish()
    }
}

/// An edit whose container has been found.
#[derive(Clone)]
pub struct ResolvedEdit {
    /// Its place in the transaction's list.
    pub number: usize,
    /// Its path inside the container.
    pub path: String,
    pub action: Action,
}
