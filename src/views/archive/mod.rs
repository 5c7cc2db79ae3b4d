//! A Mohawk archive as folders of files.

mod changes;
mod edit;
mod history;
mod names;
mod previews;
mod slot;
mod verify;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::cache::Share;
use super::verify::Verdict;
use super::view::{Change, Edit, Item, Knowledge, PREVIEWS, Plan, Setting, View, comparable};
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::media::Asset;
use crate::mohawk::{Archive, Key, PaletteBook};
pub use names::tame;
use names::{Address, Folders};
use slot::Slot;

pub struct ArchiveView {
    archive: Archive,
    setting: Setting,
    folders: Folders,
    /// Made on first use, and handed on to later views while the resource stays the same.
    slots: Mutex<HashMap<Key, Arc<Slot>>>,
    palettes: OnceLock<PaletteBook>,
    /// The palettes that earlier views served.
    earlier_palettes: Vec<Arc<PaletteBook>>,
    seen_previews: Mutex<previews::Seen>,
    /// For what depends on several resources, and so lasts no longer than this view.
    cache: Share,
}

impl ArchiveView {
    pub fn new(file: Blob, setting: Setting) -> Result<Self> {
        let archive = Archive::read(file)?;
        Ok(Self {
            folders: Folders::new(archive.tags()),
            cache: setting.shared.cache.share(),
            archive,
            setting,
            slots: Mutex::default(),
            palettes: OnceLock::new(),
            earlier_palettes: Vec::new(),
            seen_previews: Mutex::default(),
        })
    }

    fn palettes(&self) -> &PaletteBook {
        self.palettes
            .get_or_init(|| PaletteBook::of(&self.archive, self.setting.shared.palette.clone()))
    }
}

impl View for ArchiveView {
    fn item(&self, path: &str) -> Option<Item> {
        if self.setting.is_preview(path) {
            return self.preview_item(path);
        }
        if path.is_empty() || self.folders.tag(path).is_some() {
            return Some(Item::Folder);
        }
        Some(self.shape(self.address(path)?).map_or(Item::Folder, Item::File))
    }

    fn names(&self, folder: &str) -> Vec<String> {
        if folder.is_empty() {
            self.archive.flaws.iter().for_each(|flaw| self.setting.warn("", flaw));
            let previews = self.setting.is_preview(PREVIEWS).then(|| PREVIEWS.into());
            self.folders.names().into_iter().chain(previews).collect()
        } else if self.setting.is_preview(folder) {
            self.preview_names(folder)
        } else if let Some(tag) = self.folders.tag(folder) {
            self.archive.keys_of(tag).map(|key| self.file_name(key.into())).collect()
        } else {
            let images = self.address(folder).into_iter().flat_map(|bank| self.images(bank.key));
            images.map(|image| self.file_name(image)).collect()
        }
    }

    fn asset(self: Arc<Self>, path: &str) -> Result<Asset> {
        if self.setting.is_preview(path) {
            return self.preview_asset(path);
        }
        self.decode(self.address(path).ok_or(Error::os(libc::ENOENT))?)
    }

    fn accepts(&self, path: &str) -> bool {
        let target = self.target(path).filter(|target| !target.is_alias);
        target.is_some_and(|Target { address, .. }| {
            address.image.is_none_or(|n| n <= self.images(address.key).len())
        })
    }

    fn suggestion(&self, path: &str) -> Option<String> {
        self.meant(path)
    }

    fn plan(&self, edits: &[Edit], original: Option<&Blob>) -> Plan {
        self.plan_edits(edits, original)
    }

    fn imports(&self, path: &str) -> bool {
        self.target(path).is_some()
    }

    fn palettes_of(&self, path: &str) -> Vec<String> {
        let sources = self
            .address(path)
            .into_iter()
            .flat_map(|picture| self.palettes().sources_for(picture.key.id));
        sources.map(|key| self.path(key.into())).collect()
    }

    fn differences(self: Arc<Self>, original: Arc<dyn View>) -> Result<Vec<(String, Change)>> {
        let differences = self.differences_from(&*comparable(original)?)?;
        Ok(differences.into_iter().map(|difference| (difference.path, difference.change)).collect())
    }

    fn plan_revert(self: Arc<Self>, original: Arc<dyn View>, path: &str) -> Result<Plan> {
        self.revert(&*comparable(original)?, path)
    }

    fn plan_removal(&self, path: &str) -> Result<Plan> {
        self.remove(path)
    }

    fn successor(&self, file: Blob, knowledge: Knowledge) -> Result<(Arc<dyn View>, Vec<String>)> {
        if !Archive::has_signature(&file.read(0, 12)?) {
            return Ok((super::container::view_of(file, &self.setting)?, vec![String::new()]));
        }
        let mut next = Self::new(file, self.setting.clone())?;
        let mut changed = next.inherit(self, knowledge);
        if self.setting.is_preview(PREVIEWS) {
            changed.extend(next.changed_previews(self));
        }
        Ok((Arc::new(next), changed))
    }

    fn verify(&self) -> Vec<Verdict> {
        self.verify_resources()
    }
}

/// Where a save goes, and how it is converted.
struct Target {
    address: Address,
    codec: &'static dyn crate::mohawk::Codec,
    /// A `.bin` for a resource that is shown converted. Only `import` takes those.
    is_alias: bool,
}
