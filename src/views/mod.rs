//! Shows each format as a folder of files.

mod archive;
#[cfg(test)]
mod commit_test;
#[cfg(test)]
mod damage_test;
mod formats;
mod loose;
mod movie;
mod naming;
mod restoring;
#[cfg(test)]
pub mod testing;

pub use formats::open;
#[cfg(feature = "cli")]
pub use formats::open_unchecked;
