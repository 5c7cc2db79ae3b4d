//! Turns a movie's decoded frames into pictures and PNGs.

use crate::blob::Blob;
use crate::error::Result;
use crate::media::picture::{Picture, PictureInfo};
use crate::media::png_write;
use crate::smacker::{Frame, Header, Rows};

#[derive(Clone)]
pub struct FrameRenderer {
    header: Header,
    repeats_rows: bool,
}

impl FrameRenderer {
    /// With `display_size`, a movie that is stored at half its height gets each row twice.
    pub fn new(header: &Header, display_size: bool) -> Self {
        Self { header: header.clone(), repeats_rows: display_size && header.rows() != Rows::Plain }
    }

    pub fn repeats_rows(&self) -> bool {
        self.repeats_rows
    }

    pub fn picture_info(&self) -> PictureInfo {
        let header = &self.header;
        if self.repeats_rows {
            return PictureInfo::indexed(header.width, header.display_height());
        }
        let tall_pixels = header.rows() != Rows::Plain;
        PictureInfo { tall_pixels, ..PictureInfo::indexed(header.width, header.height) }
    }

    pub fn picture(&self, frame: &Frame) -> Result<Picture> {
        check_undamaged(frame)?;
        let picture = frame.picture(&self.header);
        Ok(if self.repeats_rows { picture.with_rows_repeated() } else { picture })
    }

    /// Returns the PNG that a mount serves. It is made straight from the frame's blocks.
    pub fn png(&self, frame: &Frame) -> Result<Blob> {
        check_undamaged(frame)?;
        let png =
            png_write::stored_from_rows(&self.picture_info(), Some(&frame.palette()), |png| {
                frame.each_row(&self.header, |row| {
                    png.put(row);
                    if self.repeats_rows {
                        png.put(row);
                    }
                });
            });
        Ok(png.into())
    }
}

fn check_undamaged(frame: &Frame) -> Result<()> {
    match &frame.damage {
        Some(damage) => Err(damage.clone().advise("later frames may show traces of this")),
        None => Ok(()),
    }
}
