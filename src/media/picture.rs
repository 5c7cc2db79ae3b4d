//! Defines decoded pictures and their palettes.

use crate::error::{Error, Result, ensure};

/// The red, green and blue of a colour.
pub type Rgb = [u8; 3];

/// Says of each entry of a palette whether it is included.
pub type EntrySet = [bool; 256];

#[inline]
pub fn squared_distance(a: Rgb, b: Rgb) -> u32 {
    (0..3).map(|n| u32::from(a[n].abs_diff(b[n])).pow(2)).sum()
}

/// Tells the shared palettes of an archive apart. It stays the same when their colours are edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SharedPaletteId(pub u32);

/// The colours that a picture's indices stand for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Palette {
    pub colors: Vec<Rgb>,
    /// Whether each entry is a real colour. Saved pixels are never matched to the placeholders.
    pub defined: Vec<bool>,
    /// Whether entry 0 is transparent.
    pub transparent: bool,
    /// Which shared palette this is, or `None` for a picture's own.
    pub shared_id: Option<SharedPaletteId>,
}

impl Palette {
    pub fn opaque(colors: Vec<Rgb>) -> Self {
        Self { defined: vec![true; colors.len()], colors, transparent: false, shared_id: None }
    }

    /// Makes the palette in which each entry is the grey of its own index.
    pub fn greys() -> Self {
        Self::opaque((0..=255).map(|level| [level; 3]).collect())
    }

    /// Makes a palette of these colours, padded to 256 with undefined black entries.
    pub fn padded(colors: Vec<Rgb>) -> Self {
        let mut palette = Self::opaque(colors);
        palette.colors.resize(256, [0; 3]);
        palette.defined.resize(256, false);
        palette
    }

    /// Fails if the highest of `indices` is a placeholder.
    pub fn check_defined(&self, indices: &[u8]) -> Result<()> {
        let highest = indices.iter().copied().max().unwrap_or(0);
        ensure!(
            self.defined[usize::from(highest)],
            damaged,
            "it uses index {highest}, which its palette lacks"
        );
        Ok(())
    }

    /// Makes entry 0 transparent, and gives it a colour that no other entry has, because GIMP
    /// confuses entries that look alike.
    pub fn with_transparency(mut self) -> Self {
        let mut magentas = (0..=254).rev().map(|blue| [255, 0, blue]);
        let free = magentas.find(|color| !self.colors[1..].contains(color));
        self.colors[0] = free.unwrap_or([255, 1, 254]);
        self.transparent = true;
        self
    }
}

/// A decoded picture, either indexed or in 24-bit colour.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    pub width: usize,
    pub height: usize,
    /// The rows from the top, unpadded. A pixel is one index, or red, green and blue if there is no
    /// palette.
    pub pixels: Vec<u8>,
    pub palette: Option<Palette>,
    /// Whether a pixel is meant to be shown twice as tall as it is wide.
    pub tall_pixels: bool,
}

impl Picture {
    pub fn new(width: usize, height: usize, pixels: Vec<u8>, palette: Option<Palette>) -> Self {
        Self { width, height, pixels, palette, tall_pixels: false }
    }

    pub fn rows(&self) -> std::slice::ChunksExact<'_, u8> {
        self.pixels.chunks_exact(self.picture_info().row_bytes())
    }

    /// Returns whether any pixel has each index.
    pub fn used_entries(&self) -> EntrySet {
        let mut is_used = [false; 256];
        for &index in &self.pixels {
            is_used[usize::from(index)] = true;
        }
        is_used
    }

    pub fn picture_info(&self) -> PictureInfo {
        PictureInfo {
            width: self.width,
            height: self.height,
            entries: self.palette.as_ref().map(|palette| palette.colors.len()),
            transparent: self.palette.as_ref().is_some_and(|palette| palette.transparent),
            tall_pixels: self.tall_pixels,
            has_palette_digest: self.palette.as_ref().is_some_and(|it| it.shared_id.is_some()),
        }
    }

    /// Checks that `decoded`, which was read from this picture's encoding, has the same pixels and
    /// colours.
    pub fn check_read_back(&self, decoded: Result<Picture>) -> Result<()> {
        let decoded = decoded.map_err(Error::in_own_output)?;
        let colors = |picture: &Picture| picture.palette.clone().map(|palette| palette.colors);
        let is_same = self.width == decoded.width && self.pixels == decoded.pixels;
        ensure!(
            is_same && colors(self) == colors(&decoded),
            internal,
            "a picture reads back wrongly"
        );
        Ok(())
    }

    /// Returns the colour of a pixel, or `None` if it is transparent.
    pub fn color_at(&self, x: usize, y: usize) -> Option<Rgb> {
        let at = y * self.width + x;
        match &self.palette {
            Some(palette) if palette.transparent && self.pixels[at] == 0 => None,
            Some(palette) => palette.colors.get(usize::from(self.pixels[at])).copied(),
            None => Some(self.pixels.as_chunks().0[at]),
        }
    }

    /// Draws an indexed sprite's visible pixels with its top left corner at (`x`, `y`).
    pub fn draw(&mut self, sprite: &Picture, x: i64, y: i64) {
        let within = |at: i64, len: usize| usize::try_from(at).ok().filter(|&at| at < len);
        for (row, y) in sprite.rows().zip(y..) {
            let Some(y) = within(y, self.height) else { continue };
            for (&index, x) in row.iter().zip(x..).filter(|(index, _)| **index != 0) {
                if let Some(x) = within(x, self.width) {
                    self.pixels[y * self.width + x] = index;
                }
            }
        }
    }

    /// Returns the picture at twice the height, with square pixels.
    pub fn with_rows_repeated(&self) -> Self {
        let rows: Vec<&[u8]> = self.rows().flat_map(|row| [row, row]).collect();
        Self::new(self.width, self.height * 2, rows.concat(), self.palette.clone())
    }
}

/// A rectangle that is not empty. `right` and `bottom` lie just outside it.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub struct Area {
    pub left: i64,
    pub top: i64,
    right: i64,
    bottom: i64,
}

impl Area {
    pub const fn new(left: i64, top: i64, width: usize, height: usize) -> Self {
        Self { left, top, right: left + width as i64, bottom: top + height as i64 }
    }

    pub fn width(self) -> usize {
        (self.right - self.left) as usize
    }

    pub fn height(self) -> usize {
        (self.bottom - self.top) as usize
    }

    /// Goes through the x and y of its pixels, in reading order.
    pub fn points(self) -> impl Iterator<Item = (i64, i64)> {
        (self.top..self.bottom).flat_map(move |y| (self.left..self.right).map(move |x| (x, y)))
    }

    /// Returns the smallest rectangle that holds both.
    pub fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    /// Returns the intersection, or `None` if the two do not overlap.
    pub fn intersection(self, other: Self) -> Option<Self> {
        let left = self.left.max(other.left);
        let top = self.top.max(other.top);
        let right = self.right.min(other.right);
        let bottom = self.bottom.min(other.bottom);
        if left < right && top < bottom { Some(Self { left, top, right, bottom }) } else { None }
    }
}

/// The properties of a picture that its served PNG's size depends on. They can be read from a
/// resource's headers, without decoding it.
#[derive(Clone, Copy, Debug)]
pub struct PictureInfo {
    pub width: usize,
    pub height: usize,
    /// The palette's length, or `None` for true colour.
    pub entries: Option<usize>,
    pub transparent: bool,
    pub tall_pixels: bool,
    /// Whether the PNG has the private chunk that a picture in a shared palette gets.
    pub has_palette_digest: bool,
}

impl PictureInfo {
    /// Describes an opaque picture with 256 palette entries and square pixels.
    pub fn indexed(width: usize, height: usize) -> Self {
        Self {
            width,
            height,
            entries: Some(256),
            transparent: false,
            tall_pixels: false,
            has_palette_digest: false,
        }
    }

    pub fn row_bytes(&self) -> usize {
        self.width * if self.entries.is_some() { 1 } else { 3 }
    }
}
