//! Holds the saves that a mount has been given and has not committed yet.
//!
//! Each container has one list of them, in the order in which they came, so a later save of a path
//! always wins. A save is in the list for one of three reasons, which [`list::Wait`] names. One that
//! has been accepted already is in a log too, which [`recovery`] reads after a crash.

mod group;
#[cfg(feature = "mount")]
mod list;
mod log;
#[cfg(feature = "mount")]
mod logs;
pub mod recovery;
#[cfg(feature = "mount")]
mod saves;
mod search;
#[cfg(feature = "mount")]
mod worker;

#[cfg(feature = "mount")]
pub use list::{DeferredFile, Request};
#[cfg(feature = "mount")]
pub use saves::{INTERRUPT_POLL, Interrupt, PendingSaves, interrupted};
