//! Reads and writes the record of spare leaves that ends the tree section of a movie that we have
//! coded. See "Smacker spare leaves" in docs/formats.md.

use std::ops::Range;

use crate::bytes::Put;
use crate::error::Result;
use crate::smacker::movie::Movie;

const SIGNATURE: &[u8; 8] = b"relicfs1";
/// The length of a record: its signature, four ranges, the waste and the checksum.
const RECORD_BYTES: usize = SIGNATURE.len() + 4 * 8 + 4 + 4;

/// What a later edit must know to grow the trees.
#[derive(Clone)]
pub struct SpareRecord {
    /// The leaves of each tree that no packet uses, numbered in their stored order.
    pub leaves: [Range<usize>; 4],
    /// Roughly how many bytes smaller the movie would be if it were coded afresh.
    pub wasted_bytes: u32,
}

/// The stored trees of a movie, and the record that follows them if they have spare leaves.
pub struct TreeSection {
    pub trees: Vec<u8>,
    pub spare: Option<SpareRecord>,
}

impl TreeSection {
    /// Reads a movie's section. A record counts only if its checksum fits both the trees and the
    /// packets' sizes, because another program may keep our trees and code new packets with them.
    pub fn read(movie: &Movie) -> Result<Self> {
        let mut trees = movie.tree_section().bytes()?.into_owned();
        let start = trees.len().saturating_sub(RECORD_BYTES);
        if trees.len() < RECORD_BYTES || !trees[start..].starts_with(SIGNATURE) {
            return Ok(Self { trees, spare: None });
        }
        let (fields, _) = trees[start + SIGNATURE.len()..].as_chunks();
        let field = |n: usize| u32::from_le_bytes(fields[n]);
        if field(9) != checksum(&trees[..trees.len() - 4], &movie.packet_tables().0) {
            return Ok(Self { trees, spare: None });
        }
        let leaves = std::array::from_fn(|n| field(2 * n) as usize..field(2 * n + 1) as usize);
        let spare = Some(SpareRecord { leaves, wasted_bytes: field(8) });
        trees.truncate(start);
        Ok(Self { trees, spare })
    }

    pub fn stored_len(&self) -> usize {
        self.trees.len() + if self.spare.is_some() { RECORD_BYTES } else { 0 }
    }

    /// Returns the section as it is stored in a movie with this table of packet sizes.
    pub fn to_bytes(&self, packet_sizes: &[u8]) -> Vec<u8> {
        let mut out = self.trees.clone();
        if let Some(spare) = &self.spare {
            out.extend(SIGNATURE);
            for leaves in &spare.leaves {
                out.put_u32_le(leaves.start as u32);
                out.put_u32_le(leaves.end as u32);
            }
            out.put_u32_le(spare.wasted_bytes);
            out.put_u32_le(checksum(&out, packet_sizes));
        }
        out
    }
}

fn checksum(section: &[u8], packet_sizes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(section);
    hasher.update(packet_sizes);
    hasher.finalize()
}
