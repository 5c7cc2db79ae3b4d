//! Keeps the handles that the workspace knows nothing of: open folders and open status files.

use std::collections::HashMap;
use std::ffi::OsString;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use fuser::FileHandle;
use parking_lot::Mutex;

use crate::blob::Blob;

/// The numbers of these handles start here, far from the workspace's.
const FIRST_NUMBER: u64 = 1 << 63;

/// The open folders and status files.
#[derive(Default)]
pub struct FuseHandles {
    /// Each folder's names, as they were when its listing began.
    listings: Mutex<HashMap<u64, Arc<Vec<OsString>>>>,
    /// Each status file, as it was when it was opened.
    status_files: Mutex<HashMap<u64, Blob>>,
    opened: AtomicU64,
}

impl FuseHandles {
    /// Returns a handle that nothing else has.
    pub fn new_handle(&self) -> FileHandle {
        FileHandle(FIRST_NUMBER + self.opened.fetch_add(1, Ordering::Relaxed))
    }

    pub fn set_listing(&self, handle: FileHandle, names: Vec<OsString>) {
        self.listings.lock().insert(handle.0, Arc::new(names));
    }

    pub fn listing(&self, handle: FileHandle) -> Arc<Vec<OsString>> {
        self.listings.lock().get(&handle.0).cloned().unwrap_or_default()
    }

    pub fn close_folder(&self, handle: FileHandle) {
        self.listings.lock().remove(&handle.0);
    }

    pub fn open_status_file(&self, content: Blob) -> FileHandle {
        let handle = self.new_handle();
        self.status_files.lock().insert(handle.0, content);
        handle
    }

    pub fn status_file(&self, handle: FileHandle) -> Blob {
        self.status_files.lock().get(&handle.0).cloned().unwrap_or_default()
    }

    /// Closes a status file. Returns false if the handle is not one.
    pub fn close_status_file(&self, handle: FileHandle) -> bool {
        self.status_files.lock().remove(&handle.0).is_some()
    }
}
