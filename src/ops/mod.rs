//! Work on many files at once, with no mount.

mod encode;
mod extract;
mod history;
mod import;
mod listing;

pub use crate::smacker::Rows;
pub use encode::{NewMovie, frames_in};
pub use extract::Extraction;
pub use history::{Difference, Reverted};
pub use listing::Listed;
