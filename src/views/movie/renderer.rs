//! How a movie's frames are shown.

use crate::blob::Blob;
use crate::error::Result;
use crate::media::picture::{Outline, Picture};
use crate::media::png_write;
use crate::smacker::{Frame, Header, Rows};

#[derive(Clone)]
pub struct Looks {
    header: Header,
    pub repeats_rows: bool,
}

impl Looks {
    pub fn new(header: &Header, display_size: bool) -> Self {
        Self { header: header.clone(), repeats_rows: display_size && header.rows() != Rows::Plain }
    }

    pub fn outline(&self) -> Outline {
        let Header { width, height, .. } = self.header;
        match self.repeats_rows {
            true => Outline::indexed(width, self.header.display_height()),
            false => Outline {
                tall_pixels: self.header.rows() != Rows::Plain,
                ..Outline::indexed(width, height)
            },
        }
    }

    pub fn picture(&self, frame: &Frame) -> Result<Picture> {
        let picture = undamaged(frame)?.picture(&self.header);
        Ok(if self.repeats_rows { picture.with_rows_repeated() } else { picture })
    }

    /// The stored PNG of [`Self::picture`], made without it.
    pub fn png(&self, frame: &Frame) -> Result<Blob> {
        let png = png_write::stored_from_rows(
            &self.outline(),
            Some(&undamaged(frame)?.palette()),
            |png| {
                frame.each_row(&self.header, |row| {
                    (0..=u8::from(self.repeats_rows)).for_each(|_| png.put(row))
                });
            },
        );
        Ok(png.into())
    }
}

fn undamaged(frame: &Frame) -> Result<&Frame> {
    frame
        .damage
        .clone()
        .map_or(Ok(frame), |damage| Err(damage.advise("later frames may show traces of this")))
}
