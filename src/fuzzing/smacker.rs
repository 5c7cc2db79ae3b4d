//! Holds the body of the fuzz target for Smacker movies.

use std::io::Cursor;
use std::sync::Arc;

use super::outcome::{MAX_DECODED_BYTES, accepted, assert_same};
use crate::blob::Blob;
use crate::error::Result;
use crate::media::sound::SampleFormat;
use crate::smacker::encode::{Editor, TrackData};
use crate::smacker::{Decoder, Frame, Movie, TRACKS, Track};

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

/// Decodes each packet in turn without a `FrameCursor`, so that it can judge the one in `Decoder`.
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
