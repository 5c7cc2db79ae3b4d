//! Shows each bank as sprite sheets, with a JSON file that describes each sheet.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;

use super::names::{image_stem, key_in};
use super::node::{Address, ArchiveNode, SheetAddress};
use super::resources::Resources;
use crate::blob::Blob;
use crate::error::{Error, ParseResult, Result};
use crate::media::Asset;
use crate::media::aseprite::{self, SheetData};
use crate::media::file_info::FileInfo;
use crate::media::picture::{Palette, Picture, PictureInfo};
use crate::media::sprite_sheet::{SheetLayout, SpriteSize};
use crate::mohawk::{Key, Tag, holds_banks};
use crate::tree::cache::digest_of;

/// This many earlier layouts of an archive's sheets are remembered.
const REMEMBERED_LAYOUTS: usize = 256;

/// The sheets of one bank.
type Layouts = Arc<Vec<SheetLayout>>;

pub struct Sheets {
    resources: Arc<Resources>,
    /// The banks that have been looked at, each with a digest of what its sheets are made from.
    seen: Mutex<HashMap<Key, (Layouts, u64)>>,
    /// The layouts that earlier versions were shown in, with the latest first. An editor may still
    /// have such a sheet open.
    earlier: VecDeque<(Key, Layouts)>,
}

/// Lays out a bank's sheets. Anything but a bank with sprites in a shared palette has none.
pub fn lay_out(resources: &Resources, bank: Key) -> Result<Vec<SheetLayout>> {
    if !holds_banks(bank.tag) || !resources.contains(bank) {
        return Ok(Vec::new());
    }
    let (hot_spots, mut sprites) = (resources.hot_spots(bank)?, Vec::new());
    for (index, image) in resources.shown(bank)?.images().iter().enumerate() {
        if image.info.uses_shared_palette()
            && let Some(PictureInfo { width, height, .. }) = image.info.picture_info()
        {
            let hot_spot = hot_spots.as_ref().map(|all| all.points[index]);
            sprites.push(SpriteSize { index, width, height, hot_spot });
        }
    }
    Ok(SheetLayout::lay_out(&sprites))
}

impl Sheets {
    pub fn new(resources: Arc<Resources>) -> Self {
        Self { resources, seen: Mutex::default(), earlier: VecDeque::new() }
    }

    pub fn layouts(&self, bank: Key) -> Result<Layouts> {
        Ok(self.examine(bank)?.0)
    }

    /// Goes through the layouts that a sheet has had on this mount, starting with the latest.
    pub fn earlier_layouts(&self, sheet: SheetAddress) -> impl Iterator<Item = &SheetLayout> {
        let of_bank = self.earlier.iter().filter(move |(bank, _)| *bank == sheet.bank);
        of_bank.filter_map(move |(_, layouts)| layouts.get(sheet.page))
    }

    fn examine(&self, bank: Key) -> Result<(Layouts, u64)> {
        if let Some(seen) = self.seen.lock().get(&bank) {
            return Ok(seen.clone());
        }
        let (layouts, mut digest) = (Arc::new(lay_out(&self.resources, bank)?), 0);
        if !layouts.is_empty() {
            let shown = self.resources.shown(bank)?;
            let images = Vec::from_iter(shown.images().iter().map(|image| image.digest));
            digest = digest_of(&(&layouts, images, self.palette(bank)?));
        }
        self.seen.lock().insert(bank, (layouts.clone(), digest));
        Ok((layouts, digest))
    }

    fn palette(&self, bank: Key) -> Result<Palette> {
        Ok(self.resources.palettes()?.palette_for(bank.id).with_transparency())
    }

    /// Returns the names of a sheet's JSON and PNG. The second sheet is `1100.sheet-2.png`.
    fn names(&self, SheetAddress { bank, page }: SheetAddress) -> [String; 2] {
        let number = if page == 0 { String::new() } else { format!("-{}", page + 1) };
        ["json", "png"]
            .map(|extension| format!("{}.sheet{number}.{extension}", self.resources.stem(bank)))
    }

    /// Returns the names of all that belongs to a bank's sheets.
    pub fn list(&self, bank: Key) -> Result<Vec<String>> {
        let pages = 0..self.layouts(bank)?.len();
        Ok(pages.flat_map(|page| self.names(SheetAddress { bank, page })).collect())
    }

    /// Finds a name in a type's folder.
    pub fn find(&self, tag: Tag, name: &str) -> Result<Option<ArchiveNode>> {
        let Some(bank) = key_in(tag, name).filter(|_| name.contains(".sheet")) else {
            return Ok(None);
        };
        for page in 0..self.layouts(bank)?.len() {
            let sheet = SheetAddress { bank, page };
            let [json, png] = self.names(sheet);
            if name == json {
                return Ok(Some(ArchiveNode::SheetData(sheet)));
            } else if name == png {
                return Ok(Some(ArchiveNode::Sheet(sheet)));
            }
        }
        Ok(None)
    }

    fn layout(&self, sheet: SheetAddress) -> Result<SheetLayout> {
        self.layouts(sheet.bank)?.get(sheet.page).cloned().ok_or_else(Error::not_found)
    }

    /// Describes a node that [`Self::find`] gave, without decoding a pixel.
    pub fn describe(&self, node: ArchiveNode) -> Result<FileInfo> {
        match node {
            ArchiveNode::Sheet(sheet) => {
                let SheetLayout { width, height, .. } = self.layout(sheet)?;
                let plain = PictureInfo::indexed(width, height);
                let info = PictureInfo { transparent: true, has_palette_digest: true, ..plain };
                Ok(FileInfo::picture(info, true))
            }
            ArchiveNode::SheetData(sheet) => {
                Ok(FileInfo::new("json", self.json(sheet, |_| Ok(0))?.len()).read_only())
            }
            _ => Err(Error::not_found()),
        }
    }

    pub fn read_picture(&self, sheet: SheetAddress) -> Result<Asset> {
        let draw = || {
            let SheetLayout { width, height, cells } = self.layout(sheet)?;
            let palette = Some(self.palette(sheet.bank)?);
            let mut picture = Picture::new(width, height, vec![0; width * height], palette);
            for cell in cells {
                if let Some(sprite) = self.sprite(sheet.bank, cell.index)? {
                    picture.draw(&sprite, cell.area.left, cell.area.top);
                }
            }
            Ok(picture)
        };
        let digest = digest_of(&(self.examine(sheet.bank)?.1, sheet.page));
        self.resources.cached_sheet(sheet.bank, digest, draw).map(Asset::Picture)
    }

    pub fn read_json(&self, sheet: SheetAddress) -> Result<Asset> {
        let checksum =
            |index| Ok(self.sprite(sheet.bank, index)?.map_or(0, |it| aseprite::checksum(&it)));
        self.json(sheet, checksum).map(Asset::File)
    }

    fn json(&self, sheet: SheetAddress, checksum: impl Fn(usize) -> Result<u32>) -> Result<Blob> {
        let (layout, [_, png]) = (self.layout(sheet)?, self.names(sheet));
        let checksums =
            layout.cells.iter().map(|cell| checksum(cell.index)).collect::<Result<_>>()?;
        Ok(SheetData { layout, checksums }.render(&png, |index| image_stem(index) + ".png"))
    }

    /// Decodes a sprite. A damaged one gives `None`, and leaves its place on the sheet empty.
    pub fn sprite(&self, bank: Key, index: usize) -> Result<Option<Arc<Picture>>> {
        let decoded = self.resources.decode(Address::of_image(bank, index));
        decoded.and_then(Asset::into_picture).ok_unless_system()
    }

    /// Takes over the layouts that `old` has shown, and returns the paths that may read differently.
    /// Nobody has seen the time of a sheet that was never looked at, so it counts as changed.
    pub fn inherit(&mut self, old: &Self) -> Result<Vec<String>> {
        let (seen, mut stale) = (old.seen.lock().clone(), Vec::new());
        self.earlier = old.earlier.clone();
        for bank in self.resources.keys().filter(|key| holds_banks(key.tag)) {
            let mut pages = 1;
            if let Some((before, digest_before)) = seen.get(&bank) {
                let (now, digest) = self.examine(bank)?;
                if digest == *digest_before {
                    continue;
                }
                pages = now.len().max(before.len());
                if now != *before {
                    self.earlier.push_front((bank, before.clone()));
                }
            }
            let folder = self.resources.folders().name(bank.tag);
            for name in (0..pages).flat_map(|page| self.names(SheetAddress { bank, page })) {
                stale.push(format!("{folder}/{name}"));
            }
        }
        self.earlier.truncate(REMEMBERED_LAYOUTS);
        Ok(stale)
    }
}
