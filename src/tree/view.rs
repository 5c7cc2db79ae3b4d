//! What an archive and a movie have in common: one version of a file, seen as a folder.
//!
//! Paths here are relative to that folder, with `/` between their parts.

use std::any::Any;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use super::Shared;
use super::verify::Verdict;
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::media::shape::FileShape;
use crate::media::{Asset, Notes};
use crate::smacker::encode::Output;

/// The folder that `--previews` adds. No type of resource can have so long a name.
pub const PREVIEWS: &str = "previews";

/// A view never changes, so readers need no lock and a commit disturbs none of them.
pub trait View: Any + Send + Sync {
    /// Looks at headers, and decodes no pixel or sample.
    fn item(&self, path: &str) -> Option<Item>;

    /// The names in a folder, in order.
    fn names(&self, folder: &str) -> Vec<String>;

    fn asset(self: Arc<Self>, path: &str) -> Result<Asset>;

    /// The bytes that a mount serves.
    fn served(self: Arc<Self>, path: &str) -> Result<Blob> {
        Ok(self.asset(path)?.served())
    }

    /// Whether saving a file there replaces or adds something.
    fn accepts(&self, path: &str) -> bool;

    /// The accepted path that was probably meant by one that is not.
    fn suggestion(&self, path: &str) -> Option<String>;

    /// Converts the edits. `original` is the content before the first edit, if it was kept.
    fn plan(&self, edits: &[Edit], original: Option<&Blob>) -> Plan;

    /// Whether `import` takes a file there. That is wider than [`Self::accepts`]: it may hold
    /// several new images of one bank, or a `.bin` from before its type had a view.
    fn imports(&self, path: &str) -> bool {
        self.accepts(path)
    }

    /// The files that colour a picture in a shared palette.
    fn palettes_of(&self, _path: &str) -> Vec<String> {
        Vec::new()
    }

    /// The paths whose stored data differs from `original`'s.
    fn differences(self: Arc<Self>, original: Arc<dyn View>) -> Result<Vec<(String, Change)>>;

    /// Puts back what lies at or under `path`.
    fn plan_revert(self: Arc<Self>, original: Arc<dyn View>, path: &str) -> Result<Plan>;

    fn plan_removal(&self, path: &str) -> Result<Plan>;

    /// The view of the file that has replaced this one, and the paths that now read differently.
    fn successor(&self, file: Blob, knowledge: Knowledge) -> Result<(Arc<dyn View>, Vec<String>)>;

    fn verify(&self) -> Vec<Verdict>;
}

pub fn downcast<V: View>(view: &dyn View) -> Option<&V> {
    (view as &dyn Any).downcast_ref()
}

/// The original as the same kind of view as today's.
pub fn comparable<V: View>(original: Arc<dyn View>) -> Result<Arc<V>> {
    let mismatch =
        |_| Error::invalid("its backup is another kind of file, so it can only be reverted whole");
    (original as Arc<dyn Any + Send + Sync>).downcast().map_err(mismatch)
}

#[derive(Clone)]
pub enum Item {
    Folder,
    File(FileShape),
}

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Changed,
    Added,
    Removed,
}

/// What is known of how a file came to be replaced.
#[derive(Clone, Copy)]
pub enum Knowledge<'a> {
    /// We changed these paths.
    Committed(&'a [String]),
    /// Another program did it, and the old bytes can still be read.
    Replaced,
    /// Another program wrote over the old bytes.
    Overwritten,
}

pub struct Edit {
    pub path: String,
    pub file: Blob,
    /// The view when the file was opened. Each close of it starts from there again.
    pub base: Option<Arc<dyn View>>,
}

type Writer = Box<dyn Fn(&mut dyn Output) -> Result<()> + Send + Sync>;

/// A checked change that has not been written.
#[derive(Default)]
pub struct Plan {
    pub changed: Vec<String>,
    pub warnings: Vec<(String, String)>,
    pub errors: Vec<(String, Error)>,
    /// Writes the whole new file. `None` if nothing changes.
    pub writer: Option<Writer>,
}

impl Plan {
    /// Runs one path's conversion, and files its warnings or its error.
    pub fn attempt<T>(
        &mut self,
        path: &str,
        strict: bool,
        convert: impl FnOnce(&mut Notes) -> Result<T>,
    ) -> Option<T> {
        let mut notes = Notes::new(strict);
        let outcome = convert(&mut notes);
        self.warnings.extend(notes.warnings.into_iter().map(|warning| (path.to_owned(), warning)));
        outcome.map_err(|error| self.errors.push((path.to_owned(), error))).ok()
    }

    pub fn is_idle(&self) -> bool {
        self.changed.is_empty() && self.errors.is_empty()
    }

    pub fn copying(changed: Vec<String>, file: Blob) -> Self {
        Self { changed, writer: Some(Box::new(move |out| file.write_to(out))), ..Self::default() }
    }
}

/// Where a view stands in its source.
#[derive(Clone)]
pub struct Setting {
    pub(super) shared: Arc<Shared>,
    /// The container's path in the tree, which is empty if it is the whole source.
    pub path: PathBuf,
    pub file_name: PathBuf,
}

impl Setting {
    pub fn path_of(&self, inner: &str) -> PathBuf {
        if inner.is_empty() { self.path.clone() } else { self.path.join(inner) }
    }

    /// A path for messages, which is never empty.
    pub fn label(&self, inner: &str) -> PathBuf {
        Some(self.path_of(inner))
            .filter(|path| !path.as_os_str().is_empty())
            .unwrap_or(self.file_name.clone())
    }

    /// Whether a path lies in the folder of previews, and that is shown.
    pub fn is_preview(&self, inner: &str) -> bool {
        self.shared.options.previews && is_within(inner, PREVIEWS)
    }

    pub fn warn(&self, inner: &str, message: impl Display) {
        self.shared.journal.warn(&self.label(inner), message);
    }
}

pub fn cannot_be_saved() -> Error {
    Error::invalid("this kind of resource cannot be saved; mount with --raw to replace its bytes")
}

/// The number that a name starts with.
pub fn leading_number(name: &str) -> Option<usize> {
    name.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// Whether `path` is `top` or lies under it.
pub fn is_within(path: &str, top: &str) -> bool {
    std::path::Path::new(path).starts_with(top)
}
