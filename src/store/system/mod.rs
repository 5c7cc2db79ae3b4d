//! Holds all that differs between operating systems. Each system's files offer the same functions.
//!
//! `unix` serves Linux and macOS. The `process` files have what only the command needs.

#[cfg(unix)]
mod unix;
#[cfg(all(unix, feature = "cli"))]
mod unix_process;
#[cfg(windows)]
mod windows;
#[cfg(any(all(windows, feature = "cli"), test))]
mod windows_names;
#[cfg(all(windows, feature = "cli"))]
mod windows_process;

#[cfg(unix)]
pub(super) use unix::*;
#[cfg(all(unix, feature = "cli"))]
pub use unix_process::{on_interruption, tune_process};
#[cfg(windows)]
pub(super) use windows::*;
#[cfg(all(windows, feature = "cli"))]
pub(super) use windows_names::why_name_is_refused;
#[cfg(all(windows, feature = "cli"))]
pub use windows_process::{on_interruption, tune_process};
