//! Reads and writes palette chunks. See "Smacker palette" in docs/formats.md.

use crate::media::picture::Rgb;

/// A frame's palette: the red, green and blue of each of the 256 indices, from 0 to 255.
pub type Colors = [[u8; 3]; 256];

// A command from `SKIP` up keeps entries, and one from `COPY` up copies entries of the old palette.
// Any lower one is the red level of a new colour.
const SKIP: u8 = 0x80;
const COPY: u8 = 0x40;

/// Converts a stored level of 6 bits to one of 8 bits.
pub fn widen(level: u8) -> u8 {
    (level << 2) | ((level & 0x3f) >> 4)
}

/// Rounds a colour to the nearest that a movie can hold, which has 6 bits a channel.
pub fn round_to_6_bits(color: Rgb) -> Rgb {
    color.map(|level| {
        let candidates = [level >> 2, (level >> 2).saturating_sub(1), (level >> 2).min(62) + 1];
        candidates.map(widen).into_iter().min_by_key(|wide| wide.abs_diff(level)).unwrap_or(level)
    })
}

/// Carries out a chunk's commands. Those that run past entry 255 are cut off, since real files have
/// them.
pub fn apply(commands: &[u8], colors: &mut Colors) {
    let before = *colors;
    let mut bytes = commands.iter().copied();
    let mut at = 0;
    while at < 256
        && let Some(command) = bytes.next()
    {
        if command >= SKIP {
            at += usize::from(command - SKIP) + 1;
        } else if command >= COPY {
            let Some(from) = bytes.next() else { return };
            let count = usize::from(command - COPY) + 1;
            let pairs = colors[at..].iter_mut().zip(&before[from.into()..]);
            for (to, from) in pairs.take(count) {
                *to = *from;
            }
            at += count;
        } else {
            let Some(green) = bytes.next() else { return };
            let Some(blue) = bytes.next() else { return };
            colors[at] = [command, green, blue].map(widen);
            at += 1;
        }
    }
}

/// Returns the chunk that turns `before` into `colors`, or `None` if they are equal. Without a
/// `before`, the chunk sets every entry.
pub fn encode_chunk(colors: &Colors, before: Option<&Colors>) -> Option<Vec<u8>> {
    if before == Some(colors) {
        return None;
    }
    let mut out = vec![0];
    let mut at = 0;
    while at < 256 {
        let is_kept = |entry: &usize| before.is_some_and(|before| before[*entry] == colors[*entry]);
        let same = (at..256).take(128).take_while(is_kept).count();
        if same == 0 {
            out.extend(colors[at].map(|level| level >> 2));
        } else {
            out.push(SKIP + (same - 1) as u8);
        }
        at += same.max(1);
    }
    out.resize(out.len().next_multiple_of(4), 0);
    out[0] = (out.len() / 4) as u8;
    Some(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_read_the_old_palette_and_stop_at_its_end() {
        let mut colors: Colors = std::array::from_fn(|n| [n as u8; 3]);
        apply(&[63, 0, 16, 0x41, 0, 0xff, 0xfa, 0x7f, 5], &mut colors);
        assert_eq!(colors[..4], [[255, 0, 65], [0; 3], [1; 3], [3; 3]]);
        assert_eq!(colors[253..], [[253; 3], [5; 3], [6; 3]]);
    }

    #[test]
    fn storable_colours_are_at_most_two_levels_off_and_stay() {
        for level in 0..=255 {
            let stored = round_to_6_bits([level; 3]);
            assert!(stored[0].abs_diff(level) <= 2 && round_to_6_bits(stored) == stored, "{level}");
        }
    }
}
