//! Converts `WDIB` resources, which are Windows bitmap files compressed with LZSS.
//!
//! See "Myst" in docs/formats.md.

use std::collections::HashSet;
use std::ops::Range;

use super::bmp::{self, BmpLayout};
use super::{WINDOW_HEIGHT, WINDOW_WIDTH};
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{ParseResult, Result};
use crate::limits;
use crate::media::file_info::FileInfo;
use crate::media::own_colors::PaletteRules;
use crate::media::picture::{Palette, Picture, Rgb};
use crate::media::png_read::DecodedPng;
use crate::media::{Asset, Warnings, own_colors};
use crate::mohawk::codec::{Codec, Inspection, SaveContext};
use crate::mohawk::game_kind::GameKind;
use crate::mohawk::most_common::most_common;
use crate::mohawk::picture::bitmap_codec::warn_of_new_size;
use crate::mohawk::picture::lzss::{self, Ring};
use crate::mohawk::round_trip::RoundTrip;
use crate::warning::WarningKind;

/// The bitmap follows a length of this many bytes.
const LENGTH_BYTES: usize = 4;
/// A new picture may take the palette of one of this many pictures, whose ids are nearest to its own.
const NEIGHBORS: usize = 32;
/// A picture gives these entries of its palette to the whole screen. Windows has the others.
const SCREEN_ENTRIES: Range<usize> = 10..246;

/// Converts `WDIB` resources to and from PNG files.
pub struct WdibCodec;

/// Holds a resource whose headers have been checked, and whose pixels have not been read.
struct StoredWdib {
    /// This is `None` if the bitmap is not compressed.
    expanded_len: Option<usize>,
    data: Blob,
    layout: BmpLayout,
    /// Whether its header counts the offset of its pixels from the start of the resource.
    counts_from_resource: bool,
}

/// What a check of a card needs to know of a picture.
pub struct PictureHeader {
    pub width: usize,
    pub height: usize,
    /// The colours that it gives to the whole screen, if it has a palette.
    pub screen_colors: Option<Vec<Rgb>>,
}

/// Reads the size and the palette of a `WDIB`, and none of its pixels.
pub fn header(stored: &Blob) -> Result<PictureHeader> {
    let wdib = StoredWdib::read(stored)?;
    let info = wdib.layout.picture_info();
    let mut screen_colors = None;
    if wdib.is_indexed() {
        screen_colors = Some(Palette::padded(wdib.colors()?).colors[SCREEN_ENTRIES].to_vec());
    }
    Ok(PictureHeader { width: info.width, height: info.height, screen_colors })
}

/// Reads the header of a bitmap that is not compressed. ScummVM counts the offset of its pixels from
/// the start of the resource, and other programs from that of the bitmap. Returns whether it is the first.
fn read_plain_layout(head: &[u8], len: u64) -> Result<(BmpLayout, bool)> {
    let mut shifted_head = head.to_vec();
    bmp::shift_pixel_offset(&mut shifted_head, -(LENGTH_BYTES as isize));
    match (BmpLayout::read(&shifted_head, len), BmpLayout::read(head, len)) {
        (Ok(shifted), as_stated) if shifted.has_no_gap() || as_stated.is_err() => {
            Ok((shifted, true))
        }
        (_, as_stated) => Ok((as_stated?, false)),
    }
}

impl StoredWdib {
    fn read(stored: &Blob) -> Result<Self> {
        let stated = u64::from(Reader::new(&stored.read(0, LENGTH_BYTES)?).u32_le()?);
        let data = stored.after(LENGTH_BYTES as u64);
        let head = data.read(0, 2 * bmp::HEADER_BYTES)?;
        let (layout, counts_from_resource) = if stated == 0 {
            read_plain_layout(&head, data.len())?
        } else {
            let layout =
                BmpLayout::read(&lzss::expand(&head, Ring::DEFAULT, bmp::HEADER_BYTES)?, stated)?;
            limits::check_bytes("its expanded size", stated, limits::EXPANDED_BYTES)?;
            Ring::DEFAULT.check_ratio(data.len(), stated)?;
            (layout, false)
        };
        let expanded_len = if stated == 0 { None } else { Some(stated as usize) };
        Ok(Self { expanded_len, data, layout, counts_from_resource })
    }

    /// Returns the whole bitmap file, decompressed.
    fn file(&self) -> Result<Vec<u8>> {
        let data = self.data.bytes()?;
        match self.expanded_len {
            Some(len) => lzss::expand(&data, Ring::DEFAULT, len),
            None => {
                let mut file = data.to_vec();
                if self.counts_from_resource {
                    bmp::shift_pixel_offset(&mut file, -(LENGTH_BYTES as isize));
                }
                Ok(file)
            }
        }
    }

    /// Returns the colours of its palette. Only the start of the bitmap is decompressed.
    fn colors(&self) -> Result<Vec<Rgb>> {
        let len = self.layout.palette_end();
        let head = self.data.read(0, 2 * len)?;
        if self.expanded_len.is_none() {
            return Ok(self.layout.colors(&head));
        }
        Ok(self.layout.colors(&lzss::expand(&head, Ring::DEFAULT, len)?))
    }

    fn is_indexed(&self) -> bool {
        self.layout.picture_info().entries.is_some()
    }
}

/// Converts a new picture to the palette of the nearest of `peers` that has all its colours, if one
/// has. It can then be drawn over that picture.
fn in_neighbors_palette(saved: &DecodedPng, peers: &[StoredWdib]) -> Result<Option<Picture>> {
    let mut wanted = HashSet::new();
    for color in saved.colors() {
        if wanted.insert(color) && wanted.len() > 256 {
            return Ok(None);
        }
    }
    for peer in peers.iter().filter(|peer| peer.is_indexed()) {
        let Some(colors) = peer.colors().ok_unless_system()? else { continue };
        if !wanted.iter().all(|color| colors.contains(color)) {
            continue;
        }
        let neighbor = peer.file().and_then(|file| peer.layout.picture(&file));
        let Some(neighbor) = neighbor.ok_unless_system()? else { continue };
        let rules = PaletteRules { is_sprite: false, has_reserved_ends: true, keep: true };
        let mut warnings = Warnings::default();
        let picture = own_colors::indexed(saved, Some(&neighbor), rules, &mut warnings);
        if warnings.notes.is_empty() {
            return Ok(Some(picture));
        }
    }
    Ok(None)
}

impl Codec for WdibCodec {
    fn extension(&self) -> &'static str {
        "png"
    }

    fn inspect(&self, stored: &Blob) -> Result<Inspection> {
        let picture_info = StoredWdib::read(stored)?.layout.picture_info();
        Ok(Inspection::File(FileInfo::picture(picture_info, false)))
    }

    fn decode(&self, stored: &Blob, _: &Palette) -> Result<Asset> {
        let stored = StoredWdib::read(stored)?;
        Ok(Asset::Picture(stored.layout.picture(&stored.file()?)?.into()))
    }

    fn encode(&self, saved: &Blob, saving: &mut SaveContext) -> Result<Blob> {
        let saved = DecodedPng::read(saved)?;
        let old = saving.old.map(StoredWdib::read).transpose()?;
        let mut peers = Vec::new();
        for peer in saving.peers.iter().take(NEIGHBORS) {
            peers.extend(StoredWdib::read(peer).ok_unless_system()?);
        }
        let has_one_palette = saving.game != GameKind::Masterpiece;
        let is_indexed = match &old {
            Some(old) => old.is_indexed(),
            None => {
                has_one_palette
                    && most_common(peers.iter().map(StoredWdib::is_indexed)).unwrap_or(true)
            }
        };
        // A picture whose pixels are damaged can still be saved over.
        let old_file = match &old {
            Some(old) => old.file().ok_unless_system()?,
            None => None,
        };
        let is_blank = old_file.is_none();
        let file = old_file.unwrap_or_else(|| bmp::blank(is_indexed));
        let layout = BmpLayout::read(&file, file.len() as u64)?;
        let old_picture = if is_blank { None } else { layout.picture(&file).ok() };

        let picture = if is_indexed {
            let keep = saving.shared.keep_own_palette;
            let rules = PaletteRules { is_sprite: false, has_reserved_ends: has_one_palette, keep };
            match in_neighbors_palette(&saved, &peers)? {
                Some(picture) => picture,
                None => own_colors::indexed(&saved, old_picture.as_ref(), rules, saving.warnings),
            }
        } else {
            own_colors::true_color(&saved, saving.warnings)
        };
        if let Some(stored) = saving.old
            && old_picture.as_ref() == Some(&picture)
        {
            return Ok(stored.clone());
        }
        if let Some(old) = &old_picture {
            warn_of_new_size(
                [old.width, old.height],
                [picture.width, picture.height],
                false,
                saving.warnings,
            );
            if has_one_palette
                && old.palette != picture.palette
                && (old.width < WINDOW_WIDTH || old.height < WINDOW_HEIGHT)
            {
                let message = "its palette changed, and Myst gives a picture's palette to the \
                               whole screen, so the card behind it may change colour; \
                               --keep-palette avoids that";
                saving.warnings.warn(WarningKind::Palette, message);
            }
        }
        let mut data = layout.encode_with(&file, &picture);
        // A stated length of 0 marks a bitmap that is not compressed.
        let mut stated = 0;
        if old.is_none_or(|old| old.expanded_len.is_some()) {
            stated = data.len() as u32;
            data = lzss::compress_without_initial_zeros(&data, Ring::DEFAULT);
        } else {
            bmp::shift_pixel_offset(&mut data, LENGTH_BYTES as isize);
        }
        let stored = Blob::join([stated.to_le_bytes().to_vec().into(), data.into()]);
        picture.check_read_back(
            StoredWdib::read(&stored).and_then(|new| new.layout.picture(&new.file()?)),
        )?;
        Ok(stored)
    }

    fn reproduce(&self, stored: &Blob) -> Result<RoundTrip> {
        self.decode(stored, &Palette::default()).map(|_| RoundTrip::Decoded)
    }
}
