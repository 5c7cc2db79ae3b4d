//! The outcome of checking one thing in a container.

use std::path::PathBuf;

use crate::error::{ErrorKind, Result};
use crate::mohawk::Likeness;

pub struct Verdict {
    /// What is counted: a resource type, or a part of a movie.
    pub kind: String,
    pub path: PathBuf,
    pub outcome: Outcome,
}

pub enum Outcome {
    /// Encoding it again gave the stored bytes.
    Reproduced,
    /// It decodes, and its bytes are not expected back.
    Decoded,
    /// It is shown as stored bytes.
    Unconverted,
    Mismatch,
    Damaged(String),
}

impl From<Result<Likeness>> for Outcome {
    fn from(result: Result<Likeness>) -> Self {
        match result {
            Ok(Likeness::Identical) => Outcome::Reproduced,
            Ok(Likeness::Decoded) => Outcome::Decoded,
            Ok(Likeness::Different) => Outcome::Mismatch,
            Err(error) if error.kind() == ErrorKind::Unsupported => Outcome::Unconverted,
            Err(error) => Outcome::Damaged(error.to_string()),
        }
    }
}
