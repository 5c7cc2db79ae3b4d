//! Reads and rewrites the structure of a Mohawk archive: the header, directory and file table that
//! locate each resource's bytes.

pub mod archive;
pub mod directory;
pub mod key;
#[cfg(feature = "cli")]
pub mod layout;
mod movies;
pub mod older_formats;
pub mod quicktime;
pub mod rewrite;
pub mod zoombinis_tags;
