//! What has been learnt about each resource, and decoding through the cache.

use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use super::ArchiveView;
use super::names::Address;
use crate::blob::{Blob, ReadAt};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::MIB;
use crate::media::Asset;
use crate::media::shape::{Detail, FileShape};
use crate::mohawk::{Bank, Codec, Key, RAW, SPRITE, Shape, codec_for};
use crate::tree::cache::{Part, Share, digest_of};

/// Longer files that need no decoding are read from the archive in ranges.
const LONGEST_COPIED: u64 = 2 * MIB;

/// Roughly what stays in memory of each file that has been listed: its shape, name and inode.
const KEPT_FOR_A_FILE: u64 = 400;

pub struct Slot {
    pub cache: Share,
    pub form: OnceLock<Form>,
    /// Of the stored bytes, once they have been read. It outlives their being overwritten.
    pub digest: OnceLock<u64>,
}

pub enum Form {
    File(FileShape),
    /// Each image's shape, and the digest of its stored bytes.
    Bank(Vec<(FileShape, u64)>),
}

impl Form {
    fn images(&self) -> usize {
        if let Self::Bank(images) = self { images.len() } else { 0 }
    }
}

impl ArchiveView {
    pub(super) fn slot(&self, key: Key) -> Arc<Slot> {
        let new = || Slot {
            cache: self.setting.shared.cache.share(),
            form: OnceLock::new(),
            digest: OnceLock::new(),
        };
        self.slots.lock().entry(key).or_insert_with(|| Arc::new(new())).clone()
    }

    /// Looks at the form of a resource that exists.
    pub(super) fn with_form<T>(&self, key: Key, look: impl FnOnce(&Form) -> T) -> T {
        let slot = self.slot(key);
        look(slot.form.get_or_init(|| {
            let form = self.inspect(key, &slot);
            slot.cache.set_aside((1 + form.images() as u64) * KEPT_FOR_A_FILE);
            form
        }))
    }

    fn inspect(&self, key: Key, slot: &Slot) -> Form {
        let stored = self.archive.stored(key).unwrap_or_default();
        let unconverted = |what: String, stored: &Blob, error: Error| {
            let (fault, detail) = match error.kind() {
                ErrorKind::Unsupported => ("", Detail::None),
                _ => ("damaged, so ", Detail::Damaged),
            };
            self.setting.warn(
                &self.folders.name(key.tag),
                format_args!("{what} is {fault}shown as .bin: {error}"),
            );
            FileShape { detail, ..FileShape::new("bin", stored.len()) }
        };
        let codec = if self.setting.shared.options.raw { RAW } else { codec_for(key.tag) };
        match self.archive.check_whole(key).and_then(|()| codec.inspect(&stored)) {
            Ok(Shape::File(shape)) => Form::File(shape),
            Ok(Shape::Bank(bank)) => {
                let images = (1..).zip(&bank.images).map(|(number, image)| {
                    let shape = SPRITE.shape(image);
                    let shape = shape.unwrap_or_else(|e| {
                        unconverted(format!("image {number} of {key}"), image, e)
                    });
                    (shape, image.digest().unwrap_or(0))
                });
                let form = Form::Bank(images.collect());
                let bytes = bank.memory();
                slot.cache.put(Part::Bank, Arc::new(bank), bytes);
                form
            }
            Err(error) => Form::File(unconverted(key.to_string(), &stored, error)),
        }
    }

    /// `None` for a bank, which is a folder.
    pub(super) fn shape(&self, address: Address) -> Option<FileShape> {
        self.with_form(address.key, |form| match form {
            Form::File(shape) => Some(shape.clone()),
            Form::Bank(images) => Some(images.get(address.image?)?.0.clone()),
        })
    }

    /// A bank's images. Anything else has none.
    pub(super) fn images(&self, key: Key) -> impl ExactSizeIterator<Item = Address> + use<> {
        let exists = self.archive.resources.contains_key(&key);
        let count = if exists { self.with_form(key, Form::images) } else { 0 };
        (0..count).map(move |image| Address { key, image: Some(image) })
    }

    pub(super) fn bank(&self, key: Key) -> Result<Arc<Bank>> {
        self.slot(key).cache.get_or_load(Part::Bank, || {
            let bank = Bank::detect(&self.archive.stored(key).unwrap_or_default())?;
            let bank = bank.ok_or_else(|| Error::damaged("it is no longer a bank"))?;
            let bytes = bank.memory();
            Ok((Arc::new(bank), Some(bytes)))
        })
    }

    pub(super) fn stored(&self, address: Address) -> Result<Option<Blob>> {
        match address.image {
            None => Ok(self.archive.stored(address.key)),
            Some(image) if self.exists(address) => {
                Ok(self.bank(address.key)?.images.get(image).cloned())
            }
            Some(_) => Ok(None),
        }
    }

    pub(super) fn decode(&self, address: Address) -> Result<Asset> {
        let shape = self.shape(address).ok_or(Error::os(libc::EISDIR))?;
        let codec: &dyn Codec = match address.image {
            _ if shape.extension == "bin" => RAW,
            Some(_) => &SPRITE,
            None => codec_for(address.key.tag),
        };
        let palette = match shape.uses_shared_palette() {
            true => self.palettes().palette_for(address.key.id),
            false => Default::default(),
        };
        let digest = digest_of(&palette);
        let slot = self.slot(address.key);
        let asset = slot.cache.get_or_load(
            Part::Asset { image: address.image.unwrap_or(0), palette: digest },
            || {
                self.setting.shared.resources_decoded.fetch_add(1, Ordering::Relaxed);
                let stored = match address.image {
                    None if shape.extension == "bin" => self.archive.verbatim(address.key),
                    _ => self.stored(address)?,
                };
                let mut stored = stored.unwrap_or_default();
                if stored.len() <= LONGEST_COPIED && shape.extension != "mov" {
                    stored = stored.bytes()?.into_owned().into();
                    if address.image.is_none() {
                        let _ = slot.digest.set(stored.digest()?);
                    }
                }
                // What refers to the file is not kept, since a slot outlives a version of the file.
                let asset = codec.decode(&stored, &palette)?;
                let lasting = !matches!(&asset, Asset::File(file) if !file.is_in_memory());
                Ok((Arc::new(asset), lasting.then_some(shape.len)))
            },
        )?;
        Ok(Asset::clone(&asset))
    }
}
