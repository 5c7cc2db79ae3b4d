//! Reads and rewrites Mohawk archives, the resource files of Myst, Riven and Zoombinis.
//!
//! An [`Archive`] holds resources, each under a [`Key`]: a four-byte type and a number. This
//! example makes an archive with one picture, opens it, and decodes the picture:
//!
//! ```
//! use relicfs::mohawk::{Archive, Change, Key};
//!
//! // A picture is its width, height, row length and format, and then its rows.
//! let key = Key { tag: *b"tBMP", id: 100 };
//! let picture = [0, 2, 0, 1, 0, 4, 0, 2, 249, 255, 0, 0];
//! let mut file = Vec::new();
//! Archive::empty().write_changed(&[Change::store(key, picture)], &mut file)?;
//!
//! // `Archive::open` takes a path instead.
//! let archive = Archive::from_bytes(file)?;
//! for resource in archive.resources() {
//!     assert_eq!(resource.key.to_string(), "tBMP 100");
//!     assert_eq!(archive.stored_bytes(resource.key)?, picture);
//! }
//! let decoded = archive.picture(key)?;
//! assert_eq!((decoded.width, decoded.height), (2, 1));
//! assert_eq!(decoded.to_rgba(), [255, 0, 0, 255, 255, 255, 255, 255]);
//! # Ok::<(), relicfs::Error>(())
//! ```
//!
//! The byte layouts are in docs/formats.md.

#[cfg(feature = "cli")]
mod blueprint;
mod codec;
mod container;
mod decoded;
mod game_kind;
mod library;
mod most_common;
mod movie;
mod myst;
mod picture;
mod problem;
mod record;
mod riven;
mod round_trip;
mod sound;
mod types;
mod zoombinis;

pub use container::archive::Archive;
pub use container::key::{Key, Tag};
pub use container::rewrite::Change;
pub use decoded::{BankImages, DecodedPicture, DecodedSound};
pub use library::ResourceInfo;

#[cfg(feature = "cli")]
pub(crate) use blueprint::{
    Blueprint, BuiltResource, Hex, Patch, RecordedPalette, ResourceBuilder, patched,
};
pub(crate) use codec::{
    Codec, CodecWithEncoding, Inspection, RAW_EXTENSION, SaveContext, Template,
};
pub(crate) use container::archive::Attributes;
#[cfg(feature = "cli")]
pub(crate) use container::layout::{ArchivePart, Placement, usual_directory};
pub(crate) use container::older_formats::older_container;
pub(crate) use container::rewrite::Rewritten;
pub(crate) use game_kind::{GameKind, stack_letter};
pub(crate) use movie::codec::QUICKTIME_EXTENSION;
#[cfg(feature = "cli")]
pub(crate) use movie::tracks::{MovieHeaders, QuickTimeTrack, TrackKind};
pub(crate) use myst::check::problems as myst_problems;
pub(crate) use picture::bank::Bank;
pub(crate) use picture::bitmap_codec::{CLEAR_PICTURE, SPRITE};
pub(crate) use picture::palette::PaletteRange;
pub(crate) use picture::shared_palette::Palettes;
pub(crate) use picture::used_entries::{UsedEntries, entries_of_picture, entries_of_resource};
pub(crate) use problem::{ArchiveSet, RecordProblem};
pub(crate) use record::reference::Referenced;
pub(crate) use riven::check::problems as riven_problems;
pub(crate) use round_trip::RoundTrip;
pub(crate) use types::{RAW, codec_for, codec_for_loose, holds_banks, known_tags};
pub(crate) use zoombinis::character::{Character, PartBank};
pub(crate) use zoombinis::hot_spots::HotSpots;
pub(crate) use zoombinis::places::place_of;
pub(crate) use zoombinis::references::ScriptReferences;
pub(crate) use zoombinis::storyboard::{SpriteShapes, Storyboard};
