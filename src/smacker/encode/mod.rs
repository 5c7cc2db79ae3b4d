//! Writes Smacker movies.

mod audio;
mod blocks;
mod codes;
mod colors;
mod editor;
mod fresh;
mod trees;
mod writer;

pub use audio::Dub;
pub use colors::{Colorist, Indexed};
pub use editor::Editor;
pub use fresh::Encoder;

use crate::blob::Blob;
use crate::error::Result;

/// Keeps bytes until the trees, which depend on every frame, are known.
pub type Spool<'a> = &'a mut dyn FnMut(Vec<u8>) -> Result<Blob>;

pub trait Output: std::io::Write + std::io::Seek {}
impl<T: std::io::Write + std::io::Seek> Output for T {}
