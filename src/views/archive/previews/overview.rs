//! Draws an archive's `previews/pictures.png`, a contact sheet of the pictures that are in no bank.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::media::contact_sheet::ContactSheet;
use crate::media::file_info::FileInfo;
use crate::media::picture::Picture;
use crate::mohawk::{Key, Tag};
use crate::tree::cache::CacheMap;
use crate::views::archive::resources::Resources;

pub const OVERVIEW_FILE: &str = "pictures.png";
/// The sheet shows these types, in this order.
const TAGS: [Tag; 4] = [*b"tBMP", *b"SHAP", *b"WDIB", *b"PICT"];

/// The contact sheet of one version of an archive.
pub struct Overview {
    resources: Arc<Resources>,
    drawn: CacheMap<(), Picture>,
}

impl Overview {
    pub fn new(resources: Arc<Resources>) -> Self {
        Self { drawn: resources.context().source().cache().map(), resources }
    }

    /// Describes the sheet without decoding a pixel. Returns `None` if there is no such picture.
    pub fn describe(&self) -> Result<Option<FileInfo>> {
        let sheet = self.lay_out()?.map(|(sheet, _)| sheet.picture_info());
        Ok(sheet.map(|picture_info| FileInfo::picture(picture_info, false).read_only()))
    }

    pub fn draw(&self) -> Result<Arc<Picture>> {
        self.drawn.get_or_load((), || {
            let (sheet, keys) = self.lay_out()?.ok_or_else(Error::not_found)?;
            let picture = sheet.draw(|n| self.resources.decode(keys[n].into())?.into_picture())?;
            let bytes = picture.pixels.len() as u64;
            Ok((picture, Some(bytes)))
        })
    }

    /// Returns whether the sheet may differ from that of `old`, given the paths that do.
    pub fn is_stale(&self, old: &Self, stale: &[String]) -> bool {
        let folders = TAGS.map(|tag| self.resources.folders().name(tag));
        let is_single_picture = |path: &String| {
            let (folder, name) = path.split_once('/').unwrap_or((path, ""));
            folders.iter().any(|own| own == folder) && !name.contains('/')
        };
        stale.iter().any(is_single_picture) || !self.candidates().eq(old.candidates())
    }

    fn candidates(&self) -> impl Iterator<Item = Key> {
        TAGS.into_iter().flat_map(|tag| self.resources.archive().keys_of(tag))
    }

    fn lay_out(&self) -> Result<Option<(ContactSheet, Vec<Key>)>> {
        let mut keys = Vec::new();
        let mut width = 1;
        let mut height = 1;
        for key in self.candidates() {
            if let Some(picture) = self.resources.info(key.into())?.and_then(|it| it.picture_info())
            {
                width = width.max(picture.width);
                height = height.max(picture.height);
                keys.push(key);
            }
        }
        if keys.is_empty() {
            return Ok(None);
        }
        let labels = keys.iter().map(|key| key.id.to_string()).collect();
        Ok(Some((ContactSheet::new(labels, width, height), keys)))
    }
}
