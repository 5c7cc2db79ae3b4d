//! The files under an archive's `previews/`. Each is named like the resource that it shows.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::ArchiveView;
use super::names::{Address, image_stem};
use super::slot::Form;
use crate::error::{Error, Result};
use crate::media::animation::{Animation, Layout};
use crate::media::contact_sheet::ContactSheet;
use crate::media::picture::{Area, Outline, Palette, Picture};
use crate::media::shape::FileShape;
use crate::media::{Asset, swatch};
use crate::mohawk::{Key, PaletteBook, Storyboard, Tag, holds_banks};
use crate::tree::cache::{Part, digest_of};
use crate::tree::view::{Item, PREVIEWS};

/// A guess: the pace is in the game's program, not in its data.
const FRAMES_PER_SECOND: u16 = 10;

/// The previews that have been looked at, by path, each with a digest of what it is made from.
pub type Seen = HashMap<String, (FileShape, u64)>;

enum Preview {
    Sheet(Key, ContactSheet),
    Script(Arc<Scene>),
    Swatch(Palette),
    Gpl(String),
}

struct Scene {
    bank: Key,
    storyboard: Storyboard,
    layout: Arc<Layout>,
    digest: u64,
}

fn extensions(tag: Tag) -> &'static [&'static str] {
    match tag {
        _ if PaletteBook::TAGS.contains(&tag) => &["gpl", "png"],
        _ if tag == Storyboard::TAG || holds_banks(tag) => &["png"],
        _ => &[],
    }
}

impl ArchiveView {
    /// The paths under which a type may have previews. Finding them reads no resource.
    fn candidates(&self, tag: Tag) -> impl Iterator<Item = String> {
        self.archive.keys_of(tag).flat_map(move |key| self.candidates_for(key))
    }

    fn candidates_for(&self, key: Key) -> impl Iterator<Item = String> {
        extensions(key.tag).iter().map(move |extension| {
            format!("{PREVIEWS}/{}/{}.{extension}", self.folders.name(key.tag), self.stem(key))
        })
    }

    fn previews_of(&self, tag: Tag) -> impl Iterator<Item = String> {
        self.candidates(tag).filter(|path| self.look_at(path).is_some())
    }

    fn previewed_type(&self, folder: &str) -> Option<Tag> {
        self.folders.tag(folder.strip_prefix(PREVIEWS)?.strip_prefix('/')?)
    }

    pub(super) fn preview_item(&self, path: &str) -> Option<Item> {
        match self.previewed_type(path) {
            Some(tag) => self.previews_of(tag).next().map(|_| Item::Folder),
            None if path == PREVIEWS => Some(Item::Folder),
            None => self.look_at(path).map(|(shape, _)| Item::File(shape)),
        }
    }

    pub(super) fn preview_names(&self, folder: &str) -> Vec<String> {
        match self.previewed_type(folder) {
            Some(tag) => {
                self.previews_of(tag).map(|path| path[folder.len() + 1..].into()).collect()
            }
            None => {
                let mut names = self.folders.names();
                names.retain(|name| self.preview_item(&format!("{folder}/{name}")).is_some());
                names
            }
        }
    }

    pub(super) fn preview_asset(self: Arc<Self>, path: &str) -> Result<Asset> {
        let (preview, digest) = self.preview(path).ok_or(Error::os(libc::ENOENT))?;
        Ok(match preview {
            Preview::Sheet(bank, sheet) => {
                Asset::Picture(self.slot(bank).cache.get_or_load(Part::Preview(digest), || {
                    let picture = sheet.draw(|image| self.sprite(bank, image))?;
                    let bytes = picture.pixels.len() as u64;
                    Ok((Arc::new(picture), Some(bytes)))
                })?)
            }
            Preview::Script(scene) => {
                let layout = scene.layout.clone();
                let draw = move |frame, picture: &mut Picture, area: Area| {
                    scene.storyboard.frames.iter().skip(frame).take(1).flatten().try_for_each(
                        |cel| {
                            let (x, y) = (cel.area.left - area.left, cel.area.top - area.top);
                            self.sprite(scene.bank, cel.image)
                                .map(|sprite| picture.draw(&sprite, x, y))
                        },
                    )
                };
                Asset::Animation(Animation { layout, draw: Arc::new(draw) })
            }
            Preview::Swatch(palette) => Asset::Picture(swatch::picture(palette).into()),
            Preview::Gpl(text) => Asset::File(text.into_bytes().into()),
        })
    }

    /// The previews that may read differently than in `old`. Nobody has seen the time of one that
    /// was never looked at, so it can move without the work of finding out.
    pub(super) fn changed_previews(&self, old: &Self) -> Vec<String> {
        let seen = old.seen_previews.lock().clone();
        let digest = |(_, digest): &(FileShape, u64)| *digest;
        let tags: BTreeSet<Tag> = self.archive.tags().collect();
        let is_same = |path: &String| {
            seen.get(path)
                .is_some_and(|old| self.look_at(path).as_ref().map(digest) == Some(digest(old)))
        };
        tags.into_iter()
            .flat_map(|tag| self.candidates(tag))
            .filter(|path| !is_same(path))
            .collect()
    }

    fn look_at(&self, path: &str) -> Option<(FileShape, u64)> {
        if let Some(seen) = self.seen_previews.lock().get(path) {
            return Some(seen.clone());
        }
        let (preview, digest) = self.preview(path)?;
        let shape = match preview {
            Preview::Sheet(_, sheet) => FileShape::picture(sheet.outline(), false),
            Preview::Script(scene) => FileShape::new("png", scene.layout.len()),
            Preview::Swatch(_) => FileShape::picture(swatch::outline(), false),
            Preview::Gpl(text) => FileShape::new("gpl", text.len() as u64),
        };
        let seen = (shape.read_only(), digest);
        self.seen_previews.lock().insert(path.to_owned(), seen.clone());
        Some(seen)
    }

    /// Decodes no pixel.
    fn preview(&self, path: &str) -> Option<(Preview, u64)> {
        let key = self.numbers(path.strip_prefix(PREVIEWS)?.strip_prefix('/')?)?.key;
        if !self.exists(key.into()) || self.candidates_for(key).all(|known| known != path) {
            return None;
        }
        if holds_banks(key.tag) {
            return self.sheet(key);
        }
        if key.tag == Storyboard::TAG {
            return self
                .scene(key, path)
                .map(|scene| (Preview::Script(scene.clone()), scene.digest));
        }
        let palette = self.palettes().palette_around(key, &self.archive.stored(key)?)?;
        if path.ends_with("png") {
            let digest = digest_of(&palette.colors);
            return Some((Preview::Swatch(palette), digest));
        }
        let archive = crate::text::plain(&self.setting.file_name);
        let text = swatch::gpl(&palette, &format!("{archive} {key}"));
        let digest = digest_of(&text);
        Some((Preview::Gpl(text), digest))
    }

    fn sheet(&self, bank: Key) -> Option<(Preview, u64)> {
        let images = self.sprites(bank)?;
        let largest = |side: fn(&Outline) -> usize| {
            images
                .iter()
                .filter_map(|(shape, _)| shape.outline().as_ref().map(side))
                .max()
                .unwrap_or(1)
        };
        let labels = (0..images.len()).map(image_stem).collect();
        let sheet =
            ContactSheet::new(labels, largest(|image| image.width), largest(|image| image.height));
        let digests: Vec<u64> = images.iter().map(|(_, digest)| *digest).collect();
        Some((Preview::Sheet(bank, sheet), digest_of(&(digests, self.sprite_palette(bank).colors))))
    }

    /// A script draws from the bank with the greatest id that is not above its own.
    fn scene(&self, script: Key, path: &str) -> Option<Arc<Scene>> {
        let load = || {
            let pictures = Key { tag: *b"tBMP", id: 0 }..=Key { tag: *b"tBMP", id: script.id };
            let mut banks = self.archive.resources.range(pictures).rev();
            let bank = banks.find_map(|(&key, _)| Some((key, self.sprites(key)?)));
            let (bank, images) =
                bank.ok_or_else(|| Error::invalid("no bank has its id or a lower one"))?;
            let outline = |(shape, _): &(FileShape, u64)| {
                shape.outline().filter(|_| shape.uses_shared_palette())
            };
            let outlines: Vec<_> = images.iter().map(outline).collect();
            let storyboard = Storyboard::new(&self.archive, script, bank.id, &outlines)?;
            if let Some(number) = storyboard.missing_image {
                self.setting
                    .warn(path, format_args!("image {number} is not drawn: {bank} lacks it"));
            }

            let palette = self.sprite_palette(bank);
            let used: Vec<u64> =
                storyboard.frames.iter().flatten().map(|cel| images[cel.image].1).collect();
            let digest = digest_of(&(&storyboard.frames, used, &palette.colors));
            let layout = Arc::new(Layout::new(&storyboard.drawn(), palette, FRAMES_PER_SECOND));
            let bytes = storyboard.memory();
            Ok((Arc::new(Scene { bank, storyboard, layout, digest }), Some(bytes)))
        };
        let scene = self.cache.get_or_load(Part::Preview(script.id.into()), load);
        scene.map_err(|error| self.setting.warn(path, format_args!("left out: {error}"))).ok()
    }

    /// `None` if it is no bank.
    fn sprites(&self, key: Key) -> Option<Vec<(FileShape, u64)>> {
        self.with_form(
            key,
            |form| if let Form::Bank(images) = form { Some(images.clone()) } else { None },
        )
    }

    fn sprite_palette(&self, bank: Key) -> Palette {
        self.palettes().palette_for(bank.id).with_transparency()
    }

    fn sprite(&self, bank: Key, image: usize) -> Result<Arc<Picture>> {
        self.decode(Address { key: bank, image: Some(image) })?.into_picture()
    }
}
