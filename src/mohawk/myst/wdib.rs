//! `WDIB`: a Windows bitmap file, compressed with LZSS.

use super::bmp::{self, Layout};
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::Result;
use crate::limits;
use crate::media::picture::Palette;
use crate::media::png_read::Painting;
use crate::media::shape::FileShape;
use crate::media::{Asset, own_colors};
use crate::mohawk::codec::{Codec, Likeness, Saving, Shape, most_common};
use crate::mohawk::lzss::{self, Ring};

pub struct Wdib;

struct Stored {
    /// `None` if the bitmap is not compressed.
    expanded_len: Option<usize>,
    data: Blob,
    layout: Layout,
}

impl Stored {
    fn read(stored: &Blob) -> Result<Self> {
        let stated = u64::from(Reader::new(&stored.read(0, 4)?).u32_le()?);
        let data = stored.after(4);
        let head = data.read(0, 2 * bmp::HEADER_BYTES)?;
        let layout = if stated == 0 {
            Layout::read(&head, data.len())?
        } else {
            let layout =
                Layout::read(&lzss::expand(&head, Ring::USUAL, bmp::HEADER_BYTES)?, stated)?;
            limits::check_bytes("its expanded size", stated, limits::EXPANDED_BYTES)?;
            Ring::USUAL.check_ratio(data.len(), stated)?;
            layout
        };
        Ok(Self { expanded_len: (stated > 0).then_some(stated as usize), data, layout })
    }

    fn file(&self) -> Result<Vec<u8>> {
        let data = self.data.bytes()?;
        self.expanded_len
            .map_or_else(|| Ok(data.to_vec()), |len| lzss::expand(&data, Ring::USUAL, len))
    }

    fn is_indexed(&self) -> bool {
        self.layout.outline.entries.is_some()
    }
}

impl Codec for Wdib {
    fn extension(&self) -> &'static str {
        "png"
    }

    fn inspect(&self, stored: &Blob) -> Result<Shape> {
        Ok(Shape::File(FileShape::picture(Stored::read(stored)?.layout.outline, false)))
    }

    fn decode(&self, stored: &Blob, _: &Palette) -> Result<Asset> {
        let stored = Stored::read(stored)?;
        Ok(Asset::Picture(stored.layout.picture(&stored.file()?)?.into()))
    }

    fn encode(&self, saved: &Blob, saving: &mut Saving) -> Result<Blob> {
        let saved = Painting::read(saved)?;
        let old = saving.old.map(Stored::read).transpose()?;
        let peers =
            saving.peers.iter().filter_map(|peer| Some(Stored::read(peer).ok()?.is_indexed()));
        let is_indexed =
            old.as_ref().map(Stored::is_indexed).or_else(|| most_common(peers)).unwrap_or(true);
        // A picture whose pixels are damaged can still be saved over.
        let old_file = old.as_ref().and_then(|old| old.file().ok());
        let is_blank = old_file.is_none();
        let file = old_file.unwrap_or_else(|| bmp::blank(is_indexed));
        let layout = Layout::read(&file, file.len() as u64)?;
        let old_picture = layout.picture(&file).ok().filter(|_| !is_blank);

        let picture = match is_indexed {
            true => own_colors::indexed(&saved, old_picture.as_ref(), false, saving.notes)?,
            false => own_colors::true_color(&saved),
        };
        if let Some(stored) = saving.old.filter(|_| old_picture.as_ref() == Some(&picture)) {
            return Ok(stored.clone());
        }
        let file = layout.holding(&file, &picture);
        let (stated, data) = match old.is_some_and(|old| old.expanded_len.is_none()) {
            true => (0, file),
            false => (file.len() as u32, lzss::compress_cautiously(&file, Ring::USUAL)),
        };
        Ok(Blob::join([stated.to_le_bytes().to_vec().into(), data.into()]))
    }

    fn reproduce(&self, stored: &Blob) -> Result<Likeness> {
        self.decode(stored, &Palette::default()).map(|_| Likeness::Decoded)
    }
}
