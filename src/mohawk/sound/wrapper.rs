//! The `MHWK` wrapper of sounds and tunes: a kind, then chunks padded to an even length.

use super::archive::Tag;
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{Result, ensure};

pub const HEADER_BYTES: u64 = 12;

pub type Chunk = (Tag, Blob);

pub fn has_kind(head: &[u8], kind: &Tag) -> bool {
    head.starts_with(b"MHWK") && head.get(8..12) == Some(kind)
}

/// The tag and the stated length of the chunk at `at`.
pub fn chunk_header(stored: &Blob, at: u64) -> Result<(Tag, u64)> {
    let header = stored.read(at, 8)?;
    ensure!(header.len() == 8, damaged, "cut short: a chunk should start at byte {at}");
    let mut header = Reader::new(&header);
    Ok((header.array()?, header.u32()?.into()))
}

/// Sounds count the last chunk's pad byte in the length at the top, and tunes do not.
pub fn wrap(kind: &Tag, chunks: &[Chunk], count_last_pad: bool) -> Blob {
    let header = |tag: &Tag, len: u64| Blob::from([*tag, (len as u32).to_be_bytes()].concat());
    let parts = chunks.iter().flat_map(|(tag, body)| {
        [header(tag, body.len()), body.clone(), vec![0; body.len() as usize % 2].into()]
    });
    let rest = Blob::join(std::iter::once(kind.to_vec().into()).chain(parts));
    let uncounted = chunks.last().filter(|_| !count_last_pad).map_or(0, |(_, body)| body.len() % 2);
    Blob::join([header(b"MHWK", rest.len() - uncounted), rest])
}
