//! Shows the gallery's files on a mount, and keeps its scripts until a container changes.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::SystemTime;

use parking_lot::Mutex;

use super::snapshot::Snapshot;
use crate::blob::Blob;
use crate::error::Result;
use crate::ops::gallery::{self, GalleryFile};
use crate::store::Permissions;
use crate::tree::Source;
use crate::tree::view::View;

/// The scripts that have been made, with the versions of the containers that they describe.
#[derive(Default)]
struct Scripts {
    views: Vec<Weak<dyn View>>,
    by_path: HashMap<PathBuf, Snapshot>,
}

pub struct Gallery {
    started: SystemTime,
    scripts: Mutex<Scripts>,
}

/// Returns a read-only file. Only the mount's owner may read it, since it tells of every container.
pub fn private_file(bytes: Blob, modified: SystemTime) -> Snapshot {
    Snapshot::file(bytes, modified, Permissions::ours(0o400))
}

impl Gallery {
    pub fn new(started: SystemTime) -> Self {
        Self { started, scripts: Mutex::default() }
    }

    pub fn find(&self, source: &Source, path: &Path) -> Result<Option<Snapshot>> {
        let is_script = path.extension().is_some_and(|extension| extension == "js");
        let mut views = Vec::new();
        if is_script {
            for version in source.containers().flatten().flat_map(|it| it.version()) {
                views.push(Arc::downgrade(&version.view));
            }
            let mut scripts = self.scripts.lock();
            if !are_same(&scripts.views, &views) {
                *scripts = Scripts { views: views.clone(), by_path: HashMap::new() };
            }
            if let Some(script) = scripts.by_path.get(path) {
                return Ok(Some(script.clone()));
            }
        }

        let modified = if is_script { SystemTime::now() } else { self.started };
        let snapshot = match gallery::find(source, &OnceCell::new(), path)? {
            None => return Ok(None),
            Some(GalleryFile::Folder) => Snapshot::folder(Permissions::ours(0o500)),
            Some(GalleryFile::Text(bytes)) => private_file(bytes, modified),
            Some(GalleryFile::Original(entry)) => entry.into(),
        };
        let mut scripts = self.scripts.lock();
        if is_script && are_same(&scripts.views, &views) {
            scripts.by_path.insert(path.to_owned(), snapshot.clone());
        }
        Ok(Some(snapshot))
    }
}

fn are_same(first: &[Weak<dyn View>], second: &[Weak<dyn View>]) -> bool {
    first.len() == second.len() && first.iter().zip(second).all(|(a, b)| a.ptr_eq(b))
}
