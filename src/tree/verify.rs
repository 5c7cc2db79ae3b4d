//! Defines the results that `relicfs verify` counts.

use std::path::PathBuf;

use crate::error::{Error, Result};

/// The results of testing one container.
#[derive(Default)]
pub struct Verification {
    pub findings: Vec<Finding>,
    pub trials: Vec<Trial>,
}

/// The result of decoding one part of a container.
pub struct Finding {
    /// The heading under which it is counted, such as a type of resource.
    pub heading: String,
    pub path: PathBuf,
    pub condition: Condition,
}

/// Says how well a part of a container decodes.
pub enum Condition {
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

impl Condition {
    pub fn of_failure(error: Error) -> Self {
        if error.is_system() { Self::Unreadable(error) } else { Self::Damaged(error.to_string()) }
    }
}

/// A change that was made to a copy of a container, and put through the check of a commit.
pub struct Trial {
    /// What was tried, such as "growing it".
    pub action: &'static str,
    pub path: PathBuf,
    pub result: Result<()>,
}
