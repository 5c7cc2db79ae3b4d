//! Shows a Mohawk archive as folders of files.

mod content;
mod edit;
mod editor;
mod history;
mod layout;
mod names;
mod node;
mod overview;
mod previews;
mod rebuild;
mod resources;
mod restoring;
mod sharing;
mod sheet_base;
mod sheet_hot_spots;
mod sheet_save;
mod sheet_versions;
mod sheets;
mod stale;
mod stand_ins;
mod target;
mod usage;
mod verify;
mod view;

pub use editor::check_unchanged;
pub use resources::RESOURCES_DECODED;
pub use verify::outcome_of;
pub use view::ArchiveFormat;
