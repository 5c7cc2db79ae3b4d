//! Reads the header that pictures and banks share, and compresses and expands what follows it.
//!
//! See "Pictures" in docs/formats.md.

use super::lzss::{self, Ring};
use super::riven_packing;
use crate::blob::Blob;
use crate::bytes::{Put, Reader};
use crate::error::{Error, Result, ensure};
use crate::limits;

pub const HEADER_BYTES: u64 = 8;
/// These bits of the width, height and stride fields hold the value. The others have no known
/// meaning, and are kept.
pub const SIDE_MASK: u16 = 0x3fff;

/// These bits of the header's format field give the depth of a pixel.
pub const DEPTH_MASK: u16 = 0x0007;
/// A pixel is one bit, with the leftmost in the top bit of a byte.
pub const DEPTH_ONE_BIT: u16 = 0x0000;
/// A pixel is an 8-bit index into a palette.
pub const DEPTH_INDEXED: u16 = 0x0002;
/// A pixel is three bytes: blue, green and red.
pub const DEPTH_TRUE_COLOR: u16 = 0x0004;
/// A palette follows the header.
pub const OWN_PALETTE: u16 = 0x0008;
/// The rows are run-length coded.
pub const PACKED_ROWS: u16 = 0x0010;
/// These bits of the header's format field say how the body is compressed as a whole.
pub const PACKING_MASK: u16 = 0x0f00;
const NO_PACKING: u16 = 0x0000;
pub const LZSS_PACKING: u16 = 0x0100;
pub const RIVEN_PACKING: u16 = 0x0400;

/// An LZSS stream follows its expanded length, its own length and the size of its ring.
const LZSS_HEADER_BYTES: u64 = 10;

/// Riven's files state this much more than their expanded size. No known reader uses the field.
const RIVEN_SIZE_EXCESS: u32 = 300;

/// Holds the four fields at the start of a picture or a bank, exactly as they are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BitmapHeader {
    pub width: u16,
    pub height: u16,
    pub stride: u16,
    pub format: u16,
}

impl BitmapHeader {
    pub fn read(stored: &Blob) -> Result<Self> {
        let bytes = stored.read(0, HEADER_BYTES as usize)?;
        let mut reader = Reader::new(&bytes);
        Ok(Self {
            width: reader.u16()?,
            height: reader.u16()?,
            stride: reader.u16()?,
            format: reader.u16()?,
        })
    }

    pub fn pixel_width(&self) -> usize {
        (self.width & SIDE_MASK).into()
    }

    pub fn pixel_height(&self) -> usize {
        (self.height & SIDE_MASK).into()
    }

    pub fn row_stride(&self) -> usize {
        (self.stride & SIDE_MASK & !1).into()
    }

    pub fn fields(self) -> [u16; 4] {
        [self.width, self.height, self.stride, self.format]
    }

    pub fn to_bytes(self) -> Vec<u8> {
        self.fields().map(u16::to_be_bytes).concat()
    }
}

impl From<[u16; 4]> for BitmapHeader {
    fn from([width, height, stride, format]: [u16; 4]) -> Self {
        Self { width, height, stride, format }
    }
}

/// Says how a body is compressed as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Packing {
    Plain,
    Lzss(Ring),
    Riven,
}

impl Packing {
    #[cfg(feature = "cli")]
    pub fn ring_size(self) -> Option<u16> {
        if let Self::Lzss(ring) = self { Some(ring.size() as u16) } else { None }
    }

    /// Returns LZSS with a ring of this size, or no packing if there is no ring. Fails unless
    /// `format` says the same, and is that of indices into a shared palette.
    #[cfg(feature = "cli")]
    pub fn with_ring_size(format: u16, size: Option<u16>) -> Result<Self> {
        let packing = if size.is_some() { LZSS_PACKING } else { 0 };
        let is_expected = format & !PACKED_ROWS == DEPTH_INDEXED | packing;
        ensure!(is_expected, invalid, "its recorded format {format:#06x} does not fit the rest");
        match size {
            Some(size) => Ok(Self::Lzss(Ring::of_size(size)?)),
            None => Ok(Self::Plain),
        }
    }

    /// Compresses `expanded`, and appends it to `out` behind the fields that this packing needs.
    pub fn pack_into(self, expanded: &[u8], out: &mut Vec<u8>) {
        match self {
            Packing::Plain => out.extend(expanded),
            Packing::Riven => {
                out.put_u32(expanded.len() as u32 + RIVEN_SIZE_EXCESS);
                out.extend(riven_packing::pack(expanded));
            }
            Packing::Lzss(ring) => {
                let stream = lzss::compress(expanded, ring);
                out.put_u32(expanded.len() as u32);
                out.put_u32(stream.len() as u32);
                out.put_u16(ring.size() as u16);
                out.extend(stream);
            }
        }
    }
}

/// Holds the possibly compressed bytes after a header. Their stated lengths have been checked.
pub struct PackedBody {
    packing: Packing,
    expanded_len: u64,
    data: Blob,
    /// These unused bytes follow the compressed stream.
    tail: Blob,
}

impl PackedBody {
    pub fn read(header: BitmapHeader, stored: Blob) -> Result<Self> {
        match header.format & PACKING_MASK {
            NO_PACKING => {
                let tail = Blob::default();
                Ok(Self { packing: Packing::Plain, expanded_len: stored.len(), data: stored, tail })
            }
            LZSS_PACKING => Self::read_lzss(&stored),
            RIVEN_PACKING => {
                let data = stored.after(4);
                let tail = Blob::default();
                let expanded_len = (header.row_stride() * header.pixel_height()) as u64;
                limits::check_bytes("its expanded size", expanded_len, limits::EXPANDED_BYTES)?;
                let present = data.len();
                ensure!(
                    expanded_len <= present * riven_packing::MAX_EXPANSION,
                    damaged,
                    "{present} bytes of Riven packing cannot expand to {expanded_len}"
                );
                Ok(Self { packing: Packing::Riven, expanded_len, data, tail })
            }
            other => Err(Error::unsupported(format_args!("packing {other:#06x} is unknown"))),
        }
    }

    fn read_lzss(stored: &Blob) -> Result<Self> {
        let fields = stored.read(0, LZSS_HEADER_BYTES as usize)?;
        let mut fields = Reader::new(&fields);
        let expanded_len = u64::from(fields.u32()?);
        let stated = u64::from(fields.u32()?);
        let ring = Ring::of_size(fields.u16()?)?;
        let data = stored.after(LZSS_HEADER_BYTES);
        let present = data.len();
        ensure!(
            stated <= present,
            damaged,
            "cut short: it has {present} of its LZSS stream's {stated} bytes"
        );
        limits::check_bytes("its expanded size", expanded_len, limits::EXPANDED_BYTES)?;
        ring.check_ratio(present, expanded_len)?;
        Ok(Self { packing: Packing::Lzss(ring), expanded_len, tail: data.after(stated), data })
    }

    pub fn packing(&self) -> Packing {
        self.packing
    }

    pub fn expanded_len(&self) -> u64 {
        self.expanded_len
    }

    /// Returns the unused bytes that follow a compressed stream.
    pub fn tail(&self) -> &Blob {
        &self.tail
    }

    pub fn expand(&self) -> Result<Vec<u8>> {
        self.expand_first(self.expanded_len as usize)
    }

    /// Returns up to `len` expanded bytes, and decompresses no more than those.
    pub fn expand_first(&self, len: usize) -> Result<Vec<u8>> {
        let len = len.min(self.expanded_len as usize);
        match self.packing {
            Packing::Plain => Ok(self.data.read(0, len)?.into_owned()),
            Packing::Riven => riven_packing::unpack(&self.data.bytes()?, len),
            Packing::Lzss(ring) => lzss::expand(&self.data.read(0, len * 2 + 4)?, ring, len),
        }
    }
}
