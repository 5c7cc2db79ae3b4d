//! Uses the library as another crate would. These tests need none of its features.

mod game;
mod mohawk;
mod smacker;
