//! The records of Riven and of its saved games.

pub mod blst;
pub mod card;
pub mod flst;
pub mod hspt;
pub mod mlst;
pub mod name;
pub mod plst;
pub mod rmap;
mod script;
pub mod sfxe;
pub mod slst;
pub mod vars;
pub mod vers;
mod vocabulary;
pub mod zips;
