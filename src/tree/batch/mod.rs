//! Work on many files at once, with no mount.

mod extract;
mod history;
mod import;
mod listing;

pub use extract::Extraction;
pub use history::{Difference, Reverted};
pub use listing::Listed;
