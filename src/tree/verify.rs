//! Defines the results that `relicfs verify` counts.

use std::path::PathBuf;

use crate::error::{Error, Result};

/// The result of decoding one part of a container.
pub struct Verdict {
    /// The heading under which it is counted, such as a type of resource.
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
    /// Encoding it again should have given the stored bytes, and did not.
    Mismatch,
    Damaged(String),
    Unreadable(Error),
}

impl Outcome {
    pub fn of_failure(error: Error) -> Self {
        if error.is_system() { Self::Unreadable(error) } else { Self::Damaged(error.to_string()) }
    }
}

/// A change that was made to a copy of a container, and put through the check of a commit.
pub struct Trial {
    /// What was tried, such as "growing it".
    pub action: &'static str,
    pub path: PathBuf,
    pub outcome: Result<()>,
}
