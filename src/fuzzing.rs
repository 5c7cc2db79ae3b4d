//! Holds the fuzz targets, which `scripts/fuzz` runs.
//!
//! They live in this crate because they use its private parts. Each public function takes one input
//! and panics if a property fails. Bad input may be refused, but never with an error of the kind
//! `Internal`, which means that we wrote something wrong.

mod disc;
mod manifest;
mod outcome;
pub mod seeds;
mod tags;

use std::io::Cursor;
use std::sync::Arc;

pub use disc::disc;
pub use manifest::manifest;
use outcome::accepted;

use crate::blob::Blob;
use crate::error::Result;
use crate::media::picture::{Palette, Picture, SharedPaletteId};
use crate::media::sound::SampleFormat;
use crate::media::{Asset, Warnings, png_write};
use crate::mohawk::{Archive, Change, Codec, Inspection, Key, SPRITE, SaveContext, Tag, codec_for};
use crate::smacker::encode::{Editor, TrackData};
use crate::smacker::{Decoder, Frame, Movie, TRACKS, Track};

/// Inputs that decode to more than this are skipped, since they only slow the fuzzer down.
const MAX_DECODED_BYTES: u64 = 256 << 10;

#[track_caller]
fn assert_same(found: &Blob, expected: &Blob, what: &str) {
    assert!(found.same_as(expected).unwrap(), "{what}");
}

/// Reads an archive and rewrites it. The first 12 bytes describe three changes.
pub fn archive(input: &[u8]) {
    let Some((script, file)) = input.split_first_chunk::<12>() else { return };
    if !Archive::has_signature(file) {
        return;
    }
    let Some(archive) = accepted(Archive::read(file.to_vec().into())) else { return };
    let keys: Vec<Key> = archive.tags().flat_map(|tag| archive.keys_of(tag)).take(256).collect();
    for &key in &keys {
        accepted(archive.check_whole(key));
        accepted(archive.stored(key));
    }
    let steps = script.as_chunks().0.iter();
    let changes: Vec<Change> = steps.filter_map(|&step| change(&archive, &keys, step)).collect();

    let Some(rewritten) = accepted(archive.rewritten(&changes)) else { return };
    let written = rewritten.bytes().loaded().unwrap();
    let new = rewritten.check(&written).unwrap();
    for Change { key, content, .. } in &changes {
        match (content, new.stored(*key).unwrap()) {
            // A movie's offsets are patched, and the check has followed them.
            (Some(_), Some(_)) if key.tag == *b"tMOV" => {}
            (Some(content), Some(found)) => assert_same(&found, content, "the resource differs"),
            (content, found) => assert_eq!(content.is_some(), found.is_some(), "{key}"),
        }
    }
}

/// Turns four bytes of the input into a change, or into none.
fn change(
    archive: &Archive,
    keys: &[Key],
    [action, target, source, len]: [u8; 4],
) -> Option<Change> {
    let existing = |choice: u8| keys.get(usize::from(choice) % keys.len().max(1)).copied();
    let filler = Blob::from(vec![source; len.into()]);
    let copy = || accepted(archive.stored(existing(source)?)).flatten();
    let new_tag = *tags::NEW[usize::from(source) % tags::NEW.len()];
    Some(match action % 7 {
        0 => return None,
        1 => Change::remove(existing(target)?),
        2 => Change::put(existing(target)?, filler),
        3 => Change::put(existing(target)?, copy()?),
        4 => Change::put(Key { id: target.into(), ..existing(source)? }, copy()?),
        5 => Change::put(Key { tag: new_tag, id: target.into() }, filler),
        _ => Change {
            attributes: archive.attributes(existing(source)?),
            ..Change::put(existing(target)?, filler)
        },
    })
}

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

fn check_tagged_resource(tags: &[Tag], input: &[u8]) {
    let Some((&choice, stored)) = input.split_first() else { return };
    check_resource(codec_for(tags[usize::from(choice) % tags.len()]), &stored.to_vec().into());
}

/// Returns the palette for pictures that have none of their own.
fn shared_palette() -> Palette {
    let greys = Palette::opaque((0..=255).map(|level| [level; 3]).collect());
    Palette { shared_id: Some(SharedPaletteId(0)), ..greys }
}

fn save(codec: &dyn Codec, file: &Blob, old: Option<&Blob>) -> Result<Blob> {
    let shared = &shared_palette().into();
    let warnings = &mut Warnings::default();
    codec.encode(file, &mut SaveContext { old, peers: &[], shared, warnings })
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

/// Decodes a movie and edits it. The first two bytes choose a frame and the kind of edit.
pub fn smacker(input: &[u8]) {
    let Some((&[choice, edit], file)) = input.split_first_chunk() else { return };
    let Some(movie) = accepted(Movie::read(file.to_vec().into())) else { return };
    let pixels = movie.header.width * movie.header.height;
    if (pixels * movie.frames().max(1)) as u64 > MAX_DECODED_BYTES {
        return;
    }
    let Some(mut decoder) = accepted(Decoder::from_bytes(file)) else { return };
    for number in 0..TRACKS {
        check_track(&movie, &decoder, number);
    }
    let frames = decode_in_order(&movie);
    if frames.is_empty() {
        return;
    }

    let number = usize::from(choice) % frames.len();
    let expected = &frames[number];
    let mut indices = vec![0; pixels];
    decoder.seek(number).unwrap();
    let palette = accepted(decoder.next_frame(&mut indices)).flatten();
    assert_eq!(palette.is_some(), expected.damage.is_none(), "seeking finds other damage");
    if let Some(palette) = palette {
        let is_same =
            *palette == expected.colors && indices == expected.picture(&movie.header).pixels;
        assert!(is_same, "seeking gives another frame than playing does");
    }
    if movie.check_whole().is_ok() {
        accepted(check_edit(Arc::new(movie), &frames, number, edit));
    }
}

fn decode_in_order(movie: &Movie) -> Vec<Arc<Frame>> {
    let trees = movie.trees().unwrap();
    let mut frame = Frame::blank(&movie.header);
    let mut frames = Vec::new();
    for number in 0..movie.frames() {
        movie.advance(&trees, number, &mut frame).unwrap();
        frames.push(Arc::new(frame.clone()));
    }
    frames
}

/// Checks that a track decodes to the length that its chunks announce.
fn check_track(movie: &Movie, decoder: &Decoder, number: usize) {
    let Some(track) = movie.header.track(number) else { return };
    let chunks = (0..movie.frames()).map(|frame| movie.audio_chunk(frame, number, track));
    let len: u64 = chunks.filter_map(accepted).flatten().map(|chunk| chunk.len).sum();
    if len <= MAX_DECODED_BYTES
        && let Some(samples) = accepted(decoder.samples(number))
    {
        let announced = track.format.frames_in(len) as usize * track.format.frame_bytes();
        assert_eq!(samples.len(), announced, "the announced size is wrong");
    }
}

/// Makes the edits whose bits are set in `edit`, and checks that no other frame changes.
fn check_edit(movie: Arc<Movie>, frames: &[Arc<Frame>], number: usize, edit: u8) -> Result<()> {
    const PIXELS: u8 = 1 << 0;
    const PALETTE: u8 = 1 << 1;
    const SOUND: u8 = 1 << 2;
    let old = |number: usize| Ok(frames[number].clone());
    let store = &mut |bytes: Vec<u8>| Ok(bytes.into());
    let mut editor = Editor::new(movie.clone());

    let mut new = Frame::clone(&frames[number]);
    if (edit & PIXELS) != 0 {
        for block in Arc::make_mut(&mut new.canvas).iter_mut().step_by(3) {
            block.reverse();
            block[0] ^= 1;
        }
    }
    if (edit & PALETTE) != 0 {
        new.colors.rotate_left(1);
    }
    if (edit & (PIXELS | PALETTE)) != 0 {
        editor.replace_frame(number, new.clone(), &old, store)?;
        editor.finish(&old, store)?;
    }
    if (edit & SOUND) != 0 {
        let format = SampleFormat { rate: 10, bits: 8, channels: 1 };
        let track = Track { format, compressed: true };
        let samples = Vec::from_iter(0..50);
        editor.set_track(TrackData::interleaved(&movie.header, 0, track, samples.into()));
    }

    let mut file = Cursor::new(Vec::new());
    editor.write(&mut file)?;
    let written = Blob::from(file.into_inner());
    editor.check(&written, &old)?;
    if (edit & (PIXELS | PALETTE | SOUND)) == 0 {
        assert_same(&written, &movie.file, "saving an unchanged movie changed it");
    }
    for (n, found) in decode_in_order(&Movie::read(written).unwrap()).iter().enumerate() {
        let expected = if n == number { &new } else { &frames[n] };
        // Bits that ran out may read differently once the packet's padding has changed.
        if expected.damage.is_some() {
            break;
        }
        let is_same = found.canvas == expected.canvas && found.colors == expected.colors;
        assert!(is_same, "frame {n} is wrong after an edit of frame {number}");
    }
    Ok(())
}
