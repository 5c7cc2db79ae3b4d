//! Lays QuickTime movies out in an archive.

use crate::support::archives::{Resource, front, hex, long};

/// Returns a picture of 16x16 as `tBMP/1`, these movies from `tMOV/1` on, and then `LAST/1`.
///
/// As in Riven, each movie's chunk offsets count from the start of the archive.
pub fn resources_around(movies: &[&[u8]]) -> Vec<Resource<'static>> {
    let picture = [hex("0010 0010 0010 0002"), vec![5; 256]].concat();
    let mut resources = vec![(b"tBMP", 1, picture)];
    for (id, movie) in (1..).zip(movies) {
        resources.push((b"tMOV", id, movie.to_vec()));
    }
    resources.push((b"LAST", 1, vec![1, 2, 3]));

    let sizes: Vec<_> = resources.iter().map(|(tag, id, data)| (*tag, *id, data.len())).collect();
    let mut position = front(&sizes).len();
    for (_, _, data) in &mut resources {
        move_chunk_offsets(data, position);
        position += data.len();
    }
    resources
}

/// Adds `distance` to every offset in a movie's `stco` tables.
fn move_chunk_offsets(movie: &mut [u8], distance: usize) {
    for table in 0..movie.len() {
        if !movie[table..].starts_with(b"stco") {
            continue;
        }
        let count = number_at(movie, table + 8);
        for entry in 0..count {
            let at = table + 12 + 4 * entry;
            let moved = number_at(movie, at) + distance;
            movie[at..at + 4].copy_from_slice(&long(moved));
        }
    }
}

fn number_at(bytes: &[u8], at: usize) -> usize {
    u32::from_be_bytes(bytes[at..at + 4].try_into().unwrap()) as usize
}
