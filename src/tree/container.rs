//! One archive or movie on disk: its current view, its files' times, and its commits.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use super::archive::ArchiveView;
use super::loose::LooseView;
use super::movie::MovieView;
use super::view::{Item, Knowledge, Plan, Setting, View};
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::media::Asset;
use crate::mohawk::{Archive, codec_for_loose, older_container};
use crate::smacker::Header;
use crate::store::{Identity, Opened, Permissions, Place};

/// How often a commit starts again because a program that takes no lock got in first.
const ATTEMPTS: usize = 20;

/// Whether a file is shown as a folder, by its first bytes. A loose sound or tune is so only as
/// the whole source.
pub fn is_container(file: &Blob, path: &Path) -> Result<bool> {
    let head = file.read(0, 12)?;
    let is_loose = path.as_os_str().is_empty() && codec_for_loose(&head).is_some();
    Ok(is_loose || Archive::has_signature(&head) || Header::has_signature(&head))
}

pub fn view_of(file: Blob, setting: &Setting) -> Result<Arc<dyn View>> {
    let head = file.read(0, 12)?;
    if Archive::has_signature(&head) {
        Ok(Arc::new(ArchiveView::new(file.clone(), setting.clone())?))
    } else if Header::has_signature(&head) {
        Ok(Arc::new(MovieView::new(file.clone(), setting.clone())?))
    } else if let Some(codec) = codec_for_loose(&head) {
        Ok(Arc::new(LooseView::new(file.clone(), codec, setting.clone())?))
    } else if let Some(kind) = older_container(&head, file.len()) {
        Err(Error::unsupported(format_args!(
            "this looks like {kind}, an older relative of Mohawk that relicfs does not open"
        )))
    } else {
        Err(Error::invalid(
            "neither a Mohawk archive nor a Smacker movie, going by its first bytes",
        )
        .advise("give one of those, or the game's folder"))
    }
}

pub struct Container {
    pub setting: Setting,
    pub place: Place,
    state: Mutex<State>,
    /// Our own threads queue here rather than poll the file's lock.
    committing: Mutex<()>,
}

struct State {
    opened: Opened,
    view: Arc<dyn View>,
    writable: bool,
    first_time: SystemTime,
    latest_time: SystemTime,
    /// When each path, or all under it, last changed.
    times: HashMap<String, SystemTime>,
}

/// A file or folder as it was at one moment.
#[derive(Clone)]
pub struct Entry {
    pub item: Item,
    pub modified: SystemTime,
    pub permissions: Permissions,
    pub(super) content: Option<(Arc<dyn View>, String)>,
}

impl Entry {
    pub fn is_folder(&self) -> bool {
        matches!(self.item, Item::Folder)
    }

    pub fn len(&self) -> u64 {
        if let Item::File(shape) = &self.item { shape.len } else { 0 }
    }

    fn file(&self) -> Result<(Arc<dyn View>, &str)> {
        let content = self.content.as_ref().filter(|_| !self.is_folder());
        content.map(|(view, path)| (view.clone(), &**path)).ok_or_else(|| Error::os(libc::EISDIR))
    }

    pub fn asset(&self) -> Result<Asset> {
        self.file().and_then(|(view, path)| view.asset(path))
    }

    pub fn served(&self) -> Result<Blob> {
        self.file().and_then(|(view, path)| view.served(path))
    }
}

impl Container {
    pub fn new(setting: Setting, place: Place, opened: Opened) -> Result<Self> {
        let time = opened.metadata.modified()?;
        let state = State {
            view: view_of(opened.blob(), &setting)?,
            opened,
            writable: false,
            first_time: time,
            latest_time: time,
            times: HashMap::new(),
        };
        Ok(Self { setting, place, state: Mutex::new(state), committing: Mutex::new(()) })
    }

    /// The state, reloaded first if another program has changed the file.
    fn fresh(&self) -> Result<parking_lot::MutexGuard<'_, State>> {
        let mut state = self.state.lock();
        let now = Identity::of(&self.place.metadata()?);
        let before = state.opened.identity();
        if now != before {
            let intact = !now.is_same_inode(&before) && state.opened.is_intact();
            let knowledge = if intact { Knowledge::Replaced } else { Knowledge::Overwritten };
            self.adopt(&mut state, self.place.open()?, knowledge)?;
            state.writable = false;
        }
        Ok(state)
    }

    fn adopt(&self, state: &mut State, opened: Opened, knowledge: Knowledge) -> Result<()> {
        let (view, changed) = state.view.successor(opened.blob(), knowledge)?;
        state.latest_time =
            opened.metadata.modified()?.max(state.latest_time + Duration::from_millis(1));
        (state.view, state.opened) = (view, opened);
        self.setting
            .shared
            .changed
            .lock()
            .extend(changed.iter().map(|path| self.setting.path_of(path)));
        let time = state.latest_time;
        state.times.extend(changed.into_iter().map(|path| (path, time)));
        Ok(())
    }

    pub fn view(&self) -> Result<Arc<dyn View>> {
        Ok(self.fresh()?.view.clone())
    }

    pub fn entry(&self, path: &str) -> Result<Option<Entry>> {
        let mut state = self.fresh()?;
        state.writable = state.writable || self.place.check_writable().is_ok();
        let ancestors = path.match_indices('/').map(|(end, _)| &path[..end]).chain(["", path]);
        let changed = ancestors.filter_map(|path| state.times.get(path)).max();
        let (modified, latest) = (changed.copied().unwrap_or(state.first_time), state.latest_time);
        let allow_other = self.setting.shared.options.allow_other;
        let permissions =
            Permissions::inherited(&state.opened.metadata, allow_other).writable_if(state.writable);
        let view = state.view.clone();
        drop(state);

        Ok(view.item(path).map(|item| {
            let (modified, permissions) = match &item {
                Item::Folder => (latest, permissions.for_folder()),
                Item::File(shape) => (modified, permissions.writable_if(shape.writable)),
            };
            Entry { item, modified, permissions, content: Some((view, path.to_owned())) }
        }))
    }

    /// The content before the first edit, if it has been kept.
    pub fn original(&self) -> Result<Option<Blob>> {
        Ok(self.place.original()?.map(|original| original.blob()))
    }

    /// The same as a view.
    pub fn original_view(&self) -> Result<Option<Arc<dyn View>>> {
        self.original()?
            .map(|file| view_of(file, &self.setting).map_err(|error| error.within("its backup")))
            .transpose()
    }

    /// Plans against the latest content and writes the result, durably, with other writers kept
    /// out. Returns the paths that changed.
    pub fn commit(
        &self,
        mut plan: impl FnMut(&Arc<dyn View>) -> Result<Arc<Plan>>,
    ) -> Result<Vec<String>> {
        let _committing = self.committing.lock();
        for _ in 0..ATTEMPTS {
            let lock = self.place.lock()?;
            let view = match self.fresh()? {
                state if state.opened.identity() == lock.identity() => state.view.clone(),
                _ => continue,
            };
            let plan = plan(&view)?;
            if let Some((_, error)) = plan.errors.first() {
                return Err(error.clone());
            }
            if let Some(writer) = &plan.writer {
                let staged = lock.stage(self.setting.shared.options.backup, |out| writer(out));
                let mut state = self.state.lock();
                if !lock.is_current() {
                    continue;
                }
                let installed = staged?.install()?;
                self.adopt(
                    &mut state,
                    installed.opened.clone(),
                    Knowledge::Committed(&plan.changed),
                )?;
                drop(state);
                installed.sync()?;
            }
            plan.changed
                .iter()
                .for_each(|path| self.setting.shared.journal.saved(&self.setting.label(path)));
            plan.warnings.iter().for_each(|(path, warning)| self.setting.warn(path, warning));
            return Ok(plan.changed.clone());
        }
        Err(Error::system(libc::EBUSY, "another program keeps changing it"))
    }
}
