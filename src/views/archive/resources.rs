//! Finds out what each resource of an archive is shown as, and decodes it through the cache.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::complete::stand_ins::StandIns;
use super::names::{TypeFolders, image_stem};
use super::node::Address;
use super::sharing;
use crate::blob::{Blob, ReadAt};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::MIB;
use crate::media::Asset;
use crate::media::file_info::{FileInfo, MediaInfo};
use crate::media::picture::{Palette, Picture};
use crate::mohawk::{
    Archive, Bank, CLEAR_PICTURE, Codec, CodecWithEncoding, GameKind, HotSpots, Inspection, Key,
    PaletteRange, Palettes, QUICKTIME_EXTENSION, RAW, RAW_EXTENSION, SPRITE, Tag, UsedEntries,
    codec_for, entries_of_resource,
};
use crate::tree::ViewContext;
use crate::tree::cache::{CacheMap, Reservation, digest_of};
use crate::views::naming::sanitize_name;
use crate::warning::WarningKind;

/// The counter of decoded resources and images.
pub const RESOURCES_DECODED: &str = "resources_decoded";

/// Longer files that need no decoding are read from the archive in ranges, and not cached.
const LONGEST_COPIED: u64 = 2 * MIB;
/// Roughly what stays in memory of each file that has been listed: its details, name and inode.
const BYTES_PER_LISTED_FILE: u64 = 600;

/// What a resource is shown as.
pub enum Shown {
    File(FileInfo),
    Bank(Vec<BankImage>),
}

/// What is known of one image of a bank without decoding it.
pub struct BankImage {
    pub info: FileInfo,
    /// The digest of its stored bytes.
    pub digest: u64,
}

impl Shown {
    /// Returns a bank's images. Anything else has none.
    pub fn images(&self) -> &[BankImage] {
        match self {
            Self::Bank(images) => images,
            Self::File(_) => &[],
        }
    }
}

/// What has been learnt about one resource. Later versions of the archive take it over for as
/// long as the resource stays the same.
struct ResourceState {
    shown: Mutex<Option<(Arc<Shown>, Reservation)>>,
    /// The digest of the stored bytes, once they have been read. It outlives their being
    /// overwritten, and so tells whether they were.
    digest: OnceLock<u64>,
    bank: CacheMap<(), Bank>,
    /// Decoded files, by their image's index and the digest of their palette.
    decoded: CacheMap<(Option<usize>, u64), Asset>,
    /// Contact sheets and sprite sheets, by the digest of what they are made from.
    sheets: CacheMap<u64, Picture>,
    used_entries: CacheMap<(), UsedEntries>,
}

/// One version of an archive, with what is known so far about its resources.
pub struct Resources {
    archive: Archive,
    file: Blob,
    context: ViewContext,
    folders: TypeFolders,
    states: Mutex<HashMap<Key, Arc<ResourceState>>>,
    palettes: OnceLock<Palettes>,
    hot_spots: Mutex<HashMap<Key, Option<Arc<HotSpots>>>>,
    /// The nearest bank at or below each picture that a search has passed, if there is one.
    nearest_banks: Mutex<HashMap<Key, Option<Key>>>,
    stand_ins: StandIns,
}

impl Resources {
    pub fn open(file: Blob, context: &ViewContext) -> Result<Self> {
        let archive = Archive::read(file.clone())?;
        sharing::check_limits(&archive, context.options().raw)?;
        Ok(Self {
            folders: TypeFolders::new(archive.tags()),
            archive,
            file,
            context: context.clone(),
            states: Mutex::default(),
            palettes: OnceLock::new(),
            hot_spots: Mutex::default(),
            nearest_banks: Mutex::default(),
            stand_ins: StandIns::default(),
        })
    }

    pub fn with_stand_ins(self, stand_ins: StandIns) -> Self {
        Self { stand_ins, ..self }
    }

    pub fn stand_ins(&self) -> &StandIns {
        &self.stand_ins
    }

    pub fn archive(&self) -> &Archive {
        &self.archive
    }

    pub fn file(&self) -> &Blob {
        &self.file
    }

    pub fn context(&self) -> &ViewContext {
        &self.context
    }

    pub fn lowercase_name(&self) -> String {
        self.context.file_name().to_string_lossy().to_lowercase()
    }

    /// Returns which game the archive belongs to, once resources of these types have been added.
    pub fn game_kind(&self, new_tags: &[Tag]) -> GameKind {
        GameKind::of(&self.lowercase_name(), &self.archive, new_tags)
    }

    /// Does the same, and also reads what else tells the editions of Myst apart: the form of a sound,
    /// and whether `HELP.DAT` lies beside the archive.
    pub fn edition(&self, new_tags: &[Tag]) -> Result<GameKind> {
        let kind = self.game_kind(new_tags);
        if kind != GameKind::Myst {
            return Ok(kind);
        }
        let mut is_masterpiece = false;
        if let Some(sound) = self.archive.keys_of(*b"MSND").next() {
            is_masterpiece =
                *self.archive.stored(sound)?.unwrap_or_default().read(0, 4)? == *b"RIFF";
        }
        if let Some(folder) = self.context.path().parent() {
            let names = self.context.source().volume().names(folder)?;
            is_masterpiece |= names.iter().any(|name| name.eq_ignore_ascii_case("HELP.DAT"));
        }
        Ok(if is_masterpiece { GameKind::Masterpiece } else { kind })
    }

    /// Returns the codec that converts a type in this archive.
    pub fn codec(&self, tag: Tag) -> &'static dyn Codec {
        if &tag == b"tBMP" && self.game_kind(&[]) == GameKind::LivingBooks {
            return &CLEAR_PICTURE;
        }
        codec_for(tag)
    }

    /// Returns the unlisted `.bin` path under which a converted resource can still be used, if its
    /// type has those.
    pub fn bin_path(&self, key: Key) -> Option<String> {
        let has_one = codec_for(key.tag).keeps_bin_path() && self.contains(key);
        if has_one { Some(format!("{}.{RAW_EXTENSION}", self.path_stem(key.into()))) } else { None }
    }

    pub fn folders(&self) -> &TypeFolders {
        &self.folders
    }

    /// Sets a codec to the text encoding that the user chose.
    pub fn with_encoding(&self, codec: &'static dyn Codec) -> CodecWithEncoding {
        CodecWithEncoding::new(codec, self.context.options().encoding)
    }

    pub fn keys(&self) -> impl Iterator<Item = Key> {
        self.archive.resources.keys().copied()
    }

    pub fn contains(&self, key: Key) -> bool {
        self.archive.resources.contains_key(&key)
    }

    /// Reads the archive's palettes, once. A failed read is not remembered.
    pub fn palettes(&self) -> Result<&Palettes> {
        if let Some(palettes) = self.palettes.get() {
            return Ok(palettes);
        }
        let chosen = self.context.source().palette_file().map(PaletteRange::from_file);
        let palettes = Palettes::of(&self.archive, chosen.transpose()?)?;
        Ok(self.palettes.get_or_init(|| palettes))
    }

    /// Returns the palettes only if they have been read already.
    pub fn known_palettes(&self) -> Option<&Palettes> {
        self.palettes.get()
    }

    fn state(&self, key: Key) -> Arc<ResourceState> {
        let cache = self.context.source().cache();
        let new = || ResourceState {
            shown: Mutex::new(None),
            digest: OnceLock::new(),
            bank: cache.map(),
            decoded: cache.map(),
            sheets: cache.map(),
            used_entries: cache.map(),
        };
        self.states.lock().entry(key).or_insert_with(|| Arc::new(new())).clone()
    }

    /// Takes over what the `old` version knows about a resource that has not changed.
    pub fn inherit(&self, key: Key, old: &Self) {
        let state = old.states.lock().get(&key).cloned();
        if let Some(state) = state {
            self.states.lock().insert(key, state);
        }
    }

    /// Returns the digest of a resource only if its bytes have been read already.
    pub fn known_digest(&self, key: Key) -> Option<u64> {
        self.states.lock().get(&key)?.digest.get().copied()
    }

    /// Returns what a resource is shown as only if that has been found out already.
    pub fn known_shown(&self, key: Key) -> Option<Arc<Shown>> {
        let state = self.states.lock().get(&key)?.clone();
        state.shown.lock().as_ref().map(|(shown, _)| shown.clone())
    }

    /// Finds out what an existing resource is shown as, once. A failed read is not remembered.
    pub fn shown(&self, key: Key) -> Result<Arc<Shown>> {
        let state = self.state(key);
        let mut known = state.shown.lock();
        if let Some((shown, _)) = &*known {
            return Ok(shown.clone());
        }
        let shown = Arc::new(self.inspect(key, &state)?);
        let files = 1 + shown.images().len() as u64;
        let reservation = self.context.source().cache().reserve(files * BYTES_PER_LISTED_FILE);
        *known = Some((shown.clone(), reservation));
        Ok(shown)
    }

    fn inspect(&self, key: Key, state: &ResourceState) -> Result<Shown> {
        let stored = self.archive.stored(key)?.unwrap_or_default();
        let codec = if self.context.options().raw { RAW } else { self.codec(key.tag) };
        let codec = self.with_encoding(codec);
        let bank = match self.archive.check_whole(key).and_then(|()| codec.inspect(&stored)) {
            Ok(Inspection::File(info)) => return Ok(Shown::File(info)),
            Ok(Inspection::Bank(bank)) => bank,
            Err(error) => return self.unconverted(key.into(), &stored, error).map(Shown::File),
        };
        let mut images = Vec::with_capacity(bank.images.len());
        for (index, image) in bank.images.iter().enumerate() {
            let info = match SPRITE.file_info(image) {
                Ok(info) => info,
                Err(error) => self.unconverted(Address::of_image(key, index), image, error)?,
            };
            images.push(BankImage { info, digest: image.digest()? });
        }
        let bytes = bank.memory();
        state.bank.put((), Arc::new(bank), bytes);
        Ok(Shown::Bank(images))
    }

    /// Warns that something does not parse, and describes it as a file of its stored bytes.
    fn unconverted(&self, address: Address, stored: &Blob, error: Error) -> Result<FileInfo> {
        let (reason, detail) = match error.kind() {
            ErrorKind::System(_) => return Err(error),
            ErrorKind::Unsupported => ("", MediaInfo::None),
            _ => ("damaged, so ", MediaInfo::Damaged),
        };
        let what = match address.image {
            Some(index) => format!("image {} of {}", index + 1, address.key),
            None => address.key.to_string(),
        };
        if !self.stand_ins.contains(address.key) {
            let folder = self.folders.name(address.key.tag);
            self.context.warn(
                &folder,
                WarningKind::Damaged,
                format_args!("{what} is {reason}shown as .bin: {error}"),
            );
        }
        Ok(FileInfo { detail, ..FileInfo::new(RAW_EXTENSION, stored.len()) })
    }

    /// Describes something that exists. A bank is a folder, and gives `None`.
    pub fn info(&self, address: Address) -> Result<Option<FileInfo>> {
        Ok(match (&*self.shown(address.key)?, address.image) {
            (Shown::File(info), _) => Some(info.clone()),
            (Shown::Bank(images), Some(index)) => images.get(index).map(|image| image.info.clone()),
            (Shown::Bank(_), None) => None,
        })
    }

    /// Returns how many images a bank has. Anything else has none.
    pub fn image_count(&self, key: Key) -> Result<usize> {
        if self.contains(key) { Ok(self.shown(key)?.images().len()) } else { Ok(0) }
    }

    pub fn exists(&self, address: Address) -> Result<bool> {
        match address.image {
            Some(index) => Ok(index < self.image_count(address.key)?),
            None => Ok(self.contains(address.key)),
        }
    }

    /// Returns a resource's name without its extension: its id, and its own name if it has one.
    pub fn stem(&self, key: Key) -> String {
        match self.archive.resources.get(&key).and_then(|resource| resource.name.as_ref()) {
            Some(name) if !name.is_empty() => format!("{}_{}", key.id, sanitize_name(name)),
            _ => key.id.to_string(),
        }
    }

    /// Returns the path of an address without any extension.
    pub fn path_stem(&self, address: Address) -> String {
        let resource = format!("{}/{}", self.folders.name(address.key.tag), self.stem(address.key));
        match address.image {
            Some(index) => format!("{resource}/{}", image_stem(index)),
            None => resource,
        }
    }

    /// Returns the name of something that exists.
    pub fn file_name(&self, address: Address) -> Result<String> {
        let stem = address.image.map_or_else(|| self.stem(address.key), image_stem);
        self.with_extension(stem, address)
    }

    /// Returns the path of something that exists.
    pub fn path(&self, address: Address) -> Result<String> {
        self.with_extension(self.path_stem(address), address)
    }

    fn with_extension(&self, stem: String, address: Address) -> Result<String> {
        Ok(match self.info(address)? {
            Some(info) => format!("{stem}.{}", info.extension),
            None => stem,
        })
    }

    /// Returns a resource's name, or its likeliest name if it cannot be read.
    pub fn listed_name(&self, key: Key) -> String {
        self.file_name(key.into()).unwrap_or_else(|error| {
            let name = format!("{}.{}", self.stem(key), codec_for(key.tag).extension());
            let path = format!("{}/{name}", self.folders.name(key.tag));
            self.context.warn(
                &path,
                WarningKind::Unreadable,
                format_args!("cannot be read: {error}"),
            );
            name
        })
    }

    pub fn listed_path(&self, key: Key) -> String {
        format!("{}/{}", self.folders.name(key.tag), self.listed_name(key))
    }

    /// Returns a bank with its images expanded.
    pub fn bank(&self, key: Key) -> Result<Arc<Bank>> {
        self.state(key).bank.get_or_load((), || {
            let bank = Bank::detect(&self.archive.stored(key)?.unwrap_or_default())?;
            let bank = bank.ok_or_else(|| Error::damaged("it is no longer a bank"))?;
            let bytes = bank.memory();
            Ok((bank, Some(bytes)))
        })
    }

    /// Returns the bank that a script draws from: the one with the greatest id up to its own.
    pub fn bank_of_script(&self, script: Key) -> Result<Option<Key>> {
        let candidates = Key { tag: *b"tBMP", id: 0 }..=Key { tag: *b"tBMP", id: script.id };
        let mut passed = Vec::new();
        let mut bank = None;
        for (&key, _) in self.archive.resources.range(candidates).rev() {
            if let Some(&known) = self.nearest_banks.lock().get(&key) {
                bank = known;
                break;
            }
            passed.push(key);
            if let Shown::Bank(_) = *self.shown(key)? {
                bank = Some(key);
                break;
            }
        }
        self.nearest_banks.lock().extend(passed.into_iter().map(|key| (key, bank)));
        Ok(bank)
    }

    /// Returns the hot spots of a bank that has them.
    pub fn hot_spots(&self, bank: Key) -> Result<Option<Arc<HotSpots>>> {
        if let Some(known) = self.hot_spots.lock().get(&bank) {
            return Ok(known.clone());
        }
        let found = match self.image_count(bank)? {
            0 => None,
            images => HotSpots::find(&self.archive, bank.id, images)?.map(Arc::new),
        };
        self.hot_spots.lock().insert(bank, found.clone());
        Ok(found)
    }

    /// Returns the stored bytes of a resource or an image, if it exists.
    pub fn stored(&self, address: Address) -> Result<Option<Blob>> {
        match address.image {
            None => self.archive.stored(address.key),
            Some(index) if self.exists(address)? => {
                Ok(self.bank(address.key)?.images.get(index).cloned())
            }
            Some(_) => Ok(None),
        }
    }

    /// Returns the entries of the shared palette that a picture, or each image of a bank, uses.
    pub fn used_entries(&self, key: Key) -> Result<Arc<UsedEntries>> {
        self.state(key).used_entries.get_or_load((), || {
            let used = entries_of_resource(&self.archive.stored(key)?.unwrap_or_default())?;
            let bytes = size_of_val(used.as_slice()) as u64;
            Ok((used, Some(bytes)))
        })
    }

    /// Returns a bank's contact sheet or sprite sheet from the cache, or has it drawn.
    pub fn cached_sheet(
        &self,
        bank: Key,
        digest: u64,
        draw: impl FnOnce() -> Result<Picture>,
    ) -> Result<Arc<Picture>> {
        self.state(bank).sheets.get_or_load(digest, || {
            let picture = draw()?;
            let bytes = picture.pixels.len() as u64;
            Ok((picture, Some(bytes)))
        })
    }

    /// Decodes a resource or an image that exists, through the cache.
    pub fn decode(&self, address: Address) -> Result<Asset> {
        let info = self.info(address)?.ok_or_else(|| Error::io(io::ErrorKind::IsADirectory))?;
        let mut palette = Palette::default();
        if info.uses_shared_palette() {
            palette = self.palettes()?.palette_for(address.key.id);
        }
        let state = self.state(address.key);
        let asset = state.decoded.get_or_load((address.image, digest_of(&palette)), || {
            self.context.source().count(RESOURCES_DECODED);
            let (codec, stored): (&'static dyn Codec, _) = match (info.extension, address.image) {
                (RAW_EXTENSION, None) => (RAW, self.archive.verbatim(address.key)?),
                (RAW_EXTENSION, Some(_)) => (RAW, self.stored(address)?),
                (_, None)
                    if info.picture_info().is_some_and(|it| it.transparent)
                        && &address.key.tag == b"tBMP" =>
                {
                    (&CLEAR_PICTURE, self.stored(address)?)
                }
                (_, None) => (codec_for(address.key.tag), self.stored(address)?),
                (_, Some(_)) => (&SPRITE, self.stored(address)?),
            };
            let mut stored = stored.unwrap_or_default();
            if stored.len() <= LONGEST_COPIED && info.extension != QUICKTIME_EXTENSION {
                stored = stored.bytes()?.into_owned().into();
                if address.image.is_none() {
                    let _ = state.digest.set(stored.digest()?);
                }
            }
            // What refers to the file is not kept, since this state outlives a version of the file.
            let asset = self.with_encoding(codec).decode(&stored, &palette)?;
            let refers_to_file = matches!(&asset, Asset::File(file) if !file.is_in_memory());
            Ok((asset, if refers_to_file { None } else { Some(info.len) }))
        })?;
        Ok(Asset::clone(&asset))
    }
}
