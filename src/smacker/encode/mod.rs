//! Writes Smacker movies: new ones with [`MovieBuilder`], and changed ones with [`Editor`].
//!
//! Both first turn frames into words. The Huffman trees depend on the words of every frame, so
//! nothing can be written until the last frame is known.

mod audio;
mod blocks;
mod builder;
mod check;
mod chooser;
mod colors;
mod editor;
mod huffman;
mod motion;
mod pending;
mod tree_section;
mod trees;
mod unused_word;
mod video_palette;
mod writer;

pub use audio::{CHUNK_ALIGNMENT, TrackData};
pub use builder::MovieBuilder;
pub use chooser::PaletteChooser;
pub use colors::IndexedFrame;
pub use editor::Editor;
