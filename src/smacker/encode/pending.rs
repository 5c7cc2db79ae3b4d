//! Holds encoded frames until the trees, which depend on every frame, can be built.

use crate::blob::Blob;
use crate::error::Result;
use crate::smacker::movie::Packet;

/// A function that stores bytes for later, in memory or in a temporary file.
pub type StoreBytes<'a> = &'a mut dyn FnMut(Vec<u8>) -> Result<Blob>;

/// A packet's palette chunk and its video words, which are not Huffman-coded yet.
pub struct PendingPacket {
    palette: Option<Blob>,
    words: Blob,
}

impl PendingPacket {
    pub fn new(palette: Option<Vec<u8>>, words: &[u16], store: StoreBytes) -> Result<Self> {
        let words = store(words.iter().flat_map(|word| word.to_le_bytes()).collect())?;
        Ok(Self { palette: palette.map(store).transpose()?, words })
    }

    /// Returns `base` with this palette chunk in place of its own, and the words of the video.
    pub fn load(&self, base: Packet) -> Result<(Packet, Vec<u16>)> {
        let words =
            self.words.bytes()?.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
        Ok((Packet { palette: self.palette.clone(), ..base }, words))
    }
}
