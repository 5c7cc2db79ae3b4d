//! Shows a Mohawk archive as folders of files.
//!
//! The files here read an archive. Each folder adds one job.

mod complete;
mod diff;
mod names;
mod neighbors;
mod node;
mod palette_use;
mod previews;
mod problems;
mod references;
mod resources;
mod save;
mod sharing;
mod sheets;
mod stale;
mod summary;
mod verify;
mod view;

pub use resources::RESOURCES_DECODED;
pub use save::editor::check_unchanged;
pub use verify::condition_of;
pub use view::ArchiveFormat;
