//! Converts `PICT` resources. One is either an Apple picture, which is shown if it holds just one
//! JPEG, or a `WDIB` under the wrong tag.
//!
//! See "Myst" in docs/formats.md.

use super::jpeg::{SIGNATURE, checked_size};
use super::wdib::{self, PictureHeader, WdibCodec};
use crate::blob::Blob;
use crate::bytes::{Put, Reader};
use crate::error::{Error, Result, ensure};
use crate::limits;
use crate::media::Asset;
use crate::media::file_info::FileInfo;
use crate::media::picture::Palette;
use crate::mohawk::codec::{Codec, Inspection, SaveContext};
use crate::mohawk::picture::bitmap_codec::warn_of_new_size;
use crate::mohawk::round_trip::RoundTrip;

const FRAME_AT: u64 = 514;
const OPERATIONS_AT: u64 = 522;
const MAX_OPERATIONS: usize = 256;
/// A version 2 picture starts its operations with these bytes.
const VERSION_2: [u8; 4] = [0, 0x11, 2, 0xff];
const JPEG_EXTENSION: &str = "jpg";

// These are the codes of the operations that may stand around a JPEG.
const NO_OPERATION: u16 = 0x0000;
const CLIP_REGION: u16 = 0x0001;
const TEXT_FONT: u16 = 0x0003;
const TEXT_STYLE: u16 = 0x0004;
const PEN_SIZE: u16 = 0x0007;
const PEN_PATTERN: u16 = 0x0009;
const TEXT_SIZE: u16 = 0x000d;
const TEXT_RATIO: u16 = 0x0010;
const VERSION: u16 = 0x0011;
const DEFAULT_HIGHLIGHT: u16 = 0x001e;
const TEXT: u16 = 0x0028;
const SHORT_COMMENT: u16 = 0x00a0;
const LONG_COMMENT: u16 = 0x00a1;
const END: u16 = 0x00ff;
const HEADER: u16 = 0x0c00;
const COMPRESSED_IMAGE: u16 = 0x8200;

/// Shows an Apple picture as a JPEG file, and treats anything else as a `WDIB`.
pub struct PictCodec;

/// Returns the picture's JPEG, or `None` if the resource is not an Apple picture.
fn jpeg(stored: &Blob) -> Result<Option<Blob>> {
    if *stored.read(OPERATIONS_AT, 4)? != VERSION_2 {
        return Ok(None);
    }
    let mut rest = stored.after(OPERATIONS_AT);
    let mut found = None::<JpegImage>;
    for _ in 0..MAX_OPERATIONS {
        let code = u16_at(&rest, 0)?;
        let data = rest.after(2);
        let len = match (code, &found) {
            (END, Some(image)) => return Ok(Some(image.jpeg.clone())),
            (NO_OPERATION | DEFAULT_HIGHLIGHT, _) => 0,
            (TEXT_FONT | TEXT_STYLE | TEXT_SIZE | VERSION | SHORT_COMMENT, _) => 2,
            (PEN_SIZE, _) => 4,
            (PEN_PATTERN | TEXT_RATIO, _) => 8,
            (HEADER, _) => 24,
            (CLIP_REGION, _) => u16_at(&data, 0)?.into(),
            (TEXT, _) => 5 + u64::from(u16_at(&data, 4)? >> 8),
            (LONG_COMMENT, _) => 4 + u64::from(u16_at(&data, 2)?),
            (COMPRESSED_IMAGE, None) => {
                let len = u32_at(&data, 0)?;
                found = Some(JpegImage::read(&data.slice(4..4 + len))?);
                4 + len
            }
            // Drawing after a full-size image is ignored. It only tells users to install QuickTime.
            (_, Some(image)) if code != COMPRESSED_IMAGE && image.size == frame_size(stored)? => {
                return Ok(Some(image.jpeg.clone()));
            }
            _ => break,
        };
        rest = data.after(len.next_multiple_of(2));
    }
    Err(Error::unsupported("an Apple picture is converted only if it is a single JPEG"))
}

fn u16_at(stored: &Blob, at: u64) -> Result<u16> {
    Reader::new(&stored.read(at, 2)?).u16()
}

fn u32_at(stored: &Blob, at: u64) -> Result<u64> {
    Reader::new(&stored.read(at, 4)?).u32().map(u64::from)
}

/// Returns the width and height of the whole picture.
fn frame_size(stored: &Blob) -> Result<[u16; 2]> {
    let field = |at| u16_at(stored, FRAME_AT + at);
    let width = field(6)?.wrapping_sub(field(2)?);
    let height = field(4)?.wrapping_sub(field(0)?);
    Ok([width, height])
}

/// Holds the JPEG of a compressed-image operation, with the width and height that it states.
struct JpegImage {
    jpeg: Blob,
    size: [u16; 2],
}

impl JpegImage {
    fn read(image: &Blob) -> Result<Self> {
        let matte_len = u32_at(image, 38)?;
        let mask_len = u32_at(image, 64)?;
        let description = image.after(68 + matte_len + mask_len);
        let data_at = u32_at(&description, 0)?;
        let len = u32_at(&description, 44)?;
        let codec = description.read(4, 4)?;
        ensure!(*codec == *b"jpeg", unsupported, "codec {} is not converted", codec.escape_ascii());
        let jpeg = description.slice(data_at..data_at + len);
        ensure!(
            jpeg.len() == len && *jpeg.read(0, 2)? == SIGNATURE,
            damaged,
            "its JPEG is not whole"
        );
        Ok(Self { jpeg, size: [u16_at(&description, 32)?, u16_at(&description, 34)?] })
    }
}

/// Reads the size of a `PICT` or a `WDIB`, and any palette.
pub fn header(stored: &Blob) -> Result<PictureHeader> {
    if *stored.read(OPERATIONS_AT, 4)? != VERSION_2 {
        return wdib::header(stored);
    }
    let [width, height] = frame_size(stored)?.map(usize::from);
    Ok(PictureHeader { width, height, screen_colors: None })
}

/// Returns the least Apple picture that holds a JPEG, whose bytes stay as they are.
fn wrap_jpeg(jpeg: &[u8], [width, height]: [u16; 2]) -> Vec<u8> {
    const DESCRIPTION_BYTES: u32 = 86;
    const IDENTITY_MATRIX: [u32; 9] = [1 << 16, 0, 0, 0, 1 << 16, 0, 0, 0, 1 << 30];
    const NO_COLOR_TABLE: u16 = 0xffff;

    // The image starts with a version, a matrix, and fields for a matte and a mask that it lacks.
    let mut image = vec![0; 2];
    for number in IDENTITY_MATRIX {
        image.put_u32(number);
    }
    image.resize(68, 0);
    let description_at = image.len();
    image.put_u32(DESCRIPTION_BYTES);
    image.extend(b"jpeg");
    image.resize(description_at + 32, 0);
    image.put_u16(width);
    image.put_u16(height);
    image.resize(description_at + 44, 0);
    image.put_u32(jpeg.len() as u32);
    image.resize(description_at + 82, 0);
    image.put_u16(24);
    image.put_u16(NO_COLOR_TABLE);
    image.extend(jpeg);
    image.resize(image.len().next_multiple_of(2), 0);

    let mut out = vec![0; FRAME_AT as usize];
    for side in [0, 0, height, width] {
        out.put_u16(side);
    }
    out.extend(VERSION_2);
    out.put_u16(HEADER);
    out.extend([0; 24]);
    out.put_u16(COMPRESSED_IMAGE);
    out.put_u32(image.len() as u32);
    out.extend(image);
    out.put_u16(END);
    out
}

impl Codec for PictCodec {
    fn extension(&self) -> &'static str {
        WdibCodec.extension()
    }

    fn takes_extension(&self, extension: &str) -> bool {
        extension == self.extension() || extension == JPEG_EXTENSION
    }

    fn inspect(&self, stored: &Blob) -> Result<Inspection> {
        match jpeg(stored)? {
            Some(jpeg) => Ok(Inspection::File(FileInfo::new(JPEG_EXTENSION, jpeg.len()))),
            None => WdibCodec.inspect(stored),
        }
    }

    fn decode(&self, stored: &Blob, shared: &Palette) -> Result<Asset> {
        match jpeg(stored)? {
            Some(jpeg) => Ok(Asset::File(jpeg)),
            None => WdibCodec.decode(stored, shared),
        }
    }

    fn encode(&self, saved: &Blob, saving: &mut SaveContext) -> Result<Blob> {
        let old_jpeg = saving.old.map(jpeg).transpose()?;
        let is_jpeg = match &old_jpeg {
            Some(old_jpeg) => old_jpeg.is_some(),
            None => *saved.read(0, SIGNATURE.len())? == SIGNATURE,
        };
        if !is_jpeg {
            return WdibCodec.encode(saved, saving);
        }
        if let Some(old) = saving.old
            && let Some(Some(old_jpeg)) = old_jpeg
            && old_jpeg.same_as(saved)?
        {
            return Ok(old.clone());
        }
        limits::check_bytes("the JPEG", saved.len(), limits::EXPANDED_BYTES)?;
        let file = saved.bytes()?;
        let size = checked_size(&file).map_err(Error::in_saved_file)?;
        if let Some(old) = saving.old {
            let old_size = frame_size(old)?.map(usize::from);
            warn_of_new_size(old_size, size.map(usize::from), false, saving.warnings);
        }
        Ok(wrap_jpeg(&file, size).into())
    }

    fn reproduce(&self, stored: &Blob) -> Result<RoundTrip> {
        self.decode(stored, &Palette::default()).map(|_| RoundTrip::Decoded)
    }
}
