//! The header that pictures and banks share, and the compression of what follows it.

use super::lzss::{self, Ring};
use super::riven_packing;
use crate::blob::Blob;
use crate::bytes::{Put, Reader};
use crate::error::{Error, Result, ensure};
use crate::limits;

pub const HEADER_BYTES: u64 = 8;
/// The other bits of these fields have no known meaning, and are kept.
pub const SIDE_MASK: u16 = 0x3fff;

// Bits of the format word.
pub const DEPTH: u16 = 0x0007;
pub const OWN_PALETTE: u16 = 0x0008;
pub const PACKED_ROWS: u16 = 0x0010;
pub const PACKING: u16 = 0x0f00;
pub const RIVEN_PACKING: u16 = 0x0400;

/// Riven's files state this much more than their expanded size. Nothing is known to read it.
const RIVEN_SURPLUS: u32 = 300;

/// The fields as stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    pub width: u16,
    pub height: u16,
    pub stride: u16,
    pub format: u16,
}

impl Header {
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

    pub fn to_bytes(self) -> Vec<u8> {
        [self.width, self.height, self.stride, self.format].map(u16::to_be_bytes).concat()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Packing {
    Plain,
    Lzss(Ring),
    Riven,
}

impl Packing {
    pub fn put(self, expanded: &[u8], out: &mut Vec<u8>) {
        match self {
            Packing::Plain => out.extend(expanded),
            Packing::Riven => {
                out.put_u32(expanded.len() as u32 + RIVEN_SURPLUS);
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

/// Possibly compressed bytes, with their lengths checked.
pub struct Body {
    pub packing: Packing,
    pub expanded_len: u64,
    data: Blob,
    /// Whatever follows a stream.
    pub tail: Blob,
}

impl Body {
    pub fn read(header: Header, stored: Blob) -> Result<Self> {
        match header.format & PACKING {
            0x0000 => {
                let tail = Blob::default();
                Ok(Self { packing: Packing::Plain, expanded_len: stored.len(), data: stored, tail })
            }
            0x0100 => Self::read_lzss(&stored),
            RIVEN_PACKING => {
                let (data, tail) = (stored.after(4), Blob::default());
                let expanded_len = (header.row_stride() * header.pixel_height()) as u64;
                limits::check_bytes("its expanded size", expanded_len, limits::EXPANDED_BYTES)?;
                let present = data.len();
                ensure!(
                    expanded_len <= present * riven_packing::MOST_EXPANSION,
                    damaged,
                    "{present} bytes of Riven packing cannot expand to {expanded_len}"
                );
                Ok(Self { packing: Packing::Riven, expanded_len, data, tail })
            }
            other => Err(Error::unsupported(format_args!("packing {other:#06x} is unknown"))),
        }
    }

    fn read_lzss(stored: &Blob) -> Result<Self> {
        let fields = stored.read(0, 10)?;
        let mut fields = Reader::new(&fields);
        let (expanded_len, stated) = (u64::from(fields.u32()?), u64::from(fields.u32()?));
        let ring = Ring::of_size(fields.u16()?)?;
        let data = stored.after(10);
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

    pub fn expand(&self) -> Result<Vec<u8>> {
        self.expand_first(self.expanded_len as usize)
    }

    /// Up to `len` expanded bytes, at the cost of no more.
    pub fn expand_first(&self, len: usize) -> Result<Vec<u8>> {
        let len = len.min(self.expanded_len as usize);
        match self.packing {
            Packing::Plain => Ok(self.data.read(0, len)?.into_owned()),
            Packing::Riven => riven_packing::unpack(&self.data.bytes()?, len),
            Packing::Lzss(ring) => lzss::expand(&self.data.read(0, len * 2 + 4)?, ring, len),
        }
    }
}
