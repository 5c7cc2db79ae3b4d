//! Mohawk archives and Smacker movies as folders of ordinary files.

mod blob;
mod bytes;
mod error;
mod limits;
mod media;
mod mohawk;
mod parallel;
mod smacker;
mod store;
#[cfg(test)]
mod testing;
mod text;
mod tree;

pub use error::{Error, ErrorKind, Result};
