//! Judges what a parser made of a fuzzer's input.

use crate::error::{ErrorKind, Result};

/// Returns the value, or `None` if the input was refused for a proper reason.
#[track_caller]
pub fn accepted<T>(result: Result<T>) -> Option<T> {
    match result {
        Ok(value) => Some(value),
        Err(error) => {
            assert_ne!(error.kind(), ErrorKind::Internal, "{error}");
            None
        }
    }
}
