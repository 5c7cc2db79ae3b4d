//! Limits what resources that share their stored bytes can multiply into.
//!
//! Thousands of ids can point at one bank, so a small archive could name millions of files.

use std::collections::HashMap;

use crate::blob::Blob;
use crate::error::{Result, ensure};
use crate::limits::{MIB, SHARED_BYTES, SHARED_FILES};
use crate::mohawk::{Archive, Codec, Inspection, RAW, SPRITE, codec_for};

/// Says how much one resource shows.
#[derive(Clone, Copy)]
struct Cost {
    files: u64,
    bytes: u64,
}

/// Fails as soon as the shared resources pass a limit. It reads no other resource, and inspects
/// exact duplicates only once. With `raw`, each resource counts as one file of its stored bytes.
pub fn check_limits(archive: &Archive, raw: bool) -> Result<()> {
    let mut files = 0;
    let mut bytes = 0;
    let mut known = HashMap::new();
    for key in archive.overlapping_keys() {
        // A resource that cannot be read must not keep the rest of the archive from opening.
        let Ok(Some(stored)) = archive.stored(key) else { continue };
        let codec = if raw { RAW } else { codec_for(key.tag) };
        let place = (key.tag, archive.offset(key), stored.len());
        let cost = *known.entry(place).or_insert_with(|| cost_of(codec, &stored));
        files += cost.files;
        bytes += cost.bytes;
        ensure!(
            files <= SHARED_FILES,
            too_large,
            "its resources share bytes, and so repeat over the limit of {SHARED_FILES} files"
        );
        ensure!(
            bytes <= SHARED_BYTES,
            too_large,
            "its resources share bytes, and so repeat over the limit of {} MiB",
            SHARED_BYTES / MIB
        );
    }
    Ok(())
}

/// Measures a resource. Its bytes count as stored or as shown, whichever is more, since reading it
/// costs both.
fn cost_of(codec: &dyn Codec, stored: &Blob) -> Cost {
    let (files, shown) = match codec.inspect(stored) {
        Ok(Inspection::File(info)) => (1, info.len),
        Ok(Inspection::Bank(bank)) => {
            let mut shown = 0;
            for image in &bank.images {
                shown += SPRITE.file_info(image).map_or(0, |info| info.len).max(image.len());
            }
            (bank.images.len() as u64, shown)
        }
        Err(_) => (1, 0),
    };
    Cost { files, bytes: shown.max(stored.len()) }
}
