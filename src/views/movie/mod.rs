//! Shows a Smacker movie as a folder of frames and sounds.

mod compatibility;
#[cfg(feature = "cli")]
mod complete;
mod diff;
mod editor;
mod files;
mod info;
mod node;
mod plan;
#[cfg(test)]
mod plan_test;
mod player;
mod preview;
mod renderer;
mod restoring;
mod revert;
mod seek_policy;
mod soundtrack;
mod spooled_frames;
mod verify;
mod view;
mod whole_file;

pub use view::MovieFormat;
