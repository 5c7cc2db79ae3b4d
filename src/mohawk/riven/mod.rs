//! Converts the records of Riven and of its saved games. A card is one view of the game, and a
//! stack is the cards of one area.
//!
//! See "Riven" in docs/formats.md.

mod arguments;
pub mod blst;
pub mod card;
pub mod flst;
pub mod hspt;
pub mod mlst;
pub mod name;
mod opcodes;
pub mod plst;
pub mod references;
pub mod rmap;
mod script;
pub mod sfxe;
pub mod slst;
pub mod vars;
pub mod vers;
pub mod zips;
