//! Plans an archive's next version, after saves, removals or a revert.

mod belongings;
pub mod colors;
pub mod detection;
pub mod editor;
pub mod hot_spot_tables;
mod new_archive;
pub mod plan;
pub mod removal;
mod restoring;
pub mod revert;
pub mod target;
