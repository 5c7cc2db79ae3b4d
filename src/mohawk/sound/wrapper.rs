//! Reads and writes the `MHWK` wrapper of sounds and MIDI tunes. It holds a tag, `WAVE` or `MIDI`,
//! and then chunks that are padded to an even length.
//!
//! See "Sounds" in docs/formats.md.

use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{Result, ensure};
use crate::mohawk::container::key::Tag;

pub const HEADER_BYTES: u64 = 12;

/// A chunk is a tag and a body.
pub type Chunk = (Tag, Blob);

/// Returns whether `head` starts a wrapper of this kind, which is `WAVE` or `MIDI`.
pub fn has_kind(head: &[u8], kind: &Tag) -> bool {
    head.starts_with(b"MHWK") && head.get(8..12) == Some(kind)
}

/// Reads the tag and the stated length of the chunk at `at`.
pub fn chunk_header(stored: &Blob, at: u64) -> Result<(Tag, u64)> {
    let header = stored.read(at, 8)?;
    ensure!(header.len() == 8, damaged, "cut short: a chunk should start at byte {at}");
    let mut header = Reader::new(&header);
    Ok((header.array()?, header.u32()?.into()))
}

/// Returns where the wrapper says that it ends. Some games pad a resource beyond that.
pub fn stated_end(stored: &Blob) -> Result<u64> {
    Ok(8 + chunk_header(stored, 0)?.1)
}

/// Joins chunks under a wrapper. `count_last_pad` says whether the wrapper's length includes the
/// last chunk's pad byte, as it does in sounds and does not in tunes.
pub fn wrap(kind: &Tag, chunks: &[Chunk], count_last_pad: bool) -> Blob {
    let header = |tag: &Tag, len: u64| Blob::from([*tag, (len as u32).to_be_bytes()].concat());
    let parts = chunks.iter().flat_map(|(tag, body)| {
        [header(tag, body.len()), body.clone(), vec![0; body.len() as usize % 2].into()]
    });
    let rest = Blob::join(std::iter::once(kind.to_vec().into()).chain(parts));
    let uncounted = match chunks.last() {
        Some((_, body)) if !count_last_pad => body.len() % 2,
        _ => 0,
    };
    Blob::join([header(b"MHWK", rest.len() - uncounted), rest])
}
