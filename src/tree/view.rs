//! Defines what a format implements to be shown as a folder, and to be edited as one.
//!
//! Paths here are relative to the container, with `/` between their parts.

use std::path::Path;
use std::sync::Arc;

use super::blueprint::{ContainerBlueprint, ExtractedFiles};
use super::context::ViewContext;
use super::edit::{Cause, ChangeKind, Plan, Save, Stale, Target};
use super::node::{Node, NodeId, NodeRef};
use super::reference::{Reference, Wanted};
use super::verify::{Trial, Verdict};
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::media::{Asset, Warnings};
use crate::warning::Note;

/// How many of a file's first bytes [`Format::probe`] is given.
const HEAD_BYTES: usize = 12;

/// A kind of container.
pub trait Format: Sync {
    /// Returns a name that no other format has.
    fn name(&self) -> &'static str;

    /// Returns whether a file that starts with `head` is of this format.
    fn probe(&self, head: &[u8]) -> bool;

    /// Reads as little of the file as will show whether it can be used.
    fn open(&self, file: Blob, context: &ViewContext) -> Result<Arc<dyn View>>;

    /// Returns the extensions of the files that can be saved into it.
    fn extensions(&self) -> &'static [&'static str];

    /// Returns whether a name, in lower case, is like those in a container's top folder.
    fn is_top_level_name(&self, _name: &str) -> bool {
        false
    }

    /// Puts a container together as [`View::layout`] described it, from its unedited files.
    fn rebuild(
        &self,
        _: &ContainerBlueprint,
        _: &mut ExtractedFiles,
        _: &ViewContext,
    ) -> Result<Rebuilt> {
        Err(Error::invalid("files of this format have no layout"))
    }

    /// Returns the container that a folder's files are saved into, if the folder has no record and
    /// stands for a new container of this format.
    fn start_new(&self, _name: &str, _files: &mut ExtractedFiles) -> Option<Blob> {
        None
    }
}

/// A container that has been put together from its unedited files. Each edited or deleted one has
/// left a stand-in, to be saved over or removed.
pub struct Rebuilt {
    pub file: Blob,
    pub view: Arc<dyn View>,
    /// The paths whose files have been deleted.
    pub deleted: Vec<String>,
    /// The warnings about files that have nothing left to be saved over, by their paths.
    pub warnings: Vec<(String, Note)>,
    /// The files for which not even a stand-in could be made, by their paths.
    pub errors: Vec<(String, Error)>,
}

impl Rebuilt {
    pub fn new(file: Blob, view: Arc<dyn View>) -> Self {
        Self { file, view, deleted: Vec::new(), warnings: Vec::new(), errors: Vec::new() }
    }
}

/// The formats that a source is searched for.
pub struct Formats {
    pub all: &'static [&'static dyn Format],
    /// Says what is wrong with a file of none of them, given its first bytes and its length.
    pub explain_unknown: fn(&[u8], u64) -> Error,
}

impl Formats {
    /// Returns a file's format, going by its first bytes.
    pub fn detect(&self, file: &Blob) -> Result<Option<&'static dyn Format>> {
        let head = file.read(0, HEAD_BYTES)?;
        Ok(self.all.iter().copied().find(|format| format.probe(&head)))
    }

    /// Does the same, but fails if the file has none of the formats.
    pub fn require(&self, file: &Blob) -> Result<&'static dyn Format> {
        match self.detect(file)? {
            Some(format) => Ok(format),
            None => Err((self.explain_unknown)(&file.read(0, HEAD_BYTES)?, file.len())),
        }
    }

    /// Returns whether a file's extension suggests that it was meant to be saved into a container.
    pub fn has_known_extension(&self, path: &Path) -> bool {
        let mut known = self.all.iter().flat_map(|format| format.extensions());
        path.extension().is_some_and(|found| known.any(|known| found.eq_ignore_ascii_case(known)))
    }
}

/// One version of a container, seen as a folder. This is all that a read-only format needs.
///
/// What a view shows never changes: a commit makes a new view, and readers of the old one go on.
pub trait View: Send + Sync {
    /// Finds a name in a folder. It reads headers, and decodes no pixel or sample.
    fn lookup(&self, folder: NodeId, name: &str) -> Result<Option<Node>>;

    /// Returns the names in a folder, in order. A file that cannot be read is listed under its
    /// likeliest name, so that it costs no other.
    fn list(&self, folder: NodeId) -> Result<Vec<String>>;

    /// Decodes a file.
    fn read(&self, file: NodeId) -> Result<Asset>;

    /// Returns the bytes that a mount serves for a file.
    fn served(&self, file: NodeId) -> Result<Blob> {
        Ok(self.read(file)?.served())
    }

    /// Returns the paths of the other files that decide how this one looks, such as its palettes.
    fn dependencies(&self, _file: NodeId) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Returns a sprite's hot spot, as its distance to the right of and below its top left corner.
    fn hot_spot(&self, _file: NodeId) -> Result<Option<[i64; 2]>> {
        Ok(None)
    }

    /// Lists what its files use. With [`Wanted::Outward`], others may be listed too.
    fn references(&self, _wanted: Wanted<'_>) -> Result<Vec<Reference>> {
        Ok(Vec::new())
    }

    /// Returns whether it has a node that another container refers to. That reads nothing.
    fn has_referenced(&self, _node: NodeId) -> bool {
        false
    }

    /// Returns the path of such a node.
    fn path_of_referenced(&self, _node: NodeId) -> Result<String> {
        Err(Error::not_found())
    }

    /// Decodes everything, and says how each part fared.
    fn verify(&self) -> Vec<Verdict>;

    /// Works out how [`Format::rebuild`] gets this container back from its extracted files, and
    /// takes those that it needs. With `None`, the whole container is stored beside them.
    fn layout(&self, _files: &mut ExtractedFiles) -> Result<Option<ContainerBlueprint>> {
        Ok(None)
    }

    fn editable(&self) -> Option<&dyn Editable> {
        None
    }
}

impl dyn View {
    /// Finds a path, a name at a time. The path with no names is the root.
    pub fn find(&self, path: &str) -> Result<Option<Node>> {
        let mut node = Node::folder(NodeId::ROOT);
        for name in path.split_terminator('/') {
            if node.file.is_some() {
                return Ok(None);
            }
            match self.lookup(node.id, name)? {
                Some(child) => node = child,
                None => return Ok(None),
            }
        }
        Ok(Some(node))
    }

    /// Returns the digest of the file at `path`, or `None` if there is none. Mods store these.
    pub fn digest_at(&self, path: &str) -> Result<Option<String>> {
        match self.find(path)? {
            Some(node) if node.file.is_some() => {
                self.editor()?.identifying_bytes(node.id)?.sha256().map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Returns the editing side of the view, or says that its format has none.
    pub fn editor(&self) -> Result<&dyn Editable> {
        self.editable().ok_or_else(|| Error::invalid("files of this format cannot be edited"))
    }
}

/// The editing side of a view. `original` is always the container before its first edit.
pub trait Editable {
    /// Returns what a file that is saved at `path` would become.
    fn target(&self, path: &str) -> Result<Target>;

    /// Returns the path that was probably meant by one that takes no saves.
    fn suggestion(&self, path: &str) -> Result<Option<String>>;

    /// Returns what a message says about the names that can be saved, when no one path can be suggested.
    fn naming_advice(&self) -> &'static str {
        "follow the names that `relicfs ls` lists"
    }

    /// Converts saved files. What is wrong with one of them goes into the plan's errors.
    fn plan_saves(&self, saves: &[Save], original: Option<&Blob>) -> Result<Plan>;

    /// Fails if a file cannot be saved. It does as little of the conversion as will show that.
    fn check_save(
        &self,
        save: &Save,
        original: Option<&Blob>,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let plan = self.plan_saves(std::slice::from_ref(save), original)?;
        warnings.notes.extend(plan.warnings.into_iter().map(|(_, note)| note));
        plan.errors.into_iter().next().map_or(Ok(()), |(_, error)| Err(error))
    }

    /// Returns whether saving a node changes how other files read or convert, as a palette does.
    /// Such a save is never deferred, and shares its commit with no other program's.
    fn affects_others(&self, _node: NodeId) -> bool {
        false
    }

    /// Returns whether what lies at a path is made from other files, as a preview is. It need not
    /// exist yet.
    fn is_derived(&self, _path: &str) -> bool {
        false
    }

    /// Returns whether a node is the whole container as one file, as `movie.smk` is.
    fn is_whole_container(&self, _node: NodeId) -> bool {
        false
    }

    /// Plans to put back what lies at or under the paths, and nothing else.
    fn plan_revert(&self, original: &Blob, paths: &[&str]) -> Result<Plan>;

    /// Returns whether any of its files can be removed.
    fn allows_removal(&self) -> bool {
        false
    }

    fn plan_removal(&self, nodes: &[NodeRef]) -> Result<Plan>;

    /// Returns the bytes that identify what a file holds. No option and no other file changes them.
    /// Mods store their digest, so they must be the same in every release. For a file that this
    /// version lacks, the error is "not found".
    fn identifying_bytes(&self, file: NodeId) -> Result<Blob>;

    /// Lists the files whose stored data differs from the original's.
    fn diff(&self, original: &Blob) -> Result<Vec<(NodeRef, ChangeKind)>>;

    /// Opens the next version, which has the same format, and keeps what is still valid.
    fn reopen(&self, file: Blob, cause: Cause) -> Result<(Arc<dyn View>, Stale)>;

    /// Runs the rewriter and its check on a few made-up changes. The container is not written.
    fn try_rewrites(&self) -> Vec<Trial> {
        Vec::new()
    }
}
