//! Frees one 16-bit word from all four trees of a movie.
//!
//! RAD's own decoder marks the branches of its trees with a word that no leaf has. See "Smacker
//! trees" in docs/formats.md.

use super::blocks::walk_packet;
use crate::smacker::header::Header;
use crate::smacker::words::Stream;

/// Recodes each two-colour block that has `word` as its colours or its mask. Swapping the colours
/// and inverting the mask gives the same pixels.
pub fn avoid_word(header: &Header, words: &mut [u16], word: u16) {
    let mut places = Vec::new();
    let mut next = 0;
    let next_word = |stream| {
        if matches!(stream, Stream::Colors) {
            places.push(next);
        }
        next += 1;
        words.get(next - 1).copied().unwrap_or(0)
    };
    walk_packet(header, next_word, |_, _| {});
    for place in places {
        if let Some([colors, mask]) = words.get_mut(place..place + 2)
            && (*colors == word || *mask == word)
        {
            *colors = colors.swap_bytes();
            *mask = !*mask;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use crate::smacker::{Decoder, Encoder};

    #[test]
    fn a_frame_whose_blocks_use_every_word_is_stored_exactly() {
        // Two-colour blocks use every pair of different indices, and full blocks the equal pairs.
        let mut blocks = Vec::new();
        for first in 0..=255u8 {
            for second in (0..=255u8).filter(|&second| second != first) {
                blocks.push([[first; 8], [second; 8]].concat());
            }
        }
        for start in (0..=255u8).step_by(8) {
            blocks.push(Vec::from_iter((0..16).map(|pixel| start + pixel / 2)));
        }
        let mut indices = vec![0; 1024 * 1024];
        for (n, block) in blocks.iter().enumerate() {
            for (y, row) in block.chunks(4).enumerate() {
                indices[(4 * (n / 256) + y) * 1024 + 4 * (n % 256)..][..4].copy_from_slice(row);
            }
        }

        // Writing fails unless a word is left, so success shows that one is.
        let mut encoder = Encoder::new(1024, 1024, Duration::from_millis(100)).unwrap();
        encoder.push_frame(&indices, &[[0; 3]; 256]).unwrap();
        let mut decoder = Decoder::from_bytes(encoder.finish().unwrap()).unwrap();
        let mut decoded = vec![0; indices.len()];
        decoder.next_frame(&mut decoded).unwrap();
        assert!(decoded == indices);
    }
}
