//! Shows each bank as sprite sheets, with a JSON file that describes each sheet.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::versions::{SheetVersions, Sighting, SpriteChecksums};
use crate::blob::Blob;
use crate::error::{Error, ParseResult, Result};
use crate::media::Asset;
use crate::media::aseprite::SheetData;
use crate::media::file_info::FileInfo;
use crate::media::picture::{Palette, Picture, PictureInfo};
use crate::media::sprite_sheet::{Cell, SheetLayout, SpriteSize};
use crate::mohawk::{Key, Tag, holds_banks};
use crate::tree::cache::digest_of;
use crate::views::archive::names::{image_stem, key_in};
use crate::views::archive::node::{Address, ArchiveNode, SheetAddress};
use crate::views::archive::resources::Resources;
use crate::views::naming::leading_number;

/// The sheets of one bank.
type Layouts = Arc<Vec<Arc<SheetLayout>>>;

/// The sprite sheets of one version of an archive.
pub struct Sheets {
    resources: Arc<Resources>,
    /// The banks that have been looked at, each with a digest of what its sheets are made from.
    seen: Mutex<HashMap<Key, (Layouts, u64)>>,
    /// The checksums of the sprites on each sheet that has been read.
    checksums: Mutex<HashMap<SheetAddress, Arc<[SpriteChecksums]>>>,
    versions: Arc<SheetVersions>,
}

/// Lays out a bank's sheets. Anything but a bank with sprites in a shared palette has none.
pub fn lay_out(resources: &Resources, bank: Key) -> Result<Vec<Arc<SheetLayout>>> {
    if !holds_banks(bank.tag) || !resources.contains(bank) {
        return Ok(Vec::new());
    }
    let hot_spots = resources.hot_spots(bank)?;
    let mut sprites = Vec::new();
    for (index, image) in resources.shown(bank)?.images().iter().enumerate() {
        if image.info.uses_shared_palette()
            && let Some(PictureInfo { width, height, .. }) = image.info.picture_info()
        {
            let hot_spot = hot_spots.as_ref().map(|all| all.points[index]);
            sprites.push(SpriteSize { index, width, height, hot_spot });
        }
    }
    Ok(SheetLayout::lay_out(&sprites).into_iter().map(Arc::new).collect())
}

/// Decodes a sprite. A missing or damaged one gives `None`, and leaves its place on the sheet empty.
fn sprite(resources: &Resources, bank: Key, index: usize) -> Result<Option<Arc<Picture>>> {
    let address = Address::of_image(bank, index);
    if !resources.exists(address)? {
        return Ok(None);
    }
    resources.decode(address).and_then(Asset::into_picture).ok_unless_system()
}

/// Returns the checksums of the sprite that an archive has for a cell.
pub fn checksums_of(resources: &Resources, bank: Key, cell: &Cell) -> Result<SpriteChecksums> {
    Ok(SpriteChecksums::of(sprite(resources, bank, cell.index)?.as_deref(), cell.area))
}

impl Sheets {
    pub fn new(resources: Arc<Resources>) -> Self {
        Self {
            resources,
            seen: Mutex::default(),
            checksums: Mutex::default(),
            versions: Arc::default(),
        }
    }

    pub fn layouts(&self, bank: Key) -> Result<Layouts> {
        Ok(self.examine(bank)?.0)
    }

    pub fn versions(&self) -> &Arc<SheetVersions> {
        &self.versions
    }

    fn examine(&self, bank: Key) -> Result<(Layouts, u64)> {
        if let Some(seen) = self.seen.lock().get(&bank) {
            return Ok(seen.clone());
        }
        let layouts = Arc::new(lay_out(&self.resources, bank)?);
        let mut digest = 0;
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

    /// Returns the sheet, or the JSON of one, that a name stands for. It need not exist.
    pub fn parse_name(&self, bank: Key, name: &str) -> Option<ArchiveNode> {
        if !holds_banks(bank.tag) {
            return None;
        }
        let (_, rest) = name.rsplit_once(".sheet")?;
        let number = match rest.strip_prefix('-') {
            Some(digits) => u16::try_from(leading_number(digits)?).ok()?,
            None => 1,
        };
        let sheet = SheetAddress { bank, page: usize::from(number).checked_sub(1)? };
        let [json, png] = self.names(sheet);
        if name == json {
            Some(ArchiveNode::SheetData(sheet))
        } else if name == png {
            Some(ArchiveNode::Sheet(sheet))
        } else {
            None
        }
    }

    pub fn exists(&self, sheet: SheetAddress) -> Result<bool> {
        Ok(self.resources.contains(sheet.bank) && sheet.page < self.layouts(sheet.bank)?.len())
    }

    /// Finds a name in a type's folder.
    pub fn find(&self, tag: Tag, name: &str) -> Result<Option<ArchiveNode>> {
        match key_in(tag, name).and_then(|bank| self.parse_name(bank, name)) {
            Some(node @ (ArchiveNode::Sheet(sheet) | ArchiveNode::SheetData(sheet))) => {
                Ok(self.exists(sheet)?.then_some(node))
            }
            _ => Ok(None),
        }
    }

    fn layout(&self, sheet: SheetAddress) -> Result<Arc<SheetLayout>> {
        self.layouts(sheet.bank)?.get(sheet.page).cloned().ok_or_else(Error::not_found)
    }

    /// Describes a node that [`Self::find`] gave, without decoding a pixel.
    pub fn describe(&self, node: ArchiveNode) -> Result<FileInfo> {
        match node {
            ArchiveNode::Sheet(sheet) => {
                let SheetLayout { width, height, .. } = *self.layout(sheet)?;
                let plain = PictureInfo::indexed(width, height);
                let info = PictureInfo { transparent: true, has_palette_digest: true, ..plain };
                Ok(FileInfo::picture(info, true))
            }
            ArchiveNode::SheetData(sheet) => {
                Ok(FileInfo::new("json", self.json(sheet, None)?.len()).read_only())
            }
            _ => Err(Error::not_found()),
        }
    }

    /// Draws a sheet, and remembers that this version of it has been handed out.
    pub fn read_picture(&self, sheet: SheetAddress) -> Result<Asset> {
        let layout = self.layout(sheet)?;
        let draw = || {
            let SheetLayout { width, height, .. } = *layout;
            let palette = Some(self.palette(sheet.bank)?);
            let mut picture = Picture::new(width, height, vec![0; width * height], palette);
            for cell in &layout.cells {
                if let Some(sprite) = sprite(&self.resources, sheet.bank, cell.index)? {
                    picture.draw(&sprite, cell.area.left, cell.area.top);
                }
            }
            Ok(picture)
        };
        let digest = digest_of(&(self.examine(sheet.bank)?.1, sheet.page));
        let picture = self.resources.cached_sheet(sheet.bank, digest, draw)?;
        self.versions.add(sheet, layout, self.checksums(sheet)?, Sighting::Read);
        Ok(Asset::Picture(picture))
    }

    pub fn read_json(&self, sheet: SheetAddress) -> Result<Asset> {
        self.json(sheet, Some(&self.checksums(sheet)?)).map(Asset::File)
    }

    /// Writes a sheet's JSON. Without the `sprites`, only its length is right.
    fn json(&self, sheet: SheetAddress, sprites: Option<&[SpriteChecksums]>) -> Result<Blob> {
        let layout = SheetLayout::clone(&*self.layout(sheet)?);
        let checksums = match sprites {
            Some(sprites) => sprites.iter().map(|sprite| sprite.indices).collect(),
            None => vec![0; layout.cells.len()],
        };
        let [_, png] = self.names(sheet);
        Ok(SheetData { layout, checksums }.render(&png, |index| image_stem(index) + ".png"))
    }

    fn checksums(&self, sheet: SheetAddress) -> Result<Arc<[SpriteChecksums]>> {
        if let Some(known) = self.checksums.lock().get(&sheet) {
            return Ok(known.clone());
        }
        let layout = self.layout(sheet)?;
        let all = layout.cells.iter().map(|cell| checksums_of(&self.resources, sheet.bank, cell));
        let all: Arc<[SpriteChecksums]> = all.collect::<Result<_>>()?;
        self.checksums.lock().insert(sheet, all.clone());
        Ok(all)
    }

    /// Takes over the versions that `old` remembers, and returns the paths that may read differently.
    /// Nobody has seen the time of a sheet that was never looked at, so it counts as changed.
    pub fn inherit(&mut self, old: &Self) -> Result<Vec<String>> {
        let seen = old.seen.lock().clone();
        let mut stale = Vec::new();
        self.versions = old.versions.clone();
        for bank in self.resources.keys().filter(|key| holds_banks(key.tag)) {
            let mut pages = 1;
            if let Some((before, digest_before)) = seen.get(&bank) {
                let (now, digest) = self.examine(bank)?;
                if digest == *digest_before {
                    continue;
                }
                pages = now.len().max(before.len());
            }
            let folder = self.resources.folders().name(bank.tag);
            for name in (0..pages).flat_map(|page| self.names(SheetAddress { bank, page })) {
                stale.push(format!("{folder}/{name}"));
            }
        }
        Ok(stale)
    }
}
