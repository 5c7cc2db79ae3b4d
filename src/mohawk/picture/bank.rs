//! Reads and writes banks. A bank is a series of images, such as a character's poses, in one
//! resource whose header looks like a picture's.
//!
//! See "Banks" in docs/formats.md.

use super::bitmap::{self, Bitmap};
use super::lzss::Ring;
use super::packing::{
    BitmapHeader, DEPTH_INDEXED, HEADER_BYTES, LZSS_PACKING, OWN_PALETTE, PackedBody, Packing,
    RIVEN_PACKING,
};
use crate::blob::Blob;
use crate::bytes::{Put, Reader};
use crate::error::{Error, ErrorContext, ParseResult, Result, ensure};
use crate::limits;
use crate::mohawk::most_common::most_common;
use crate::mohawk::round_trip::RoundTrip;

/// A bank can have this many images, because the count, rounded up to 4, is stored in 16 bits.
const MAX_IMAGES: usize = 0xfffc;

/// Holds a bank's images, decompressed as a whole but not decoded.
#[derive(Clone)]
pub struct Bank {
    /// These are each image's stored bytes, with the padding that follows them.
    pub(crate) images: Vec<Blob>,
    header: BitmapHeader,
    packing: Packing,
    /// This says whether images are padded to a multiple of 4 bytes.
    aligned: bool,
    /// This says whether the header's height and stride follow from the images, as in Zoombinis.
    derived_header: bool,
}

/// Holds all that a bank has besides its images, in the form that a complete tree records.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
#[cfg(feature = "cli")]
pub struct BankFields {
    header: [u16; 4],
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ring: Option<u16>,
    aligned: bool,
    derived_header: bool,
}

impl Bank {
    #[cfg(feature = "cli")]
    pub fn fields(&self) -> BankFields {
        let Self { header, packing, aligned, derived_header, .. } = *self;
        BankFields { header: header.fields(), ring: packing.ring_size(), aligned, derived_header }
    }

    /// Returns a bank with these fields and no images.
    #[cfg(feature = "cli")]
    pub fn empty(fields: &BankFields) -> Result<Self> {
        let BankFields { header, ring, aligned, derived_header } = *fields;
        let header = BitmapHeader::from(header);
        let packing = Packing::with_ring_size(header.format, ring)?;
        Ok(Self { images: Vec::new(), header, packing, aligned, derived_header })
    }

    /// Returns an empty bank in the format that is most common among the banks in `peers`.
    pub fn like(peers: &[Blob]) -> Result<Self> {
        let mut formats = Vec::new();
        for peer in peers {
            if let Some((header, body)) = read_bank_start(peer)? {
                formats.push((header.format, body.packing()));
            }
        }
        let zoombinis_format = (DEPTH_INDEXED | LZSS_PACKING, Packing::Lzss(Ring::DEFAULT));
        let (format, packing) = most_common(formats).unwrap_or(zoombinis_format);
        Ok(Self {
            images: Vec::new(),
            header: BitmapHeader { format, ..BitmapHeader::default() },
            packing,
            aligned: true,
            derived_header: true,
        })
    }

    /// Returns whether a resource starts as a bank does. It expands only four bytes.
    pub fn has_signature(stored: &Blob) -> Result<bool> {
        Ok(read_bank_start(stored)?.is_some())
    }

    /// Reads a bank, or returns `None` for a single picture. No flag marks a bank, so this goes by
    /// whether its table of offsets makes sense.
    pub fn detect(stored: &Blob) -> Result<Option<Self>> {
        let Some((header, body)) = read_bank_start(stored)? else { return Ok(None) };
        let expanded = body.expand()?;
        let end = HEADER_BYTES + expanded.len() as u64;
        let offsets =
            Reader::new(&expanded).list(header.width.into(), |table| table.u32().map(u64::from));
        let mut offsets = offsets.unwrap_or_default();
        offsets.push(end);

        let expanded = Blob::from(expanded);
        let between = |pair: &[u64]| {
            expanded
                .slice(pair[0].saturating_sub(HEADER_BYTES)..pair[1].saturating_sub(HEADER_BYTES))
        };
        let images: Vec<Blob> = offsets.windows(2).map(between).collect();
        let rising = offsets.windows(2).all(|pair| pair[1] >= pair[0] + HEADER_BYTES);
        let aligned = offsets[..images.len()].iter().all(|offset| offset % 4 == 0);
        if !images.is_empty() && rising && (aligned || images.iter().all(bitmap::has_valid_header))
        {
            let derived_header = header == zoombinis_header(header.format, images.len(), end);
            return Ok(Some(Self {
                images,
                header,
                packing: body.packing(),
                aligned,
                derived_header,
            }));
        }
        let first_image = expanded.after(4 * u64::from(header.width));
        ensure!(
            !bitmap::has_valid_header(&first_image),
            damaged,
            "the bank's table of images is damaged"
        );
        Ok(None)
    }

    /// Returns an empty bank of the same format.
    pub fn emptied(&self) -> Self {
        Self { images: Vec::new(), ..*self }
    }

    /// Estimates the bytes of memory that the bank takes.
    pub fn memory(&self) -> u64 {
        self.expanded_len() + size_of_val(&self.images[..]) as u64
    }

    fn expanded_len(&self) -> u64 {
        self.images.iter().map(|image| 4 + image.len()).sum()
    }

    /// Replaces image `index`, counted from 0, or appends it.
    pub fn set(&mut self, index: usize, image: Blob) -> Result<()> {
        let next = self.images.len() + 1;
        ensure!(
            index < next,
            invalid,
            "a bank has no gaps, and this one's next image is number {next}"
        );
        ensure!(index < MAX_IMAGES, too_large, "a bank holds at most {MAX_IMAGES} images");
        ensure!(
            image.len() >= HEADER_BYTES,
            invalid,
            "a bank's image takes at least {HEADER_BYTES} bytes"
        );
        let padding = if self.aligned { image.len().wrapping_neg() % 4 } else { 0 };
        let image = Blob::join([image, vec![0; padding as usize].into()]);
        match self.images.get_mut(index) {
            Some(place) => *place = image,
            None => self.images.push(image),
        }
        Ok(())
    }

    /// Returns whether this has the images of `other`. Its last may have gained padding.
    pub(crate) fn has_images_of(&self, other: &Self) -> Result<bool> {
        if self.images.len() != other.images.len() {
            return Ok(false);
        }
        for (ours, theirs) in self.images.iter().zip(&other.images) {
            let has_length = [theirs.len(), theirs.len().next_multiple_of(4)].contains(&ours.len());
            if !has_length || !ours.slice(0..theirs.len()).same_as(theirs)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Joins and compresses the images, and returns the bytes to store.
    pub fn to_stored(&self) -> Result<Blob> {
        let count = self.images.len();
        ensure!(count <= MAX_IMAGES, too_large, "a bank holds at most {MAX_IMAGES} images");
        limits::check_bytes("the expanded bank", self.expanded_len(), limits::EXPANDED_BYTES)?;
        let mut table = Vec::new();
        let mut expanded = vec![0; 4 * count];
        for image in &self.images {
            if self.aligned {
                expanded.resize(expanded.len().next_multiple_of(4), 0);
            }
            table.put_u32(HEADER_BYTES as u32 + expanded.len() as u32);
            image.write_to(&mut expanded)?;
        }
        expanded[..table.len()].copy_from_slice(&table);
        let header = if self.derived_header {
            zoombinis_header(self.header.format, count, HEADER_BYTES + expanded.len() as u64)
        } else {
            BitmapHeader { width: count as u16, ..self.header }
        };
        let mut stored = header.to_bytes();
        self.packing.pack_into(&expanded, &mut stored);
        Ok(stored.into())
    }

    /// Checks that `stored`, which [`Self::to_stored`] made, expands to this bank's images.
    pub fn check_stored(&self, stored: &Blob) -> Result<()> {
        let found = Self::detect(stored).map_err(Error::in_own_output)?;
        let found = found.map_or(Vec::new(), |bank| bank.images);
        ensure!(found.len() == self.images.len(), internal, "a bank has lost or gained images");
        for (number, (found, image)) in (1..).zip(found.iter().zip(&self.images)) {
            // Up to three more bytes are allowed, since an image that was the last gains padding.
            let is_same =
                found.len() < image.len() + 4 && found.slice(0..image.len()).same_as(image)?;
            ensure!(is_same, internal, "image {number} of a bank holds other bytes");
        }
        Ok(())
    }

    /// Checks that every image, and then the whole, encodes to the `stored` bytes.
    pub fn reproduce(&self, stored: &Blob) -> Result<RoundTrip> {
        let mut worst = RoundTrip::of(&self.to_stored()?, stored)?;
        for (number, image) in (1..).zip(&self.images) {
            let is_blank = BitmapHeader::read(image)
                .is_ok_and(|header| header.width == 0 || header.height == 0);
            if !is_blank {
                worst = worst.max(Bitmap::reproduce(image).within(format_args!("image {number}"))?);
            }
        }
        Ok(worst)
    }
}

/// Returns the header and the body, if the body starts with the offset that a bank's first image
/// would have.
fn read_bank_start(stored: &Blob) -> Result<Option<(BitmapHeader, PackedBody)>> {
    let read = || {
        let header = BitmapHeader::read(stored)?;
        if header.width == 0 || header.format & (OWN_PALETTE | RIVEN_PACKING) != 0 {
            return Ok(None);
        }
        let body = PackedBody::read(header, stored.after(HEADER_BYTES))?;
        let first = Reader::new(&body.expand_first(4)?).u32()?;
        if u64::from(first) != HEADER_BYTES + 4 * u64::from(header.width) {
            return Ok(None);
        }
        Ok(Some((header, body)))
    };
    Ok(read().ok_unless_system()?.flatten())
}

/// Returns the header that the tools of Zoombinis give `count` images that expand to `size` bytes.
fn zoombinis_header(format: u16, count: usize, size: u64) -> BitmapHeader {
    let stride = count.next_multiple_of(4);
    BitmapHeader {
        width: count as u16,
        height: (size / stride as u64) as u16,
        stride: stride as u16,
        format,
    }
}
