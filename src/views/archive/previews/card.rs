//! Holds what the previews of Riven's and Myst's cards have in common.

use serde::de::DeserializeOwned;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::error::{Error, ParseResult, Result};
use crate::media::Asset;
use crate::media::picture::{Area, Picture, PictureInfo};
use crate::mohawk::{Key, Tag};
use crate::tree::view::Link;
use crate::views::archive::resources::Resources;

/// No side of a JPEG that is drawn on a card may be longer.
const LONGEST_JPEG_SIDE: usize = 4096;

/// Describes a preview in true colour.
pub fn picture_info(width: usize, height: usize) -> PictureInfo {
    PictureInfo { entries: None, ..PictureInfo::indexed(width, height) }
}

/// Reads the fields of a record that a preview needs. Returns `None` if it is missing or damaged.
pub fn record<T: DeserializeOwned>(resources: &Resources, tag: &Tag, id: u16) -> Result<Option<T>> {
    let key = Key { tag: *tag, id };
    if !resources.contains(key) {
        return Ok(None);
    }
    let Some(json) = resources.decode(key.into()).ok_unless_system()? else { return Ok(None) };
    Ok(serde_json::from_slice(&json.served().bytes()?).ok())
}

/// Decodes a picture, which may be a JPEG. Returns `None` if it is missing or damaged.
pub fn picture(resources: &Resources, key: Key) -> Result<Option<Picture>> {
    if !resources.contains(key) || resources.image_count(key)? > 0 {
        return Ok(None);
    }
    match resources.decode(key.into()).ok_unless_system()? {
        Some(Asset::Picture(picture)) => Ok(Some(Picture::clone(&picture))),
        Some(Asset::File(file)) => decode_jpeg(&file.bytes()?).ok_unless_system(),
        _ => Ok(None),
    }
}

fn decode_jpeg(bytes: &[u8]) -> Result<Picture> {
    let options = DecoderOptions::default()
        .set_max_width(LONGEST_JPEG_SIDE)
        .set_max_height(LONGEST_JPEG_SIDE);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    let mut pixels = decoder.decode().map_err(Error::damaged)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    if pixels.len() == width * height {
        pixels = pixels.into_iter().flat_map(|grey| [grey; 3]).collect();
    }
    if pixels.len() != 3 * width * height {
        return Err(Error::unsupported("the JPEG is neither grey nor in colour"));
    }
    Ok(Picture::new(width, height, pixels, None))
}

/// Returns the link from a box to another card, if that box is not empty and the card exists.
pub fn link(resources: &Resources, sides: [i64; 4], card: Key) -> Result<Option<Link>> {
    let [left, top, right, bottom] = sides;
    if right <= left || bottom <= top || !resources.contains(card) {
        return Ok(None);
    }
    let area = Area::new(left, top, (right - left) as usize, (bottom - top) as usize);
    Ok(Some(Link { area, target: resources.path(card.into())? }))
}
