//! Holds what a view needs from its source: options, the cache, and somewhere to warn.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::cache::Cache;
use super::journal::Journal;
use super::options::Options;
use crate::blob::Blob;
use crate::error::{ErrorContext, Result, ensure};
use crate::store::filesystem::{Weakness, with_slashes};
use crate::store::state::StateDir;
use crate::store::{self, EditedFile, Replacement, Safeguards, Volume};
use crate::warning::{Note, WarningKind};

type ChangeObserver = Box<dyn Fn(&[PathBuf]) + Send + Sync>;

/// What all the containers of a source have in common.
pub struct SourceContext {
    volume: Volume,
    options: Options,
    /// The content of the file that `options.palette` names.
    palette_file: Option<Blob>,
    cache: Arc<Cache>,
    journal: Journal,
    state_dir: StateDir,
    /// What the filesystems have been found to lack, so that each lack is one warning.
    weaknesses: Mutex<HashSet<Weakness>>,
    counters: Mutex<HashMap<&'static str, u64>>,
    observer: OnceLock<ChangeObserver>,
}

impl SourceContext {
    pub fn new(volume: Volume, options: Options) -> Result<Arc<Self>> {
        let mut palette_file = None;
        if let Some(path) = &options.palette {
            let file = store::blob_of(path).at(path)?;
            crate::limits::check_bytes("it", file.len(), crate::limits::SAVED_PNG_BYTES)
                .at(path)?;
            palette_file = Some(file.loaded().at(path)?);
        }
        Ok(Arc::new(Self {
            palette_file,
            cache: Cache::new(options.cache_size),
            journal: Journal::default(),
            state_dir: StateDir::new(&options.state_folder, volume.root()),
            volume,
            options,
            weaknesses: Mutex::default(),
            counters: Mutex::default(),
            observer: OnceLock::new(),
        }))
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Returns the files on disk that the source is made of.
    pub fn volume(&self) -> &Volume {
        &self.volume
    }

    pub fn palette_file(&self) -> Option<&Blob> {
        self.palette_file.as_ref()
    }

    pub fn cache(&self) -> &Arc<Cache> {
        &self.cache
    }

    pub fn journal(&self) -> &Journal {
        &self.journal
    }

    /// Returns the part of the state folder that belongs to the source.
    pub fn state_dir(&self) -> &StateDir {
        &self.state_dir
    }

    /// Adds one to a counter that `relicfs status` shows.
    pub fn count(&self, counter: &'static str) {
        *self.counters.lock().entry(counter).or_default() += 1;
    }

    #[cfg(feature = "mount")]
    pub fn counter(&self, counter: &str) -> u64 {
        self.counters.lock().get(counter).copied().unwrap_or(0)
    }

    /// Has `observer` told of the paths that another program has changed, as they are noticed.
    #[cfg(feature = "mount")]
    pub fn observe_outside_changes(&self, observer: impl Fn(&[PathBuf]) + Send + Sync + 'static) {
        self.observer.get_or_init(|| Box::new(observer));
    }

    pub(super) fn announce_outside_change(&self, paths: &[PathBuf]) {
        if let Some(observer) = self.observer.get() {
            observer(paths);
        }
    }

    /// Returns what a replacement must keep. It fails if the options allow no replacement.
    pub fn safeguards<'a>(
        &'a self,
        discards_edits: bool,
        edited: &'a [EditedFile],
    ) -> Result<Safeguards<'a>> {
        let Options { state_folder, backup, read_only, .. } = &self.options;
        ensure!(!read_only, invalid, "the mount is read-only; give its source instead");
        Ok(Safeguards { state_folder, backup: *backup, discards_edits, edited })
    }

    /// Returns the warnings in the report of a replacement, without those given before.
    pub fn new_warnings(&self, report: &Replacement) -> Vec<Note> {
        let mut warnings = report.warnings.clone();
        for &weakness in &report.weaknesses {
            if self.weaknesses.lock().insert(weakness) {
                warnings.push(weakness.warning());
            }
        }
        warnings
    }
}

/// Says where one container stands in its source.
#[derive(Clone)]
pub struct ViewContext {
    source: Arc<SourceContext>,
    /// The container's path in the tree. It is the root if the container is the whole source.
    path: PathBuf,
    file_name: PathBuf,
}

impl ViewContext {
    pub fn new(source: Arc<SourceContext>, path: PathBuf, file_name: PathBuf) -> Self {
        Self { source, path: with_slashes(path), file_name }
    }

    /// Returns the context of another container of the same source.
    pub fn beside(&self, path: PathBuf, file_name: PathBuf) -> Self {
        Self::new(self.source.clone(), path, file_name)
    }

    pub fn source(&self) -> &SourceContext {
        &self.source
    }

    pub fn options(&self) -> &Options {
        &self.source.options
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn file_name(&self) -> &Path {
        &self.file_name
    }

    /// Returns the path in the tree of something inside the container.
    pub fn path_of(&self, inner: &str) -> PathBuf {
        with_slashes(PathBuf::from_iter(self.path.iter().chain(Path::new(inner))))
    }

    /// Returns what messages call the container. The root of a tree goes by its file's name.
    pub fn label(&self) -> &Path {
        if self.path.as_os_str().is_empty() { &self.file_name } else { &self.path }
    }

    /// Warns about something inside the container.
    pub fn warn(&self, inner: &str, kind: WarningKind, message: impl Display) {
        self.source.journal.warn(&self.path_of(inner), kind, message);
    }

    pub fn warn_about_container(&self, kind: WarningKind, message: impl Display) {
        self.source.journal.warn(self.label(), kind, message);
    }
}
