//! Finds the logs that concern a source, by whichever path their mounts opened its archives.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::log::{FOLDER, LogHeader, LogOrigin};
use crate::error::{ErrorContext, Result};
use crate::store::filesystem::{self, if_exists};
use crate::store::state::StateDir;
use crate::tree::source::Source;

/// A log that holds saves for one of a source's containers.
pub struct FoundLog {
    pub path: PathBuf,
    /// The source of the mount that wrote it, which its paths start from.
    pub root: PathBuf,
    pub header: Result<LogHeader>,
}

/// Returns the logs of live and of dead mounts, with the oldest first.
pub fn find_logs(source: &Source) -> Result<Vec<FoundLog>> {
    let search = LogSearch { source, files: OnceCell::new() };
    let mut found = Vec::new();
    for state_dir in entries_of(&source.context().options().state_folder)? {
        for path in entries_of(&state_dir.join(FOLDER))? {
            let Some(header) = LogHeader::read(&path).transpose() else { continue };
            let root = match &header {
                Ok(LogHeader { place: Some(place), options, .. }) => {
                    let is_ours = search.has_container(place, options.overlay.as_deref())?;
                    is_ours.then(|| place.source.clone())
                }
                _ => search.owner_of(&state_dir),
            };
            if let Some(root) = root {
                found.push(FoundLog { path, root, header });
            }
        }
    }
    found.sort_by(|a, b| a.path.file_name().cmp(&b.path.file_name()));
    Ok(found)
}

fn entries_of(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match folder.read_dir() {
        // A state folder that is closed to us holds no log of ours.
        Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => None,
        entries => if_exists(entries).at(folder)?,
    };
    entries.into_iter().flatten().map(|entry| Ok(entry.at(folder)?.path())).collect()
}

struct LogSearch<'a> {
    source: &'a Source,
    /// The real paths of the source's containers, which links may lead anywhere. They are listed
    /// only if some log is not plainly the source's.
    files: OnceCell<HashSet<PathBuf>>,
}

impl LogSearch<'_> {
    fn files(&self) -> &HashSet<PathBuf> {
        self.files.get_or_init(|| {
            let root = self.source.volume().root();
            let containers = self.source.containers().flatten();
            containers
                .flat_map(|it| filesystem::resolved(&root.join(it.context().path())))
                .collect()
        })
    }

    /// Returns whether the source has the container of a log, or its copy in an overlay.
    fn has_container(&self, place: &LogOrigin, overlay: Option<&Path>) -> Result<bool> {
        let root = self.source.volume().root();
        let file: PathBuf = place.source.iter().chain(&place.container).collect();
        if file.starts_with(root) {
            return Ok(true);
        }
        let mut candidates = vec![filesystem::resolved(&file)?];
        if let Some(overlay) = overlay {
            let name = file.file_name().unwrap_or_default();
            candidates.push(overlay.join(place.container.with_file_name(name)));
        }
        Ok(candidates.iter().any(|file| file.starts_with(root) || self.files().contains(file)))
    }

    /// Returns the path that a part of the state folder is named after, if that is the source, a
    /// folder around it, or something in it. This serves logs that do not name their source.
    fn owner_of(&self, state_dir: &Path) -> Option<PathBuf> {
        let home = &self.source.context().options().state_folder;
        let is_owner = |path: &&Path| StateDir::new(home, path).path == state_dir;
        let around = self.source.volume().root().ancestors().find(is_owner);
        let inside = || self.files().iter().flat_map(|file| file.ancestors()).find(is_owner);
        around.or_else(inside).map(Path::to_owned)
    }
}
