//! Judges what a parser made of a fuzzer's input.

use crate::blob::Blob;
use crate::error::{ErrorKind, Result};

/// Inputs that decode to more than this are skipped, since they only slow the fuzzer down.
pub const MAX_DECODED_BYTES: u64 = 256 << 10;

/// Panics with `what` unless both hold the same bytes.
#[track_caller]
pub fn assert_same(found: &Blob, expected: &Blob, what: &str) {
    assert!(found.same_as(expected).unwrap(), "{what}");
}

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
