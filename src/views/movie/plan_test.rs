//! Random edits of random movies, compared with a plain list of pictures.

use std::io::Cursor;
use std::sync::Arc;

use fastrand::Rng;
use proptest::prelude::*;

use crate::media::picture::{Picture, Rgb};
use crate::media::png_write;
use crate::smacker::encode::MovieBuilder;
use crate::smacker::{Frame, Header, Movie, round_to_6_bits};
use crate::testing::{data, seeded};
use crate::views::testing::{plan_saves, save_at, view_of, written};

fn read(file: Vec<u8>) -> Movie {
    Movie::read(file.into()).unwrap()
}

fn color(rng: &mut Rng) -> Rgb {
    round_to_6_bits([rng.u8(..), rng.u8(..), rng.u8(..)])
}

/// Overwrites a random stretch with a few values.
fn scribble<T: Copy>(rng: &mut Rng, pixels: &mut [T], mut value: impl FnMut(&mut Rng) -> T) {
    let inks: Vec<T> = (0..rng.usize(1..5)).map(|_| value(rng)).collect();
    let start = rng.usize(..pixels.len());
    let end = rng.usize(start..=pixels.len());
    pixels[start..end].fill_with(|| inks[rng.usize(..inks.len())]);
}

/// The made-up ones have what our encoder never writes: key frames, rings, and version 4's modes.
fn random_movie(rng: &mut Rng) -> Vec<u8> {
    if let Some(name) = ["ring.smk", "version4.SMK", "ragged.smk"].get(rng.usize(..6)) {
        return data(&format!("movies/{name}"));
    }
    let header = Header::new(rng.usize(1..40), rng.usize(1..24), rng.usize(1..7));
    let mut encoder = MovieBuilder::new(header.clone()).unwrap();
    let mut indices = vec![0; header.width * header.height];
    let mut colors = [[0; 3]; 256];
    for _ in 0..header.frames {
        scribble(rng, &mut indices, |rng| rng.u8(..));
        scribble(rng, &mut colors, color);
        encoder
            .push(Frame::from_indices(&header, &indices, colors), &mut |bytes| Ok(bytes.into()))
            .unwrap();
    }
    let mut file = Cursor::new(Vec::new());
    encoder.write(&mut file).unwrap();
    file.into_inner()
}

/// Every packet's picture, the ring's included. Key frames are decoded onto junk.
fn pictures(movie: &Movie, key_frames: &[usize]) -> Vec<Vec<Rgb>> {
    let header = &movie.header;
    let trees = movie.trees().unwrap();
    let mut frame = Frame::blank(header);
    let picture = |number| {
        if key_frames.contains(&number) {
            frame.canvas = Arc::new(vec![[77; 16]; header.blocks()]);
        }
        movie.advance(&trees, number, &mut frame).unwrap();
        assert!(frame.damage.is_none());
        frame.picture(header).pixels.iter().map(|&index| frame.colors[usize::from(index)]).collect()
    };
    (0..header.packets()).map(picture).collect()
}

/// Returns the movie with the frames saved into it, if they change it.
fn save(movie: &Movie, frames: impl Iterator<Item = (usize, Vec<Rgb>)>) -> Option<Vec<u8>> {
    let view = view_of(movie.file.clone()).unwrap();
    let mut saves = Vec::new();
    for (number, pixels) in frames {
        let picture =
            Picture::new(movie.header.width, movie.header.height, pixels.into_flattened(), None);
        saves.push(save_at(&view, &format!("frames/{number:05}.png"), png_write::stored(&picture)));
    }
    let plan = plan_saves(&view, &saves);
    assert!(plan.errors.is_empty(), "{:?}", plan.errors);
    written(plan)
}

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn edited_frames_change_and_no_others_do(seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let file = random_movie(rng);
        let mut movie = read(file.clone());
        let frames = movie.header.frames;
        let mut model = pictures(&movie, &[]);
        let marked = (0..frames).filter(|&n| file[104 + 4 * n] & 1 == 1);
        let key_frames: Vec<usize> = marked.filter(|&n| pictures(&movie, &[n]) == model).collect();

        for _ in 0..3 {
            let edited: Vec<usize> = (0..frames).filter(|&n| rng.u8(..4) == 0 || (n == 0 && rng.bool())).collect();
            let ring_gives_first = model.get(frames) == Some(&model[0]);
            for &number in &edited {
                scribble(rng, &mut model[number], color);
            }
            if ring_gives_first {
                model[frames] = model[0].clone();
            }
            if let Some(file) = save(&movie, edited.iter().map(|&number| (number, model[number].clone()))) {
                movie = read(file);
            }
            prop_assert!(pictures(&movie, &key_frames) == model);
        }
    }
}

#[test]
fn a_picture_with_too_many_colours_is_saved_once() {
    let rng = &mut Rng::with_seed(1);
    let noise: Vec<Rgb> = (0..64 * 48).map(|_| [rng.u8(..), rng.u8(..), rng.u8(..)]).collect();
    let once = save(&read(data("movies/ring.smk")), [(3, noise.clone())].into_iter()).unwrap();
    assert!(save(&read(once), [(3, noise)].into_iter()).is_none());
}
