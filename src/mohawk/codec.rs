//! Defines the interface between a resource's stored bytes and the file that shows them.

use std::ops::Deref;

use super::game_kind::GameKind;
use super::picture::bank::Bank;
use super::record::reference::FieldReferences;
use super::round_trip::RoundTrip;
use crate::blob::Blob;
use crate::error::{Error, ParseResult, Result};
use crate::media::file_info::FileInfo;
use crate::media::matching::MatchTarget;
use crate::media::picture::Palette;
use crate::media::sound::Sound;
use crate::media::{Asset, TextEncoding, Warnings};

/// Converts one type of resource to and from the file that shows it.
pub trait Codec: Sync {
    /// Returns the extension under which a new resource of this type is saved.
    fn extension(&self) -> &'static str;

    /// Returns whether a new resource can be saved with this extension.
    fn takes_extension(&self, extension: &str) -> bool {
        extension == self.extension()
    }

    /// Returns whether a converted resource can still be opened and saved as `.bin`, unlisted.
    fn keeps_bin_path(&self) -> bool {
        false
    }

    /// Works out from the headers how a resource is listed. One that fails is shown as `.bin`.
    fn inspect(&self, stored: &Blob) -> Result<Inspection>;

    /// Converts stored bytes to a file. `shared` colours a picture that has no palette of its own.
    fn decode(&self, stored: &Blob, shared: &Palette) -> Result<Asset>;

    /// Decodes a sound to its samples. It fails for every type that is not a sound.
    fn decode_sound(&self, _stored: &Blob) -> Result<Sound> {
        Err(Error::invalid("it is not a sound"))
    }

    /// Converts a saved file to the bytes to store. A file that means the same as the old resource
    /// gives the old bytes back.
    fn encode(&self, saved: &Blob, saving: &mut SaveContext) -> Result<Blob>;

    /// Decodes a resource, encodes it again with its unused bytes carried over, and compares.
    fn reproduce(&self, stored: &Blob) -> Result<RoundTrip>;

    /// Returns whether the game uses stored fields that the file does not show. Two resources that
    /// are shown alike may then differ in meaning.
    fn has_hidden_fields(&self) -> bool {
        false
    }

    /// Returns whether [`Self::references`] can find any in this type.
    fn has_references(&self) -> bool {
        false
    }

    /// Lists what a record's fields refer to. A damaged one refers to nothing.
    fn references(&self, _stored: &Blob) -> Result<FieldReferences> {
        Ok(FieldReferences::default())
    }

    /// Makes a resource exactly `len` bytes long, in a way that its game passes over. Returns `None`
    /// if it does not fit, or if the padding would change what it shows.
    fn padded(&self, stored: &Blob, len: u64) -> Result<Option<Blob>> {
        padded_with_zeros(self, stored, len)
    }

    /// Returns what a save takes from the old resource, without any of its content.
    fn template(&self, _stored: &Blob) -> Result<Template> {
        Ok(Template::None)
    }

    /// Returns this codec for text in another encoding, or `None` if its type has no text.
    fn with_encoding(&self, _encoding: TextEncoding) -> Option<Box<dyn Codec>> {
        None
    }
}

/// Does what [`Codec::padded`] does, by adding zeros at the end or taking some away.
pub fn padded_with_zeros(
    codec: &(impl Codec + ?Sized),
    stored: &Blob,
    len: u64,
) -> Result<Option<Blob>> {
    // Zeros at the end may be the padding of an earlier save.
    let excess = stored.after(len);
    if !excess.same_as(&Blob::repeating(0, excess.len()))? {
        return Ok(None);
    }
    let zeros = Blob::repeating(0, len.saturating_sub(stored.len()));
    let padded = Blob::join([stored.slice(0..len), zeros]);
    let shown = |stored: &Blob| codec.decode(stored, &Palette::default()).ok_unless_system();
    if let Some(before) = shown(stored)?
        && let Some(after) = shown(&padded)?
        && before.served().same_as(&after.served())?
    {
        return Ok(Some(padded));
    }
    Ok(None)
}

/// Stands for a codec whose text, if it has any, is in a chosen encoding.
pub struct CodecWithEncoding {
    usual: &'static dyn Codec,
    adapted: Option<Box<dyn Codec>>,
}

impl CodecWithEncoding {
    pub fn new(usual: &'static dyn Codec, encoding: TextEncoding) -> Self {
        Self { usual, adapted: usual.with_encoding(encoding) }
    }
}

impl Deref for CodecWithEncoding {
    type Target = dyn Codec;

    fn deref(&self) -> &Self::Target {
        self.adapted.as_deref().unwrap_or(self.usual)
    }
}

/// Says whether a resource is shown as one file, or is a bank and so a folder of images.
pub enum Inspection {
    File(FileInfo),
    Bank(Bank),
}

/// Says what a resource's file must be saved over, to give the resource back.
pub enum Template {
    /// Only the resource itself will do.
    None,
    /// This is the resource with silence, or zeros, in place of its content.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    Blank(Blob),
    /// The file is saved as a new resource, and these bytes follow.
    Padding(Blob),
    /// The resource is a `tBMP`, whose header says how to pack the file's pixels.
    Picture,
}

/// Holds what a codec needs to know for one save, besides the saved file.
pub struct SaveContext<'a> {
    /// This is the resource being replaced, or `None` for a new one.
    pub old: Option<&'a Blob>,
    /// These are the other resources of its type, with the nearest ids first, or the images of its
    /// bank. A new resource takes their most common format.
    pub peers: &'a [Blob],
    /// A picture that has no palette of its own is matched to these colours.
    pub shared: &'a MatchTarget,
    /// A new resource that has no peers takes this game's form.
    pub game: GameKind,
    pub warnings: &'a mut Warnings,
}

impl<'a> SaveContext<'a> {
    /// Returns the context of a save that has no peers, in no particular game.
    pub fn new(old: Option<&'a Blob>, shared: &'a MatchTarget, warnings: &'a mut Warnings) -> Self {
        Self { old, peers: &[], shared, game: GameKind::Other, warnings }
    }
}

/// A resource that is shown as its stored bytes has this extension.
pub const RAW_EXTENSION: &str = "bin";

/// Shows a resource as its stored bytes, and stores a saved file as it is.
pub struct RawCodec;

impl Codec for RawCodec {
    fn extension(&self) -> &'static str {
        RAW_EXTENSION
    }

    fn inspect(&self, stored: &Blob) -> Result<Inspection> {
        Ok(Inspection::File(FileInfo::new(RAW_EXTENSION, stored.len())))
    }

    fn decode(&self, stored: &Blob, _: &Palette) -> Result<Asset> {
        Ok(Asset::File(stored.clone()))
    }

    fn encode(&self, saved: &Blob, _: &mut SaveContext) -> Result<Blob> {
        Ok(saved.clone())
    }

    fn reproduce(&self, stored: &Blob) -> Result<RoundTrip> {
        RoundTrip::of_unconverted(stored)
    }
}
