//! Makes the read-only files under an archive's `previews/`.

mod card;
pub mod files;
mod myst_card;
pub mod overview;
mod riven_card;
