//! Makes, installs and removes mods.
//!
//! Nothing records which mods a game has. Each command finds that out by comparing the game with
//! the mod, so a game can be copied or edited by any means.

mod create;
mod install;
mod manifest;
mod package;
mod parts;
mod survey;

pub use create::{Details, create, existing_manifest};
pub use install::Installation;
pub use manifest::{MANIFEST_FILE, Manifest};
pub use package::Package;
pub use survey::PathStatus;
