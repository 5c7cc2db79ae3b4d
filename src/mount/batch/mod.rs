//! Holds the saves that `--batch` has accepted and not yet packed into their containers.

mod log;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use parking_lot::Mutex;

use self::log::SaveOptions;
pub use self::log::{Log, Recovered, Stamp};
use super::snapshot::Snapshot;
use crate::error::Result;
use crate::store::Permissions;
use crate::store::state::StateDir;
use crate::tree::edit::Save;
use crate::tree::node::NodeId;
use crate::tree::{Container, Shared, Version};

pub struct Batch {
    state_dir: StateDir,
    options: SaveOptions,
    /// The pending saves, as the mount shows them.
    files: Mutex<BTreeMap<PathBuf, Snapshot>>,
    containers: Mutex<HashMap<PathBuf, Arc<ContainerBatch>>>,
}

/// The pending saves of one container.
struct ContainerBatch {
    container: Arc<Container>,
    /// This is held while saves are packed.
    packing: Mutex<()>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The saves that packing has not taken yet, in their order.
    open: Option<Round>,
    /// The log and the nodes of the saves that are being packed.
    being_packed: Option<(Log, HashSet<NodeId>)>,
    /// The version that our latest commit has installed, or is about to.
    latest_version: Option<Stamp>,
}

/// The saves that one packing will take, with their log.
struct Round {
    log: Log,
    saves: Vec<PendingSave>,
    nodes: HashSet<NodeId>,
    last_save: Instant,
}

pub struct PendingSave {
    pub path: PathBuf,
    pub save: Save,
    /// The time that the mount shows for it.
    pub modified: SystemTime,
}

impl Batch {
    pub fn new(shared: &Shared) -> Result<Arc<Self>> {
        let batch = Arc::new(Self {
            state_dir: shared.state_dir().clone(),
            options: SaveOptions::of(shared.options())?,
            files: Mutex::default(),
            containers: Mutex::default(),
        });
        let weak = Arc::downgrade(&batch);
        shared.observe_installs(move |container, file| {
            if let (Some(batch), Ok(stamp)) = (weak.upgrade(), Stamp::of(file)) {
                batch.note_own_version(container, stamp);
            }
        });
        Ok(batch)
    }

    fn of_container(&self, container: &Path) -> Option<Arc<ContainerBatch>> {
        self.containers.lock().get(container).cloned()
    }

    /// Notes a commit of ours in the logs, so that after a crash it does not pass for another's.
    fn note_own_version(&self, container: &Path, stamp: Stamp) {
        let Some(batch) = self.of_container(container) else { return };
        let State { open, being_packed, latest_version } = &mut *batch.state.lock();
        *latest_version = Some(stamp);
        let logs =
            [open.as_mut().map(|round| &mut round.log), being_packed.as_mut().map(|(log, _)| log)];
        for log in logs.into_iter().flatten() {
            // Without the note, a recovery would keep the saves as files in place of packing them.
            let _ = log.add_version(stamp);
        }
    }

    /// Makes a save durable, and shows it. Returns true if it is the first since packing last began.
    pub fn add(
        &self,
        container: &Arc<Container>,
        version: &Version,
        save: &Save,
        permissions: Permissions,
    ) -> Result<bool> {
        let key = container.context().path().to_owned();
        let new = || {
            Arc::new(ContainerBatch {
                container: container.clone(),
                packing: Mutex::new(()),
                state: Mutex::default(),
            })
        };
        let batch = self.containers.lock().entry(key).or_insert_with(new).clone();
        let State { open, latest_version, .. } = &mut *batch.state.lock();
        let round = match open {
            Some(round) => round,
            None => {
                let log = Log::create(&self.state_dir, self.options.clone())?;
                open.insert(Round {
                    log,
                    saves: Vec::new(),
                    nodes: HashSet::new(),
                    last_save: Instant::now(),
                })
            }
        };
        for stamp in [Some(Stamp::of(&version.file)?), *latest_version].into_iter().flatten() {
            round.log.add_version(stamp)?;
        }
        let path = container.context().path_of(&save.target.path);
        let (content, modified) = (round.log.add_save(&path, &save.content)?, SystemTime::now());
        self.files
            .lock()
            .insert(path.clone(), Snapshot::file(content.clone(), modified, permissions));
        round.saves.push(PendingSave { path, save: Save { content, ..save.clone() }, modified });
        round.nodes.insert(save.target.id);
        round.last_save = Instant::now();
        Ok(round.saves.len() == 1)
    }

    /// Takes a container's pending saves, and has `pack` deal with them. They are shown until it
    /// returns. It gets only the last save of each file, and returns whether the log may go.
    pub fn take(&self, container: &Path, pack: impl FnOnce(&[PendingSave]) -> bool) -> Result<()> {
        let Some(batch) = self.of_container(container) else { return Ok(()) };
        let _packing = batch.packing.lock();
        let mut state = batch.state.lock();
        let Some(Round { log, saves, nodes, .. }) = state.open.take() else { return Ok(()) };
        state.being_packed = Some((log, nodes));
        drop(state);

        let saves = latest_of_each(saves, |pending| pending.path.clone());
        let is_dealt_with = pack(&saves);
        let mut files = self.files.lock();
        for pending in &saves {
            if files.get(&pending.path).is_some_and(|shown| shown.modified == pending.modified) {
                files.remove(&pending.path);
            }
        }
        drop(files);
        let packed = batch.state.lock().being_packed.take();
        match packed {
            Some((log, _)) if is_dealt_with => log.remove(),
            _ => Ok(()),
        }
    }

    /// Returns when a container last got a save that packing has not taken yet.
    pub fn last_save(&self, container: &Path) -> Option<Instant> {
        Some(self.of_container(container)?.state.lock().open.as_ref()?.last_save)
    }

    /// Returns the containers that have had saves, and lie under a path or have it inside them.
    pub fn containers_near(&self, path: &Path) -> Vec<Arc<Container>> {
        let containers = self.containers.lock();
        let near =
            containers.iter().filter(|(key, _)| key.starts_with(path) || path.starts_with(key));
        near.map(|(_, batch)| batch.container.clone()).collect()
    }

    pub fn has_node(&self, container: &Path, node: NodeId) -> bool {
        let Some(batch) = self.of_container(container) else { return false };
        let state = batch.state.lock();
        state.open.as_ref().is_some_and(|round| round.nodes.contains(&node))
            || state.being_packed.as_ref().is_some_and(|(_, nodes)| nodes.contains(&node))
    }

    pub fn pending(&self, path: &Path) -> Option<Snapshot> {
        self.files.lock().get(path).cloned()
    }

    pub fn len(&self) -> usize {
        self.files.lock().len()
    }

    fn paths_under(&self, folder: &Path) -> Vec<PathBuf> {
        let files = self.files.lock();
        let later = files.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
        later.map(|(path, _)| path).take_while(|path| path.starts_with(folder)).cloned().collect()
    }

    pub fn has_files_under(&self, folder: &Path) -> bool {
        !self.paths_under(folder).is_empty()
    }

    /// Returns the names of the pending saves in a folder.
    pub fn names_in(&self, folder: &Path) -> Vec<OsString> {
        let paths =
            self.paths_under(folder).into_iter().filter(|path| path.parent() == Some(folder));
        paths.filter_map(|path| Some(path.file_name()?.to_owned())).collect()
    }
}

/// Keeps the last of the saves of each path, in the place of its first. That keeps a bank's new
/// images in their order.
pub fn latest_of_each<T>(saves: Vec<T>, path_of: impl Fn(&T) -> PathBuf) -> Vec<T> {
    let (mut latest, mut places) = (Vec::new(), HashMap::new());
    for save in saves {
        let place = *places.entry(path_of(&save)).or_insert(latest.len());
        if place == latest.len() {
            latest.push(save);
        } else {
            latest[place] = save;
        }
    }
    latest
}
