//! Converts the records of Zoombinis.

pub mod hot_spots;
pub mod references;
pub mod script;
pub mod storyboard;
pub mod strings;
pub mod tables;
