//! Converts the records of Riven and of its saved games. A card is one view of the game, and a
//! stack is the cards of one area.
//!
//! See "Riven" in docs/formats.md.

mod arguments;
pub mod blst;
pub mod card;
mod card_records;
pub mod check;
pub mod flst;
pub mod hspt;
pub mod mlst;
pub mod name;
mod opcodes;
pub mod plst;
pub mod rmap;
mod script;
pub mod sfxe;
pub mod slst;
mod variables;
pub mod vars;
pub mod vers;
pub mod zips;

/// The part of the window that shows a card is this wide and this high.
pub const VIEW_WIDTH: usize = 608;
pub const VIEW_HEIGHT: usize = 392;
