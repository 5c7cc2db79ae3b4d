//! Shows banks as sprite sheets, and cuts a saved sheet into sprites again.

mod base;
pub mod files;
mod hot_spots;
pub mod save;
mod versions;
