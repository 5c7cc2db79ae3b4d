//! Does the work of the commands, with no mount and no terminal.

mod build;
pub mod complete;
#[cfg(feature = "mount")]
pub mod demo;
mod encode;
mod extract;
mod extract_record;
pub mod gallery;
mod game_files;
mod import;
mod listing;
pub mod mods;
mod output_folder;
#[cfg(test)]
mod read_only_format_test;
mod references;
mod verify;
mod walk;

pub use build::{Build, BuildProgress};
pub use complete::{GameRecord, extract_complete};
pub use encode::{Destination, MovieRequest, encode_movie};
pub use extract::{Extraction, Progress, extract_gallery};
pub use game_files::{count_other_files, find_disc_image, paths_of_files};
pub use import::prepare_import;
pub use listing::{ListedFile, list};
pub use references::usage_of;
pub use verify::verify;

pub use crate::smacker::Rows;
