//! Finds the containers in a source, caches what they decode, and commits changes to them.
//!
//! A container is a file that is shown as a folder. This module knows no format: each one plugs
//! in through the traits in [`format`] and [`view`].

pub mod base;
#[cfg(feature = "cli")]
pub mod blueprint;
pub mod cache;
mod container;
mod container_view;
mod context;
pub mod diff;
pub mod edit;
pub mod format;
#[cfg(feature = "cli")]
pub mod game_check;
pub mod game_index;
mod journal;
pub mod node;
mod options;
pub mod paths;
pub mod pending;
pub mod problem;
pub mod reference;
mod source;
mod source_path;
pub mod transaction;
#[cfg_attr(not(feature = "cli"), expect(dead_code))]
pub mod verify;
pub mod view;

#[cfg(feature = "cli")]
pub use container::Container;
pub use container::Entry;
#[cfg(feature = "mount")]
pub use container::Version;
#[cfg(feature = "cli")]
pub use container_view::ContainerView;
#[cfg(test)]
pub use context::SourceContext;
pub use context::ViewContext;
#[cfg(feature = "mount")]
pub use journal::Events;
pub use options::Options;
#[cfg(feature = "cli")]
pub use source::Location;
pub use source::Source;
pub use source_path::tree_path;
