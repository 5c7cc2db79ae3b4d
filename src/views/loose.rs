//! A sound or a tune that has been taken out of its archive, as a folder of one file.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::cache::{Part, Share};
use super::verify::Verdict;
use super::view::{
    Change, Edit, Item, Knowledge, Plan, Setting, View, cannot_be_saved, comparable,
};
use crate::blob::{Blob, ReadAt};
use crate::error::{Error, Result};
use crate::media::Asset;
use crate::media::picture::Palette;
use crate::media::shape::FileShape;
use crate::mohawk::{Codec, RAW, Saving, Shape};

pub struct LooseView {
    file: Blob,
    setting: Setting,
    codec: &'static dyn Codec,
    name: String,
    shape: FileShape,
    cache: Share,
}

impl LooseView {
    pub fn new(file: Blob, codec: &'static dyn Codec, setting: Setting) -> Result<Self> {
        let codec = if setting.shared.options.raw { RAW } else { codec };
        let Shape::File(shape) = codec.inspect(&file)? else { return Err(Error::os(libc::EISDIR)) };
        let stem = setting.file_name.file_stem().unwrap_or_default();
        let name = format!("{}.{}", super::archive::tame(stem.as_encoded_bytes()), shape.extension);
        Ok(Self { cache: setting.shared.cache.share(), file, setting, codec, name, shape })
    }

    fn decode(&self) -> Result<Arc<Asset>> {
        self.cache.get_or_load(Part::Asset { image: 0, palette: 0 }, || {
            self.setting.shared.resources_decoded.fetch_add(1, Ordering::Relaxed);
            let asset = self.codec.decode(&self.file, &Palette::default())?;
            let is_decoded = asset.served().is_in_memory();
            Ok((Arc::new(asset), is_decoded.then_some(self.shape.len)))
        })
    }

    fn plan_becoming(&self, file: Blob) -> Result<Plan> {
        Ok(match file.same_as(&self.file)? {
            true => Plan::default(),
            false => Plan::copying(vec![self.name.clone()], file),
        })
    }
}

impl View for LooseView {
    fn item(&self, path: &str) -> Option<Item> {
        match path {
            "" => Some(Item::Folder),
            _ => self.accepts(path).then(|| Item::File(self.shape.clone())),
        }
    }

    fn names(&self, folder: &str) -> Vec<String> {
        Vec::from_iter(folder.is_empty().then(|| self.name.clone()))
    }

    fn asset(self: Arc<Self>, _: &str) -> Result<Asset> {
        Ok(Asset::clone(&*self.decode()?))
    }

    fn accepts(&self, path: &str) -> bool {
        path == self.name
    }

    fn suggestion(&self, _: &str) -> Option<String> {
        Some(self.name.clone())
    }

    fn plan(&self, edits: &[Edit], _: Option<&Blob>) -> Plan {
        let mut plan = Plan::default();
        let Some(Edit { path, file, .. }) = edits.last() else { return plan };
        let converted = plan.attempt(path, self.setting.shared.options.strict, |notes| {
            if !self.shape.writable {
                return self
                    .decode()?
                    .is_same_as(file)?
                    .then(Plan::default)
                    .ok_or_else(cannot_be_saved);
            }
            let (old, shared) = (Some(&self.file), &Palette::default().into());
            let stored = self.codec.encode(file, &mut Saving { old, peers: &[], shared, notes })?;
            // Otherwise the file could not be mounted again.
            super::container::view_of(stored.clone(), &self.setting)
                .map_err(Error::in_saved_file)?;
            self.plan_becoming(stored)
        });
        Plan { warnings: plan.warnings, errors: plan.errors, ..converted.unwrap_or_default() }
    }

    fn differences(self: Arc<Self>, original: Arc<dyn View>) -> Result<Vec<(String, Change)>> {
        let changed = self.plan_revert(original, "")?.changed;
        Ok(changed.into_iter().map(|path| (path, Change::Changed)).collect())
    }

    fn plan_revert(self: Arc<Self>, original: Arc<dyn View>, _: &str) -> Result<Plan> {
        self.plan_becoming(comparable::<Self>(original)?.file.clone())
    }

    fn plan_removal(&self, _: &str) -> Result<Plan> {
        Err(Error::invalid("it is all that this file holds, so delete the file instead"))
    }

    fn successor(&self, file: Blob, _: Knowledge) -> Result<(Arc<dyn View>, Vec<String>)> {
        Ok((super::container::view_of(file, &self.setting)?, vec![String::new()]))
    }

    fn verify(&self) -> Vec<Verdict> {
        let (kind, path) = (self.shape.extension.into(), self.setting.label(&self.name));
        vec![Verdict { kind, path, outcome: self.codec.reproduce(&self.file).into() }]
    }
}
