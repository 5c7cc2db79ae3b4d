//! Shows a Smacker movie as a folder of frames and sounds.

mod compatibility;
mod content;
mod edit;
#[cfg(test)]
mod edit_test;
mod files;
mod history;
mod info;
mod node;
mod player;
mod preview;
mod rebuild;
mod renderer;
mod replace;
mod restoring;
mod seek_policy;
mod soundtrack;
mod spooled_frames;
mod verify;
mod view;

pub use view::MovieFormat;
