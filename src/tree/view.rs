//! Defines what a format implements to be shown as a folder, and to be edited as one.
//!
//! Paths here are relative to the container, with `/` between their parts.

use std::any::Any;
use std::sync::Arc;

use super::edit::{Cause, ChangeKind, Plan, PlanRequest, Stale, Target};
use super::node::{Node, NodeId, NodeRef};
use super::problem::Problem;
use super::reference::{Reference, Wanted};
use super::verify::Verification;
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::media::Asset;
use crate::media::picture::Area;

/// One version of a container, seen as a folder. A read-only format needs only the first three
/// methods.
///
/// What a view shows never changes: a commit makes a new view, and readers of the old one go on.
pub trait View: Any + Send + Sync {
    /// Finds a name in a folder. It reads headers, and decodes no pixel or sample.
    fn lookup(&self, folder: NodeId, name: &str) -> Result<Option<Node>>;

    /// Returns the names in a folder, in order. A file that cannot be read is listed under its
    /// likeliest name, so that it costs no other.
    fn list(&self, folder: NodeId) -> Result<Vec<String>>;

    /// Decodes a file.
    fn read(&self, file: NodeId, purpose: ReadPurpose) -> Result<Asset>;

    /// Returns what `relicfs ls` says of a picture besides its size.
    fn details(&self, _file: NodeId) -> Result<PictureDetails> {
        Ok(PictureDetails::default())
    }

    /// Sums the container up for the gallery's first page, reading as little as it can.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    fn summary(&self) -> Result<Summary> {
        Ok(Summary::default())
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

    /// Returns how the lower-case names of the containers start in which an edit of these files can
    /// bring in a problem. It is `None` if the container's game is not checked.
    fn checked_prefix(&self, _changed: &[NodeRef]) -> Option<String> {
        None
    }

    /// Lists what its files hold that would stop the game's engine. `game` has the views of all the
    /// game's containers, this one too.
    fn problems(&self, _game: &[&dyn View]) -> Result<Vec<Problem>> {
        Ok(Vec::new())
    }

    /// Decodes everything, tries a few changes on a copy, and says how each fared.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    fn verify(&self) -> Verification {
        Verification::default()
    }

    /// Returns the editing side of the view, if its format has one.
    fn editable(&self) -> Option<&dyn Editable> {
        None
    }
}

/// Says what a file is read for. A view may give the same for both.
#[derive(Clone, Copy, PartialEq)]
pub enum ReadPurpose {
    /// Only the bytes that a mount serves are wanted, so a view may give just those.
    Serve,
    /// A picture is wanted as pixels, so that it can be compressed.
    Extract,
}

/// Says how the game shows a picture.
#[derive(Default)]
pub struct PictureDetails {
    /// The paths of the palettes that it takes its colours from, unless it has its own.
    pub palettes: Vec<String>,
    /// A sprite's hot spot, as its distance to the right of and below its top left corner.
    pub hot_spot: Option<[i64; 2]>,
    /// The path of each table that holds a part of that hot spot, and its place there.
    pub hot_spot_entries: Vec<(String, usize)>,
    /// The part of the screen that an animation covers.
    pub area: Option<Area>,
    /// The path of the picture that an animation plays over.
    pub background: Option<String>,
    /// The parts of a card that lead to others. Of those that overlap, the last wins.
    pub links: Vec<Link>,
}

/// A part of a card that leads to the card at the path `target`.
#[cfg_attr(not(feature = "cli"), expect(dead_code))]
pub struct Link {
    pub area: Area,
    pub target: String,
}

/// Says what a container is, at a glance.
#[derive(Default)]
pub struct Summary {
    /// What players call it.
    pub title: Option<&'static str>,
    /// The path of a picture that stands for it.
    pub cover: Option<String>,
    /// How many things each of its folders holds.
    pub counts: Vec<(String, usize)>,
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

    /// Returns what a file that is saved at `path` would become. A read-only format takes none.
    #[cfg(feature = "cli")]
    pub fn target(&self, path: &str) -> Result<Option<Target>> {
        match self.editable() {
            Some(editable) => editable.target(path),
            None => Ok(None),
        }
    }

    /// Returns the editing side of the view, or says that its format has none.
    pub fn editor(&self) -> Result<&dyn Editable> {
        self.editable().ok_or_else(|| Error::invalid("files of this format cannot be edited"))
    }
}

/// The editing side of a view.
pub trait Editable {
    /// Returns what a file that is saved at `path` would become, or `None` if nothing is saved
    /// under that name.
    fn target(&self, path: &str) -> Result<Option<Target>>;

    /// Returns the path that was probably meant by one that takes no saves.
    fn suggestion(&self, path: &str) -> Result<Option<String>>;

    /// Works out the container's next version. What is wrong with one file goes into the plan's
    /// errors.
    fn plan(&self, request: PlanRequest) -> Result<Plan>;

    /// Returns the bytes that identify what a file holds. No option and no other file changes them.
    /// Mods store their digest, so they must be the same in every release. For a file that this
    /// version lacks, the error is "not found".
    fn identifying_bytes(&self, file: NodeId) -> Result<Blob>;

    /// Lists the files whose stored data differs from that of the container before its first edit.
    fn diff(&self, original: &Blob) -> Result<Vec<(NodeRef, ChangeKind)>>;

    /// Returns the path of the file that stands for the whole container, if that has been replaced
    /// by one whose parts no longer correspond to the original's.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    fn replaced_file(&self, _original: &Blob) -> Result<Option<String>> {
        Ok(None)
    }

    /// Opens the next version, which has the same format, and keeps what is still valid.
    fn reopen(&self, file: Blob, cause: Cause) -> Result<(Arc<dyn View>, Stale)>;
}
