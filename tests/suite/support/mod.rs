//! Holds the helpers that the tests are written in.

pub mod answers;
pub mod archives;
pub mod browser;
pub mod data;
mod editing;
mod files;
pub mod finished;
pub mod game;
mod mounting;
pub mod movies;
pub mod myst;
mod namespace;
mod open_file;
pub mod painting;
mod pictures;
pub mod processes;
pub mod riven;
pub mod sandbox;
pub mod scenes;
mod shell_test;
pub mod small_games;
pub mod stored;
pub mod tools;

pub use data::{
    BANK, EDITED_SCENE, MOUNTED_SPRITE, PALETTE, SPRITE, TABLE, data, project, rows, setting,
    sha256, table,
};
pub use finished::Finished;
pub use game::{OutcomeChecks, TestGame};
pub use mounting::wait_for_the_kernel_to_forget;
pub use sandbox::{Sandbox, wait_until};
