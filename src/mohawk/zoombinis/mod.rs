//! Converts the records of Zoombinis.

pub mod character;
pub mod hot_spots;
pub mod places;
pub mod references;
pub mod script;
pub mod storyboard;
pub mod strings;
pub mod tables;
