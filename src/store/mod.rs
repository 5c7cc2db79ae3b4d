//! Reads, locks, backs up and replaces files on disk, and keeps the state folder.
//! Nothing here knows what is inside the files.

mod access;
#[cfg(feature = "mount")]
mod caller;
pub mod disc;
mod edit_history;
pub mod exact_path;
mod file;
pub mod filesystem;
#[cfg(feature = "cli")]
mod last_used;
mod last_write;
mod location;
mod lock;
#[cfg(feature = "cli")]
pub mod mod_record;
pub mod mounts;
pub mod other_formats;
mod output;
mod replace;
mod spool;
pub mod state;
mod status;
mod system;
mod temp_file;
mod unrelated;
mod volume;

pub use access::Permissions;
#[cfg(feature = "mount")]
pub use caller::Caller;
pub use edit_history::{EditHistory, EditedFile, LastEdit};
#[cfg(feature = "cli")]
pub use file::unopened_blob_of;
pub use file::{OpenFile, blob_of};
#[cfg(feature = "cli")]
pub use last_used::LastUsed;
pub use last_write::backup_warning;
pub use location::FileLocation;
#[cfg(feature = "cli")]
pub use location::backed_up_path;
pub use lock::Lock;
#[cfg(feature = "cli")]
pub use replace::create;
pub use replace::{NewContent, Replacement, Safeguards, Staged, replace};
pub use spool::Spool;
pub use status::FileStatus;
#[cfg(feature = "cli")]
pub use system::{on_interruption, tune_process};
#[cfg(feature = "cli")]
pub use temp_file::{TempFile, remove_temporary_files};
pub use unrelated::UnrelatedFiles;
pub use volume::Volume;
