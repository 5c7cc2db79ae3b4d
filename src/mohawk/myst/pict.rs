//! `PICT`: an Apple picture, shown if it is just one JPEG, or else a `WDIB` under the wrong tag.

use super::wdib::Wdib;
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{Error, Result, ensure};
use crate::media::Asset;
use crate::media::picture::Palette;
use crate::media::shape::FileShape;
use crate::mohawk::codec::{Codec, Likeness, Saving, Shape};

const FRAME_AT: u64 = 514;
const OPERATIONS_AT: u64 = 522;
const MOST_OPERATIONS: usize = 256;
const END: u16 = 0x00ff;
const COMPRESSED_IMAGE: u16 = 0x8200;

pub struct Pict;

/// The picture's JPEG, or `None` if it is no Apple picture.
fn jpeg(stored: &Blob) -> Result<Option<Blob>> {
    if *stored.read(OPERATIONS_AT, 4)? != [0, 0x11, 2, 0xff] {
        return Ok(None);
    }
    let (mut rest, mut found) = (stored.after(OPERATIONS_AT), None::<Band>);
    for _ in 0..MOST_OPERATIONS {
        let code = word(&rest, 0)?;
        let data = rest.after(2);
        let len = match (code, &found) {
            (END, Some(band)) => return Ok(Some(band.jpeg.clone())),
            (0x0000 | 0x001e, _) => 0,
            (0x0003 | 0x0004 | 0x000d | 0x0011 | 0x00a0, _) => 2,
            (0x0007, _) => 4,
            (0x0009 | 0x0010, _) => 8,
            (0x0c00, _) => 24,
            (0x0001, _) => word(&data, 0)?.into(),
            (0x0028, _) => 5 + u64::from(word(&data, 4)? >> 8),
            (0x00a1, _) => 4 + u64::from(word(&data, 2)?),
            (COMPRESSED_IMAGE, None) => {
                let len = long(&data, 0)?;
                found = Some(Band::read(&data.slice(4..4 + len))?);
                4 + len
            }
            // What is drawn after an image only tells those without QuickTime that they need it.
            (_, Some(band)) if code != COMPRESSED_IMAGE && band.size == frame_size(stored)? => {
                return Ok(Some(band.jpeg.clone()));
            }
            _ => break,
        };
        rest = data.after(len.next_multiple_of(2));
    }
    Err(Error::unsupported("an Apple picture is converted only if it is a single JPEG"))
}

fn word(stored: &Blob, at: u64) -> Result<u16> {
    Reader::new(&stored.read(at, 2)?).u16()
}

fn long(stored: &Blob, at: u64) -> Result<u64> {
    Reader::new(&stored.read(at, 4)?).u32().map(u64::from)
}

fn frame_size(stored: &Blob) -> Result<[u16; 2]> {
    let side = |at| {
        Ok::<_, Error>(word(stored, FRAME_AT + at + 4)?.wrapping_sub(word(stored, FRAME_AT + at)?))
    };
    Ok([side(2)?, side(0)?])
}

struct Band {
    jpeg: Blob,
    size: [u16; 2],
}

impl Band {
    fn read(image: &Blob) -> Result<Self> {
        let (matte_len, mask_len) = (long(image, 38)?, long(image, 64)?);
        let description = image.after(68 + matte_len + mask_len);
        let (data_at, len) = (long(&description, 0)?, long(&description, 44)?);
        let codec = description.read(4, 4)?;
        ensure!(*codec == *b"jpeg", unsupported, "codec {} is not converted", codec.escape_ascii());
        let jpeg = description.slice(data_at..data_at + len);
        ensure!(jpeg.len() == len && word(&jpeg, 0)? == 0xffd8, damaged, "its JPEG is not whole");
        Ok(Self { jpeg, size: [word(&description, 32)?, word(&description, 34)?] })
    }
}

impl Codec for Pict {
    fn extension(&self) -> &'static str {
        Wdib.extension()
    }

    fn inspect(&self, stored: &Blob) -> Result<Shape> {
        match jpeg(stored)? {
            Some(jpeg) => Ok(Shape::File(FileShape::new("jpg", jpeg.len()).read_only())),
            None => Wdib.inspect(stored),
        }
    }

    fn decode(&self, stored: &Blob, shared: &Palette) -> Result<Asset> {
        jpeg(stored)?.map_or_else(|| Wdib.decode(stored, shared), |jpeg| Ok(Asset::File(jpeg)))
    }

    fn encode(&self, saved: &Blob, saving: &mut Saving) -> Result<Blob> {
        Wdib.encode(saved, saving)
    }

    fn reproduce(&self, stored: &Blob) -> Result<Likeness> {
        self.decode(stored, &Palette::default()).map(|_| Likeness::Decoded)
    }
}
