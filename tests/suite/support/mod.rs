//! Holds the helpers that the tests are written in.

pub mod answers;
pub mod archives;
pub mod data;
mod files;
pub mod finished;
pub mod game;
mod mounting;
mod namespace;
mod pictures;
pub mod sandbox;
mod shell_test;

pub use data::{EDITED_SCENE, SPRITE, data, project, rows, sha256};
pub use game::{OutcomeChecks, TestGame};
pub use sandbox::{Sandbox, wait_until};
