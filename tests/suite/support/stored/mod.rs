//! Writes the stored bytes of resources without the code under test.

pub mod movies;
pub mod pictures;
pub mod sounds;
