//! Gives [`Archive`] its public methods, which take and return plain values.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;

use super::codec::Inspection;
use super::container::archive::{Archive, Attributes};
use super::container::directory::{MAX_NAME_BYTES, SIZE_BITS_IN_FLAGS};
use super::container::key::Key;
use super::container::rewrite::Change;
use super::decoded::{BankImages, DecodedPicture, DecodedSound};
use super::picture::shared_palette::Palettes;
use super::types::{codec_for, holds_banks};
use crate::blob::Blob;
use crate::error::{Error, ErrorContext, Result, ensure};
use crate::media::picture::Palette;

/// Holds what an archive's directory says about one resource.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ResourceInfo {
    /// This identifies the resource.
    pub key: Key,
    /// This is the resource's name, if it has one. It need be neither unique nor UTF-8.
    pub name: Option<Vec<u8>>,
    /// These are the flags of its entry in the file table. In Zoombinis, 0x80 means "purgeable".
    pub flags: u8,
}

impl Archive {
    /// Opens the archive at `path`, and reads its directory.
    ///
    /// The file stays open, and must not be overwritten while the archive is in use.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = File::open(path).at(path)?;
        let len = file.metadata().at(path)?.len();
        Self::read_with_signature(Blob::lazy(Arc::new(file), len)).at(path)
    }

    /// Opens an archive that is in memory.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self> {
        Self::read_with_signature(bytes.into().into())
    }

    /// Opens the archive that runs from the position of `reader` to its end.
    ///
    /// As with [`Self::open`], only the directory is read now, so the bytes must not change while
    /// the archive is in use. Every read follows a seek, so a `BufReader` gains nothing. Whenever
    /// the reader fails, the error is of the kind [`System`](crate::ErrorKind::System).
    ///
    /// ```
    /// use std::fs::File;
    ///
    /// use relicfs::mohawk::Archive;
    ///
    /// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/game/SCENE.MHK");
    /// let archive = Archive::from_reader(File::open(path)?)?;
    /// for resource in archive.resources() {
    ///     println!("{} has {} bytes", resource.key, archive.stored_bytes(resource.key)?.len());
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn from_reader(reader: impl Read + Seek + Send + 'static) -> Result<Self> {
        Self::read_with_signature(Blob::from_reader(reader)?)
    }

    fn read_with_signature(file: Blob) -> Result<Self> {
        ensure!(Self::has_signature(&file.read(0, 12)?), invalid, "this is not a Mohawk archive");
        Self::read(file)
    }

    /// Lists the resources in the order of their keys.
    pub fn resources(&self) -> impl ExactSizeIterator<Item = ResourceInfo> {
        self.resources.keys().map(|&key| {
            let Attributes { name, flags } = self.attributes(key).unwrap_or_default();
            ResourceInfo { key, name, flags }
        })
    }

    /// Returns a resource's bytes, without decoding or decompressing them.
    ///
    /// The chunk offsets of a `tMOV` are made to count from its own start, so that its bytes are a
    /// QuickTime file. It fails if there is no such resource, or if the archive ends inside it.
    pub fn stored_bytes(&self, key: Key) -> Result<Vec<u8>> {
        self.with_resource(key, |stored| Ok(stored.bytes()?.into_owned()))
    }

    /// Decodes a single picture or a cursor: a `tBMP`, `WDIB`, `PICT`, `CURS` or `tCUR`.
    ///
    /// A picture without a palette of its own gets the archive's palette with the closest id, as on
    /// a mount. It fails for a bank, which [`Self::bank`] reads, and for a `PICT` that is a JPEG.
    pub fn picture(&self, key: Key) -> Result<DecodedPicture> {
        self.with_resource(key, |stored| {
            let codec = codec_for(key.tag);
            let Inspection::File(info) = codec.inspect(stored)? else {
                return Err(Error::invalid("it is a bank of images, not a single picture"));
            };
            ensure!(info.extension != "jpg", unsupported, "JPEG pictures are not decoded");
            ensure!(info.picture_info().is_some(), invalid, "it is not a picture");
            let palette = if info.uses_shared_palette() {
                self.shared_palette(key)?
            } else {
                Palette::default()
            };
            Ok(DecodedPicture::new(codec.decode(stored, &palette)?.into_picture()?))
        })
    }

    /// Reads a bank of images, or returns `None` if the resource is anything else.
    ///
    /// A `tBMH` is always a bank. A `tBMP` is a bank or a single picture, and only its bytes tell.
    pub fn bank(&self, key: Key) -> Result<Option<BankImages>> {
        self.with_resource(key, |stored| {
            if holds_banks(key.tag)
                && let Inspection::Bank(bank) = codec_for(key.tag).inspect(stored)?
            {
                return Ok(Some(BankImages::new(key, bank, self.shared_palette(key)?)));
            }
            Ok(None)
        })
    }

    /// Decodes a sound: a `\0SND`, `MSND` or `tWAV`.
    ///
    /// Raw samples and ADPCM are decoded. It fails for the MPEG audio of Riven's DVD edition.
    pub fn sound(&self, key: Key) -> Result<DecodedSound> {
        self.with_resource(key, |stored| {
            DecodedSound::read(&codec_for(key.tag).decode_sound(stored)?)
        })
    }

    /// Writes a copy of the archive with the changes made. Each key may be changed once.
    ///
    /// Every byte that the changes do not affect is kept. The new archive is read back and compared
    /// with what was asked for before anything is written, so only an I/O error can leave `out`
    /// partly written. The stored bytes themselves are not checked against their type.
    ///
    /// `out` must not be the file that this archive was opened from, which is read meanwhile. To
    /// replace that file, write another and rename it.
    pub fn write_changed(&self, changes: &[Change], mut out: impl Write) -> Result<()> {
        for change in changes {
            if let Some(attributes) = &change.attributes {
                check_attributes(attributes).within(change.key)?;
            }
        }
        let rewritten = self.rewritten(changes)?;
        rewritten.check(rewritten.bytes())?;
        rewritten.bytes().write_to(&mut out)?;
        Ok(out.flush()?)
    }

    /// Calls `read` with a resource's stored bytes, and adds the key to any error.
    fn with_resource<T>(&self, key: Key, read: impl FnOnce(&Blob) -> Result<T>) -> Result<T> {
        self.check_whole(key).within(key)?;
        match self.stored(key).within(key)? {
            Some(stored) => read(&stored).within(key),
            None => Err(Error::invalid(format_args!("the archive has no {key}"))),
        }
    }

    fn shared_palette(&self, key: Key) -> Result<Palette> {
        Ok(Palettes::of(self, None)?.palette_for(key.id))
    }
}

/// Checks that the directory can hold a name and flags that a caller has chosen.
fn check_attributes(Attributes { name, flags }: &Attributes) -> Result<()> {
    if let Some(name) = name {
        let fits = name.len() <= MAX_NAME_BYTES && !name.contains(&0);
        ensure!(fits, invalid, "a name has at most {MAX_NAME_BYTES} bytes, none of them zero");
    }
    ensure!(flags & SIZE_BITS_IN_FLAGS == 0, invalid, "the low three bits of the flags must be 0");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{AwkwardReader, data};

    #[test]
    fn a_reader_gives_the_same_resources_as_its_bytes() {
        let file = data("game/SCENE.MHK");
        let archive = Archive::from_reader(AwkwardReader::new(&file)).unwrap();
        let expected = Archive::from_bytes(file.clone()).unwrap();
        assert!(archive.resources().eq(expected.resources()));
        for ResourceInfo { key, .. } in expected.resources() {
            assert_eq!(archive.stored_bytes(key).unwrap(), expected.stored_bytes(key).unwrap());
        }

        let mut copy = Vec::new();
        archive.write_changed(&[], &mut copy).unwrap();
        assert!(copy == file);
    }

    #[test]
    fn opening_a_reader_reads_little_of_it() {
        let file = data("game/BIGBANK.MHK");
        let reader = AwkwardReader::new(&file);
        Archive::from_reader(reader.clone()).unwrap();
        assert!(reader.bytes_read() < file.len() / 100, "{} bytes", reader.bytes_read());
    }

    #[test]
    fn a_failing_reader_gives_a_system_error() {
        let reader = AwkwardReader::new(&data("game/SCENE.MHK"));
        let archive = Archive::from_reader(reader.clone()).unwrap();
        let key = archive.resources().next().unwrap().key;

        reader.set_failing(true);
        assert!(archive.stored_bytes(key).unwrap_err().is_system());
        assert!(Archive::from_reader(reader.clone()).unwrap_err().is_system());

        reader.set_failing(false);
        assert!(archive.stored_bytes(key).is_ok());
    }
}
