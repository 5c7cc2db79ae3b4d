//! Holds the bodies of the fuzz targets for stored resources, and for files saved over them.

use super::outcome::{MAX_DECODED_BYTES, accepted, assert_same};
use super::{seeds, tags};
use crate::blob::Blob;
use crate::error::Result;
use crate::media::picture::{Palette, Picture, SharedPaletteId};
use crate::media::{Asset, Warnings, png_write};
use crate::mohawk::{Codec, Inspection, SPRITE, SaveContext, Tag, codec_for};

/// Checks a picture, a bank or a cursor. The first byte chooses its type.
pub fn picture(input: &[u8]) {
    check_tagged_resource(&tags::PICTURES, input);
}

/// Checks a sound or a tune. The first byte chooses its type.
pub fn sound(input: &[u8]) {
    check_tagged_resource(&tags::SOUNDS, input);
}

/// Checks a record that is shown as JSON. The first byte chooses its type.
pub fn record(input: &[u8]) {
    check_tagged_resource(&tags::RECORDS, input);
}

/// Checks Myst's list of areas, which may be nested.
pub fn areas(input: &[u8]) {
    check_resource(codec_for(*b"RLST"), &input.to_vec().into());
}

fn check_tagged_resource(tags: &[Tag], input: &[u8]) {
    let Some((&choice, stored)) = input.split_first() else { return };
    check_resource(codec_for(tags[usize::from(choice) % tags.len()]), &stored.to_vec().into());
}

/// Returns the palette for pictures that have none of their own.
fn shared_palette() -> Palette {
    Palette { shared_id: Some(SharedPaletteId(0)), ..Palette::greys() }
}

fn save(codec: &dyn Codec, file: &Blob, old: Option<&Blob>) -> Result<Blob> {
    let shared = &shared_palette().into();
    let warnings = &mut Warnings::default();
    codec.encode(file, &mut SaveContext::new(old, shared, warnings))
}

/// Checks that a resource's file has the announced size, and that saving it changes nothing.
fn check_resource(codec: &dyn Codec, stored: &Blob) {
    let info = match accepted(codec.inspect(stored)) {
        Some(Inspection::File(info)) if info.len <= MAX_DECODED_BYTES => info,
        Some(Inspection::Bank(bank)) => {
            for image in bank.images.iter().take(4) {
                check_resource(&SPRITE, image);
            }
            bank.check_stored(&bank.to_stored().unwrap()).unwrap();
            return;
        }
        _ => return,
    };
    let Some(asset) = accepted(codec.decode(stored, &shared_palette())) else { return };
    let Some(served) = accepted(asset.served().loaded()) else { return };
    assert_eq!(served.len(), info.len, "the announced size is wrong");
    accepted(codec.reproduce(stored));
    if !info.writable {
        return;
    }
    let saved = save(codec, &served, Some(stored)).expect("an unchanged file is accepted");
    assert_same(&saved, stored, "saving an unchanged file changed the resource");

    // A real edit makes the codec encode, and read its own output back.
    let edited = match asset {
        Asset::Picture(picture) => {
            let mut picture = Picture::clone(&picture);
            picture.pixels.reverse();
            png_write::stored(&picture)
        }
        _ => {
            let mut bytes = served.bytes().unwrap().into_owned();
            let middle = bytes.len() / 2;
            bytes[middle] ^= 1;
            bytes
        }
    };
    accepted(save(codec, &edited.into(), Some(stored)));
}

/// Saves a WAV file. The first byte chooses the sound that it replaces.
pub fn saved_wav(input: &[u8]) {
    let Some((&choice, file)) = input.split_first() else { return };
    let sounds = seeds::stored_sounds();
    let (tag, old) = &sounds[usize::from(choice) % sounds.len()];
    let codec = codec_for(*tag);
    // A save to a read-only file is refused before it reaches the codec.
    if matches!(codec.inspect(old), Ok(Inspection::File(info)) if info.writable) {
        check_save(codec, &file.to_vec().into(), Some(old));
    }
}

/// Saves a MIDI file as a new tune.
pub fn saved_midi(input: &[u8]) {
    check_save(codec_for(*b"tMID"), &input.to_vec().into(), None);
}

/// Checks that a save is either refused, or gives a resource that can be read and saved again.
fn check_save(codec: &dyn Codec, file: &Blob, old: Option<&Blob>) {
    let Some(stored) = accepted(save(codec, file, old)) else { return };
    codec.decode(&stored, &shared_palette()).expect("an accepted save can be read");
    check_resource(codec, &stored);
}
