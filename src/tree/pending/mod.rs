//! Holds the saves that a mount has been given and has not committed yet.
//!
//! Each container has one list of them, in the order in which they came, so a later save of a path
//! always wins. A save is in the list for one of three reasons, which [`list::Wait`] names. One that
//! has been accepted already is in a log too, which [`recovery`] reads after a crash.

mod group;
mod list;
mod log;
mod logs;
pub mod recovery;
mod saves;
mod search;
mod worker;

pub use list::{DeferredFile, Request};
pub use saves::{INTERRUPT_POLL, Interrupt, PendingSaves, interrupted};
