//! Makes the files under an archive's `previews/`. Each is named like the resource that it shows.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{myst_card, riven_card};
use crate::error::{Error, ParseResult, Result, ensure};
use crate::limits::{self, MIB, PREVIEW_BYTES, PREVIEW_FOLDER_BYTES};
use crate::media::animation::{Animation, AnimationLayout};
use crate::media::contact_sheet::ContactSheet;
use crate::media::file_info::FileInfo;
use crate::media::picture::{Area, EntrySet, Palette, Picture, PictureInfo};
use crate::media::{Asset, swatch};
use crate::mohawk::{
    Character, Key, Palettes, PartBank, SpriteShapes, Storyboard, Tag, holds_banks,
};
use crate::text::escaped;
use crate::tree::cache::{CacheMap, digest_of};
use crate::tree::node::{Node, PREVIEWS};
use crate::tree::view::PictureDetails;
use crate::views::archive::names::{image_stem, key_in};
use crate::views::archive::neighbors::{self, has_parts};
use crate::views::archive::node::{Address, ArchiveNode, PreviewFormat};
use crate::views::archive::palette_use::free_entries;
use crate::views::archive::resources::{Resources, Shown};
use crate::warning::WarningKind;

/// The speed of animations. It is a guess, since the game's program has it and its data does not.
const FRAMES_PER_SECOND: u16 = 10;

/// The previews of one version of an archive.
pub struct Previews {
    resources: Arc<Resources>,
    /// The previews that have been looked at, each with a digest of what it is made from.
    seen: Mutex<HashMap<(Key, PreviewFormat), (FileInfo, u64)>>,
    /// Whether each type that has been looked at has any preview.
    seen_types: Mutex<HashMap<Tag, bool>>,
    /// The free entries of the swatches that have been drawn.
    free_entries: Mutex<HashMap<Key, EntrySet>>,
    /// The archive that has each bank of body parts. It stays as it was first opened, so that the
    /// sizes of the previews that were made from it hold.
    part_archives: Mutex<HashMap<Key, Option<Arc<Resources>>>>,
    /// The shapes of a bank, by whether that is in this archive.
    shapes: CacheMap<(bool, Key), SpriteShapes>,
    scenes: CacheMap<Key, Scene>,
    cards: CacheMap<Key, Picture>,
}

/// A preview that has been laid out and not drawn.
enum Preview {
    ContactSheet(ContactSheet),
    Script(Arc<Scene>),
    Swatch(Palette),
    Card(PictureInfo),
    Gpl(String),
}

/// A script, with the bank that it draws from.
struct Scene {
    /// The archive that has the bank.
    archive: Arc<Resources>,
    bank: Key,
    storyboard: Storyboard,
    layout: Arc<AnimationLayout>,
    digest: u64,
}

fn is_script(tag: Tag) -> bool {
    tag == Storyboard::TAG || tag == Character::TAG
}

fn is_card(tag: Tag) -> bool {
    tag == riven_card::TAG || tag == myst_card::TAG
}

/// Returns the formats in which a type's resources may have previews.
fn formats_of(tag: Tag) -> &'static [PreviewFormat] {
    if Palettes::TAGS.contains(&tag) {
        &[PreviewFormat::Gpl, PreviewFormat::Png]
    } else if is_script(tag) || is_card(tag) || holds_banks(tag) {
        &[PreviewFormat::Png]
    } else {
        &[]
    }
}

impl Previews {
    pub fn new(resources: Arc<Resources>) -> Self {
        let cache = resources.context().source().cache();
        Self {
            seen: Mutex::default(),
            seen_types: Mutex::default(),
            free_entries: Mutex::default(),
            part_archives: Mutex::default(),
            shapes: cache.map(),
            scenes: cache.map(),
            cards: cache.map(),
            resources,
        }
    }

    /// Goes through the previews that a type may have. That reads no resource.
    fn candidates(&self, tag: Tag) -> impl Iterator<Item = (Key, PreviewFormat)> {
        let keys = self.resources.archive().keys_of(tag);
        keys.flat_map(move |key| formats_of(tag).iter().map(move |&format| (key, format)))
    }

    fn name(&self, key: Key, format: PreviewFormat) -> String {
        let extension = if format == PreviewFormat::Png { "png" } else { "gpl" };
        format!("{}.{extension}", self.resources.stem(key))
    }

    fn path(&self, key: Key, format: PreviewFormat) -> String {
        format!("{PREVIEWS}/{}/{}", self.resources.folders().name(key.tag), self.name(key, format))
    }

    /// Returns whether a type has any preview, and so a folder.
    pub fn has_folder(&self, tag: Tag) -> Result<bool> {
        if let Some(&known) = self.seen_types.lock().get(&tag) {
            return Ok(known);
        }
        let mut has_any = false;
        for (key, format) in self.candidates(tag) {
            if self.describe(key, format)?.is_some() {
                has_any = true;
                break;
            }
        }
        self.seen_types.lock().insert(tag, has_any);
        Ok(has_any)
    }

    /// Returns the names of a type's previews. It fails as soon as their sizes pass the limit.
    pub fn list(&self, tag: Tag) -> Result<Vec<String>> {
        let mut names = Vec::new();
        let mut bytes = 0;
        for (key, format) in self.candidates(tag) {
            let Some((info, _)) = self.describe(key, format)? else { continue };
            bytes += info.len;
            ensure!(
                bytes <= PREVIEW_FOLDER_BYTES,
                too_large,
                "these previews are together over the limit of {} MiB",
                PREVIEW_FOLDER_BYTES / MIB
            );
            names.push(self.name(key, format));
        }
        Ok(names)
    }

    pub fn lookup(&self, tag: Tag, name: &str) -> Result<Option<Node>> {
        let Some(key) = key_in(tag, name).filter(|&key| self.resources.contains(key)) else {
            return Ok(None);
        };
        let Some(&format) = formats_of(tag).iter().find(|&&it| self.name(key, it) == name) else {
            return Ok(None);
        };
        let described = self.describe(key, format)?;
        Ok(described.map(|(info, _)| Node::file(ArchiveNode::Preview(key, format), info)))
    }

    pub fn read(&self, key: Key, format: PreviewFormat) -> Result<Asset> {
        let (preview, digest) = self.lay_out(key, format)?.ok_or_else(Error::not_found)?;
        let resources = self.resources.clone();
        Ok(match preview {
            Preview::ContactSheet(sheet) => {
                let draw = || sheet.draw(|index| sprite(&resources, key, index));
                Asset::Picture(resources.cached_sheet(key, digest, draw)?)
            }
            Preview::Script(scene) => {
                let layout = scene.layout.clone();
                let draw = move |frame: usize, picture: &mut Picture, area: Area| {
                    for cel in scene.storyboard.frames.get(frame).into_iter().flatten() {
                        let x = cel.area.left - area.left;
                        let y = cel.area.top - area.top;
                        picture.draw(&*sprite(&scene.archive, scene.bank, cel.image)?, x, y);
                    }
                    Ok(())
                };
                Asset::Animation(Animation { layout, draw: Arc::new(draw) })
            }
            Preview::Swatch(palette) => {
                let free = free_entries(&resources, key)?;
                self.free_entries.lock().insert(key, free);
                Asset::Picture(swatch::picture(palette, &free).into())
            }
            Preview::Card(_) => {
                let draw =
                    if key.tag == riven_card::TAG { riven_card::draw } else { myst_card::draw };
                Asset::Picture(self.cards.get_or_load(key, || {
                    let picture = draw(&resources, key.id)?;
                    let bytes = picture.pixels.len() as u64;
                    Ok((picture, Some(bytes)))
                })?)
            }
            Preview::Gpl(text) => Asset::File(text.into_bytes().into()),
        })
    }

    /// Returns where an animation plays, or where a card leads.
    pub fn details(&self, key: Key) -> Result<PictureDetails> {
        let resources = &self.resources;
        let mut details = PictureDetails::default();
        match key.tag {
            riven_card::TAG => details.links = riven_card::links(resources, key.id)?,
            myst_card::TAG => details.links = myst_card::links(resources, key.id)?,
            _ if is_script(key.tag) => details.area = Some(self.scene(key)?.layout.canvas()),
            _ => {}
        }
        // A scene's background has the id of its palette.
        if key.tag == Storyboard::TAG
            && let Some(id) = resources.palettes()?.id_for(key.id)
            && let background = (Key { tag: *b"tBMP", id })
            && resources.contains(background)
            && resources.info(background.into())?.is_some_and(|it| it.picture_info().is_some())
        {
            details.background = Some(resources.path(background.into())?);
        }
        Ok(details)
    }

    /// Returns the previews that may read differently than in `old`. Nobody has seen the time of
    /// one that was never looked at, so it counts as changed without the work of finding out.
    /// `changed` are the paths whose stored data differs.
    pub fn stale_since(&self, old: &Self, changed: &[String]) -> Result<Vec<String>> {
        let is_picture = |path: &String| {
            let folder = path.split('/').next().unwrap_or_default();
            self.resources.folders().tag(folder).is_none_or(holds_banks) && folder != PREVIEWS
        };
        let has_changed_picture = changed.iter().any(is_picture);
        let seen = old.seen.lock().clone();
        let mut stale = Vec::new();
        for (_, tag) in self.resources.folders().iter() {
            for (key, format) in self.candidates(tag) {
                let is_swatch = Palettes::TAGS.contains(&tag) && format == PreviewFormat::Png;
                // A card is made from too many resources to tell whether it has changed.
                if let Some((_, before)) = seen.get(&(key, format))
                    && !is_card(tag)
                    && (!is_swatch || self.has_same_free_entries(old, key, has_changed_picture)?)
                    && self.describe(key, format)?.is_some_and(|(_, now)| now == *before)
                {
                    continue;
                }
                stale.push(self.path(key, format));
            }
        }
        Ok(stale)
    }

    /// Returns whether a swatch is known to mark the same entries as in `old`.
    fn has_same_free_entries(
        &self,
        old: &Self,
        key: Key,
        has_changed_picture: bool,
    ) -> Result<bool> {
        let Some(before) = old.free_entries.lock().get(&key).copied() else {
            return Ok(!has_changed_picture);
        };
        let now = free_entries(&self.resources, key)?;
        self.free_entries.lock().insert(key, now);
        Ok(now == before)
    }

    /// Returns a preview's details and digest, or `None` if the resource has no preview.
    fn describe(&self, key: Key, format: PreviewFormat) -> Result<Option<(FileInfo, u64)>> {
        if let Some(seen) = self.seen.lock().get(&(key, format)) {
            return Ok(Some(seen.clone()));
        }
        let Some((preview, digest)) = self.lay_out(key, format)? else { return Ok(None) };
        let info = match preview {
            Preview::ContactSheet(sheet) => FileInfo::picture(sheet.picture_info(), false),
            Preview::Script(scene) => FileInfo::new("png", scene.layout.len()),
            Preview::Swatch(_) => FileInfo::picture(swatch::picture_info(), false),
            Preview::Card(picture_info) => FileInfo::picture(picture_info, false),
            Preview::Gpl(text) => FileInfo::new("gpl", text.len() as u64),
        };
        let described = (info.read_only(), digest);
        self.seen.lock().insert((key, format), described.clone());
        Ok(Some(described))
    }

    /// Lays a preview out without decoding any pixel, and digests what it is made from.
    fn lay_out(&self, key: Key, format: PreviewFormat) -> Result<Option<(Preview, u64)>> {
        if holds_banks(key.tag) {
            return self.contact_sheet(key);
        }
        if is_card(key.tag) {
            let is_converted =
                self.resources.info(key.into())?.is_some_and(|it| it.extension == "json");
            let info = if key.tag == riven_card::TAG {
                riven_card::picture_info()
            } else {
                myst_card::picture_info()
            };
            return Ok(if is_converted { Some((Preview::Card(info), 0)) } else { None });
        }
        if is_script(key.tag) {
            let scene = self.scene(key);
            // A character is often opened without its parts, and some of its scripts are only tables.
            if let Err(error) = &scene
                && key.tag == Storyboard::TAG
            {
                let warning = format_args!("left out: {error}");
                self.resources.context().warn(
                    &self.path(key, format),
                    WarningKind::LeftOut,
                    warning,
                );
            }
            let scene = scene.ok_unless_system()?;
            return Ok(scene.map(|scene| (Preview::Script(scene.clone()), scene.digest)));
        }
        let stored = self.resources.stored(key.into())?.unwrap_or_default();
        let Some(palette) = self.resources.palettes()?.palette_around(key, &stored)? else {
            return Ok(None);
        };
        if format == PreviewFormat::Png {
            let digest = digest_of(&palette.colors);
            return Ok(Some((Preview::Swatch(palette), digest)));
        }
        let archive = escaped(self.resources.context().file_name());
        let text = swatch::gpl(&palette, &format!("{archive} {key}"));
        let digest = digest_of(&text);
        Ok(Some((Preview::Gpl(text), digest)))
    }

    fn contact_sheet(&self, bank: Key) -> Result<Option<(Preview, u64)>> {
        let Shown::Bank(images) = &*self.resources.shown(bank)? else { return Ok(None) };
        let mut width = 1;
        let mut height = 1;
        for picture in images.iter().filter_map(|image| image.info.picture_info()) {
            width = width.max(picture.width);
            height = height.max(picture.height);
        }
        let sheet = ContactSheet::new((0..images.len()).map(image_stem).collect(), width, height);
        let digests: Vec<u64> = images.iter().map(|image| image.digest).collect();
        let digest = digest_of(&(digests, sprite_palette(&self.resources, bank)?.colors));
        Ok(Some((Preview::ContactSheet(sheet), digest)))
    }

    fn shapes(&self, archive: &Arc<Resources>, bank: Key) -> Result<Arc<SpriteShapes>> {
        self.shapes.get_or_load((Arc::ptr_eq(archive, &self.resources), bank), || {
            let mut drawable = Vec::new();
            for image in archive.shown(bank)?.images() {
                let is_drawable = image.info.uses_shared_palette();
                drawable.push(if is_drawable { image.info.picture_info() } else { None });
            }
            let hot_spots = archive.hot_spots(bank)?.map(|found| found.points.clone());
            let shapes = SpriteShapes::new(drawable, hot_spots.unwrap_or_default());
            let bytes = shapes.memory();
            Ok((shapes, Some(bytes)))
        })
    }

    /// Returns the archive that has a bank of body parts: this one, or one beside it.
    fn archive_with(&self, bank: &PartBank) -> Result<Option<Arc<Resources>>> {
        if has_parts(&self.resources, bank)? {
            return Ok(Some(self.resources.clone()));
        }
        let mut known = self.part_archives.lock();
        if let Some(archive) = known.get(&bank.key) {
            return Ok(archive.clone());
        }
        let mut found = None;
        for neighbor in neighbors::open(&self.resources, bank.archive)? {
            if has_parts(&neighbor, bank)? {
                found = Some(Arc::new(neighbor));
            }
        }
        known.insert(bank.key, found.clone());
        Ok(found)
    }

    /// Returns a script's layout, with the bank that it draws from and the archive that has that.
    fn storyboard(&self, script: Key) -> Result<(Storyboard, Key, Arc<Resources>)> {
        let resources = &self.resources;
        if script.tag == Storyboard::TAG {
            let bank = resources.bank_of_script(script)?;
            let bank = bank.ok_or_else(|| Error::invalid("no bank has its id or a lower one"))?;
            let shapes = self.shapes(resources, bank)?;
            return Ok((
                Storyboard::new(resources.archive(), script, &shapes)?,
                bank,
                resources.clone(),
            ));
        }
        let stored = resources.stored(script.into())?.unwrap_or_default();
        let character = Character::read(script.id, &stored)?;
        let character = character.ok_or_else(|| Error::invalid("it is a table of positions"))?;
        let archive = self.archive_with(character.bank)?;
        let archive = archive.ok_or_else(|| Error::invalid("no archive has its body parts"))?;
        let shapes = self.shapes(&archive, character.bank.key)?;
        Ok((Storyboard::of_character(&character, &shapes), character.bank.key, archive))
    }

    fn scene(&self, script: Key) -> Result<Arc<Scene>> {
        self.scenes.get_or_load(script, || {
            let (storyboard, bank, archive) = self.storyboard(script)?;
            let shown = archive.shown(bank)?;
            let images = shown.images();
            if let Some(number) = storyboard.missing_image {
                let warning = format_args!("image {number} is not drawn: {bank} lacks it");
                self.resources.context().warn(
                    &self.path(script, PreviewFormat::Png),
                    WarningKind::MissingReference,
                    warning,
                );
            }

            let palette = sprite_palette(&archive, bank)?;
            let cels = storyboard.frames.iter().flatten();
            let used: Vec<u64> = cels.map(|cel| images[cel.image].digest).collect();
            let digest = digest_of(&(&storyboard.frames, used, &palette.colors));
            let layout = AnimationLayout::new(&storyboard.drawn(), palette, FRAMES_PER_SECOND);
            limits::check_bytes("the animation", layout.len(), PREVIEW_BYTES)?;
            let bytes = storyboard.memory();
            Ok((Scene { archive, bank, storyboard, layout: Arc::new(layout), digest }, Some(bytes)))
        })
    }
}

fn sprite_palette(resources: &Resources, bank: Key) -> Result<Palette> {
    // A preview is never saved, so its PNG has no palette digest.
    let palette = resources.palettes()?.palette_for(bank.id).with_transparency();
    Ok(Palette { shared_id: None, ..palette })
}

fn sprite(resources: &Resources, bank: Key, index: usize) -> Result<Arc<Picture>> {
    resources.decode(Address::of_image(bank, index))?.into_picture()
}
