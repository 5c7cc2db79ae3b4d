//! The tree of files that a source shows. The mount and every command go through it.
//!
//! A [`Source`] finds containers, which are archives and movies. A container holds the current
//! [`view::View`] of its file and makes commits. A [`Workspace`] adds what only a mount has.

mod archive;
pub mod batch;
mod cache;
mod container;
#[cfg(test)]
mod damage_test;
mod journal;
mod loose;
mod movie;
mod options;
mod root;
mod source;
mod verify;
mod view;
pub mod workspace;

pub use options::Options;
pub use source::{Source, tree_path};
pub use verify::{Outcome, Verdict};
pub use workspace::Workspace;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use parking_lot::Mutex;

/// What all the containers of a source have in common.
struct Shared {
    options: Options,
    /// What `options.palette` holds.
    palette: Option<crate::mohawk::Span>,
    cache: Arc<cache::Cache>,
    journal: journal::Journal,
    shelf: crate::store::state::Shelf,
    frames_decoded: AtomicU64,
    resources_decoded: AtomicU64,
    /// Files and folders whose content has changed, until the mount has told the kernel.
    changed: Mutex<Vec<PathBuf>>,
}
