//! Writes and reads a sprite sheet's description, in the array form of Aseprite's sheet export.

use serde::Deserialize;
use serde_json::json;

use super::json::{self, Int};
use super::picture::{Area, Picture};
use super::sprite_sheet::{Cell, SheetLayout};
use crate::blob::Blob;
use crate::error::{Error, Result, ensure};
use crate::limits::{PICTURE_PIXELS, PICTURE_SIDE};

const FORMAT: u64 = 1;
/// A script does not store its speed, so this duration of a frame is a guess.
const FRAME_MILLISECONDS: u32 = 100;

/// A sheet's layout, with the [`checksum`] that each of its sprites had.
pub struct SheetData {
    pub layout: SheetLayout,
    pub checksums: Vec<u32>,
}

/// Returns the CRC-32 of a sprite's width and indices.
pub fn checksum(sprite: &Picture) -> u32 {
    crc32fast::hash(&[&(sprite.width as u32).to_be_bytes(), &sprite.pixels[..]].concat())
}

type Coordinate = Int<0, { PICTURE_SIDE as i64 }>;
type Side = Int<1, { PICTURE_SIDE as i64 }>;

/// The parts of the JSON that are read back. This and the types below follow Aseprite's names.
#[derive(Deserialize)]
struct File {
    /// A sheet's JSON that lacks this is not ours.
    #[serde(rename = "format")]
    _format: Int<1, { i64::MAX }>,
    frames: Vec<Frame>,
    meta: Meta,
}

#[derive(Deserialize)]
struct Frame {
    frame: Rectangle,
    number: Int<1, 0xffff>,
    crc32: String,
}

#[derive(Deserialize)]
struct Rectangle {
    x: Coordinate,
    y: Coordinate,
    w: Side,
    h: Side,
}

#[derive(Deserialize)]
struct Meta {
    size: Size,
    slices: Vec<Slice>,
}

#[derive(Deserialize)]
struct Size {
    w: Side,
    h: Side,
}

#[derive(Deserialize)]
struct Slice {
    keys: Vec<SliceKey>,
}

#[derive(Deserialize)]
struct SliceKey {
    frame: usize,
    pivot: Pivot,
}

#[derive(Deserialize)]
struct Pivot {
    x: i16,
    y: i16,
}

impl SheetData {
    /// Returns the JSON file. Its length does not depend on the checksums. `image` is the name of
    /// the sheet's PNG, and `name_of` gives that of a sprite's own file.
    pub fn render(&self, image: &str, name_of: impl Fn(usize) -> String) -> Blob {
        let mut frames = Vec::new();
        let mut keys = Vec::new();
        for (Cell { index, area, hot_spot }, checksum) in
            self.layout.cells.iter().zip(&self.checksums)
        {
            let width = area.width();
            let height = area.height();
            let bounds = json!({"x": 0, "y": 0, "w": width, "h": height});
            if let Some([x, y]) = hot_spot {
                keys.push(
                    json!({"frame": frames.len(), "bounds": bounds, "pivot": {"x": x, "y": y}}),
                );
            }
            frames.push(json!({
                "filename": name_of(*index),
                "frame": {"x": area.left, "y": area.top, "w": width, "h": height},
                "rotated": false,
                "trimmed": false,
                "spriteSourceSize": bounds,
                "sourceSize": {"w": width, "h": height},
                "duration": FRAME_MILLISECONDS,
                "number": index + 1,
                "crc32": format!("{checksum:08x}"),
            }));
        }
        let mut slices = Vec::new();
        if !keys.is_empty() {
            slices.push(json!({"name": "hot spot", "color": "#0000ffff", "keys": keys}));
        }
        let meta = json!({
            "app": "relicfs",
            "image": image,
            "format": "I8",
            "size": {"w": self.layout.width, "h": self.layout.height},
            "scale": "1",
            "frameTags": [],
            "layers": [],
            "slices": slices,
        });
        json::render(&json!({"format": FORMAT, "frames": frames, "meta": meta})).into()
    }

    pub fn parse(file: &Blob) -> Result<Self> {
        let File { frames, meta, .. } = json::parse_stored(file, FORMAT)?;
        let width = meta.size.w.0 as usize;
        let height = meta.size.h.0 as usize;
        let mut cells = Vec::<Cell>::new();
        let mut checksums = Vec::new();
        let mut pixels = 0;
        for Frame { frame, number, crc32 } in frames {
            let area = Area::new(frame.x.0, frame.y.0, frame.w.0 as usize, frame.h.0 as usize);
            let index = number.0 as usize - 1;
            pixels += area.width() * area.height();
            let is_possible = area.intersection(Area::new(0, 0, width, height)) == Some(area)
                && cells.last().is_none_or(|last| last.index < index)
                && pixels <= PICTURE_PIXELS;
            ensure!(is_possible, invalid, "sprite {} is out of its place or order", number.0);
            cells.push(Cell { index, area, hot_spot: None });
            checksums.push(u32::from_str_radix(&crc32, 16).map_err(Error::invalid)?);
        }
        for SliceKey { frame, pivot } in meta.slices.into_iter().flat_map(|slice| slice.keys) {
            if let Some(cell) = cells.get_mut(frame) {
                cell.hot_spot = Some([pivot.x.into(), pivot.y.into()]);
            }
        }
        Ok(Self { layout: SheetLayout { width, height, cells }, checksums })
    }
}
