//! Defines how a command ends.

/// The result of a command that has already printed all that there is to say.
#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Done,
    Failed,
}

impl Exit {
    pub fn failed_if(failed: bool) -> Self {
        if failed { Exit::Failed } else { Exit::Done }
    }
}
