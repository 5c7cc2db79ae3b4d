//! Makes the read-only files under an archive's `previews/`.

pub mod files;
pub mod overview;
