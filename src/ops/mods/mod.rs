//! Makes, installs, lists and removes mods.
//!
//! A mod is a set of claims, each of which says what one place in a game holds before and after it.
//! The game records the claims of its mods, but what its archives hold always decides.

mod change;
mod claim;
mod collect;
mod contents;
mod create;
mod install;
mod installed;
mod manifest;
mod package;
mod parts;
mod record;
mod release;
mod remove;
mod survey;
mod table;

pub use claim::{PathState, PathStatus};
pub use create::{CreateRequest, create, existing_manifest};
pub use install::Installation;
pub use installed::{InstalledMods, ListedMod};
pub use manifest::{MANIFEST_FILE, Manifest};
pub use package::Package;
pub use record::Command;
pub use release::Release;
pub use remove::Removal;
