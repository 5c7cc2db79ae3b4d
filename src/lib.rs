//! Mohawk archives and Smacker movies as folders of ordinary files.

mod blob;
mod bytes;
mod error;
mod limits;
mod media;
mod mohawk;
mod parallel;
mod smacker;
#[cfg(test)]
mod testing;
mod text;

pub use error::{Error, ErrorKind, Result};
