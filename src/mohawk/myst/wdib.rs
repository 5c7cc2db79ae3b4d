//! Converts `WDIB` resources, which are Windows bitmap files compressed with LZSS.
//!
//! See "Myst" in docs/formats.md.

use super::bmp::{self, BmpLayout};
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{ParseResult, Result};
use crate::limits;
use crate::media::file_info::FileInfo;
use crate::media::own_colors::PaletteRules;
use crate::media::picture::Palette;
use crate::media::png_read::DecodedPng;
use crate::media::{Asset, own_colors};
use crate::mohawk::codec::{Codec, Inspection, SaveContext};
use crate::mohawk::most_common::most_common;
use crate::mohawk::picture::bitmap_codec::warn_of_new_size;
use crate::mohawk::picture::lzss::{self, Ring};
use crate::mohawk::round_trip::RoundTrip;
use crate::warning::WarningKind;

/// A picture that is smaller than a card of this size is drawn over another.
const CARD_WIDTH: usize = 544;
const CARD_HEIGHT: usize = 332;

/// Converts `WDIB` resources to and from PNG files.
pub struct WdibCodec;

/// Holds a resource whose headers have been checked, and whose pixels have not been read.
struct StoredWdib {
    /// This is `None` if the bitmap is not compressed.
    expanded_len: Option<usize>,
    data: Blob,
    layout: BmpLayout,
}

impl StoredWdib {
    fn read(stored: &Blob) -> Result<Self> {
        let stated = u64::from(Reader::new(&stored.read(0, 4)?).u32_le()?);
        let data = stored.after(4);
        let head = data.read(0, 2 * bmp::HEADER_BYTES)?;
        let layout = if stated == 0 {
            BmpLayout::read(&head, data.len())?
        } else {
            let layout =
                BmpLayout::read(&lzss::expand(&head, Ring::DEFAULT, bmp::HEADER_BYTES)?, stated)?;
            limits::check_bytes("its expanded size", stated, limits::EXPANDED_BYTES)?;
            Ring::DEFAULT.check_ratio(data.len(), stated)?;
            layout
        };
        let expanded_len = if stated == 0 { None } else { Some(stated as usize) };
        Ok(Self { expanded_len, data, layout })
    }

    /// Returns the whole bitmap file, decompressed.
    fn file(&self) -> Result<Vec<u8>> {
        let data = self.data.bytes()?;
        match self.expanded_len {
            Some(len) => lzss::expand(&data, Ring::DEFAULT, len),
            None => Ok(data.to_vec()),
        }
    }

    fn is_indexed(&self) -> bool {
        self.layout.picture_info().entries.is_some()
    }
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
        for peer in saving.peers {
            if let Some(peer) = StoredWdib::read(peer).ok_unless_system()? {
                peers.push(peer.is_indexed());
            }
        }
        let is_indexed = match &old {
            Some(old) => old.is_indexed(),
            None => most_common(peers).unwrap_or(true),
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
            let rules = PaletteRules { is_sprite: false, has_reserved_ends: true, keep };
            own_colors::indexed(&saved, old_picture.as_ref(), rules, saving.warnings)
        } else {
            own_colors::true_color(&saved, saving.warnings)
        };
        if let Some(stored) = saving.old
            && old_picture.as_ref() == Some(&picture)
        {
            return Ok(stored.clone());
        }
        if let Some(old) = &old_picture {
            warn_of_new_size(old, &picture, false, saving.warnings);
            if old.palette != picture.palette
                && (old.width < CARD_WIDTH || old.height < CARD_HEIGHT)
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
