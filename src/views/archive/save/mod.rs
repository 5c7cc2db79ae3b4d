//! Plans an archive's next version, after saves, removals or a revert.

pub mod detection;
pub mod editor;
mod new_archive;
pub mod plan;
pub mod removal;
mod restoring;
pub mod revert;
pub mod target;
