//! Banks: series of images under one header that poses as a picture's.

use super::bitmap::{self, SPRITE};
use super::codec::{Codec, Likeness, most_common};
use super::lzss::Ring;
use super::packing::{Body, HEADER_BYTES, Header, OWN_PALETTE, Packing, RIVEN_PACKING};
use crate::blob::Blob;
use crate::bytes::{Put, Reader};
use crate::error::{Context, Result, ensure};
use crate::limits;

/// The stride, which is the count rounded up to 4, has 16 bits.
const MOST_IMAGES: usize = 0xfffc;

#[derive(Clone)]
pub struct Bank {
    /// Each image's stored bytes, with the padding that follows them.
    pub images: Vec<Blob>,
    header: Header,
    packing: Packing,
    /// Whether images are padded to a multiple of 4.
    aligned: bool,
    /// Whether the header's height and stride follow from the images, as in Zoombinis.
    derived_header: bool,
}

impl Bank {
    /// An empty bank, in the form most common among the banks in `peers`.
    pub fn like(peers: &[Blob]) -> Self {
        let banks =
            peers.iter().filter_map(opening).map(|(header, body)| (header.format, body.packing));
        let (format, packing) = most_common(banks).unwrap_or((0x102, Packing::Lzss(Ring::USUAL)));
        Self {
            images: Vec::new(),
            header: Header { format, ..Header::default() },
            packing,
            aligned: true,
            derived_header: true,
        }
    }

    /// Whether the first offset is a bank's. Next to nothing is expanded.
    pub fn starts(stored: &Blob) -> bool {
        opening(stored).is_some()
    }

    /// Nothing marks a bank, so this goes by whether its offsets make sense.
    pub fn detect(stored: &Blob) -> Result<Option<Self>> {
        let Some((header, body)) = opening(stored) else { return Ok(None) };
        let expanded = body.expand()?;
        let end = HEADER_BYTES + expanded.len() as u64;
        let offsets = Reader::new(&expanded).list(header.width.into(), |r| r.u32().map(u64::from));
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
        if !images.is_empty() && rising && (aligned || images.iter().all(bitmap::is_believable)) {
            let derived_header = header == zoombinis_header(header.format, images.len(), end);
            return Ok(Some(Self {
                images,
                header,
                packing: body.packing,
                aligned,
                derived_header,
            }));
        }
        let first_image = expanded.after(4 * u64::from(header.width));
        ensure!(
            !bitmap::is_believable(&first_image),
            damaged,
            "the bank's table of images is damaged"
        );
        Ok(None)
    }

    /// An empty bank of the same form.
    pub fn emptied(&self) -> Self {
        Self { images: Vec::new(), ..*self }
    }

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
        ensure!(index < MOST_IMAGES, too_large, "a bank holds at most {MOST_IMAGES} images");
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

    pub fn to_stored(&self) -> Result<Blob> {
        limits::check_bytes("the expanded bank", self.expanded_len(), limits::EXPANDED_BYTES)?;
        let mut table = Vec::new();
        let mut expanded = vec![0; 4 * self.images.len()];
        for image in &self.images {
            if self.aligned {
                expanded.resize(expanded.len().next_multiple_of(4), 0);
            }
            table.put_u32(HEADER_BYTES as u32 + expanded.len() as u32);
            image.write_to(&mut expanded)?;
        }
        expanded[..table.len()].copy_from_slice(&table);
        let header = if self.derived_header {
            zoombinis_header(
                self.header.format,
                self.images.len(),
                HEADER_BYTES + expanded.len() as u64,
            )
        } else {
            Header { width: self.images.len() as u16, ..self.header }
        };
        let mut stored = header.to_bytes();
        self.packing.put(&expanded, &mut stored);
        Ok(stored.into())
    }

    /// Checks that every image, and then the whole, encodes to the `stored` bytes.
    pub fn reproduce(&self, stored: &Blob) -> Result<Likeness> {
        let mut worst = Likeness::of(&self.to_stored()?, stored)?;
        for (number, image) in (1..).zip(&self.images) {
            let is_blank =
                Header::read(image).is_ok_and(|header| header.width == 0 || header.height == 0);
            if !is_blank {
                worst = worst.max(SPRITE.reproduce(image).within(format_args!("image {number}"))?);
            }
        }
        Ok(worst)
    }
}

fn opening(stored: &Blob) -> Option<(Header, Body)> {
    let is_possible =
        |header: &Header| header.width > 0 && header.format & (OWN_PALETTE | RIVEN_PACKING) == 0;
    let header = Header::read(stored).ok().filter(is_possible)?;
    let body = Body::read(header, stored.after(HEADER_BYTES)).ok()?;
    let first = Reader::new(&body.expand_first(4).ok()?).u32().ok()?;
    (first == 8 + 4 * u32::from(header.width)).then_some((header, body))
}

fn zoombinis_header(format: u16, count: usize, size: u64) -> Header {
    let stride = count.next_multiple_of(4);
    Header {
        width: count as u16,
        height: (size / stride as u64) as u16,
        stride: stride as u16,
        format,
    }
}
