//! Makes a small made-up game, with the same encoders that save edits.

mod art;
mod character;
mod music;

use std::io::Cursor;

use serde_json::json;

use crate::blob::Blob;
use crate::error::Result;
use crate::media::json::{self, Color};
use crate::media::picture::Picture;
use crate::media::{Warnings, png_write, wav_write};
use crate::mohawk::{Archive, Bank, Change, Codec, Key, SPRITE, SaveContext, Tag, codec_for};
use crate::smacker::encode::MovieBuilder;
use crate::smacker::{Frame, Header, Rows, round_to_6_bits};

const MOVIE_FRAMES: usize = 48;
/// The walker's hot spot is on the ground, between its feet.
const HOT_SPOT: (usize, usize) = (32, 86);

/// Returns each file's name and content.
pub fn files() -> Result<[(&'static str, Blob); 2]> {
    Ok([("ISLAND.MHK", archive()?), ("INTRO.SMK", movie()?)])
}

fn archive() -> Result<Blob> {
    let palette = art::palette();
    let shared = &palette.clone().into();
    let encode = |codec: &dyn Codec, file: Blob| {
        codec.encode(&file, &mut SaveContext::new(None, shared, &mut Warnings::default()))
    };
    let png = |picture: Picture| Blob::from(png_write::stored(&picture));
    let mut bank = Bank::like(&[])?;
    for step in 0..art::STEPS {
        bank.set(step, encode(&SPRITE, png(art::walker(step)))?)?;
    }

    let mut parts = Bank::like(&[])?;
    for index in 0..character::SPRITES {
        parts.set(index, encode(&SPRITE, png(character::sprite(index)))?)?;
    }

    let colors: Vec<Color> = palette.colors[art::OWN_COLORS].iter().copied().map(Color).collect();
    let span = json!({"first": art::OWN_COLORS.start, "flags": 1, "colors": colors});
    let scene = json!({"first_image": 1000, "image_count": 1, "palette": span});
    let cel = |n: usize| json!({"image": n % art::STEPS + 1, "x": 150 + n * 7, "y": 400});
    let walk: Vec<_> = (0..32).map(|n| json!({"cels": [cel(n)], "event": 0})).collect();
    let table = |value: usize, images: usize| {
        Blob::from(json::render(&json!({"words": ([vec![0], vec![value; images]].concat())})))
    };
    let text = json!({"strings": ["Welcome to the island!", "Mind the coconuts."]});
    let path = json!({"nodes": [{"x": 150, "y": 400}, {"x": 370, "y": 400}]});
    let files: [(&Tag, u16, Blob); 12] = [
        (b"REGS", 1100, table(HOT_SPOT.0, art::STEPS)),
        (b"REGS", 1101, table(HOT_SPOT.1, art::STEPS)),
        (b"REGS", 100, table(character::HOT_SPOT.0, character::SPRITES)),
        (b"REGS", 101, table(character::HOT_SPOT.1, character::SPRITES)),
        (b"SCRS", 100, json::render(&character::walk()).into()),
        (b"STRL", 1000, json::render(&text).into()),
        (b"SHPL", 1000, json::render(&scene).into()),
        (b"tBMP", 1000, png(art::island(640, 480, 0.0))),
        (b"SCRB", 1100, json::render(&json!({"frames": walk})).into()),
        (b"\0SND", 1100, wav_write::wav(&music::sound(11_025, 1, 2.0))),
        (b"tMID", 30_000, music::tune().to_file().into()),
        (b"NODE", 1000, json::render(&path).into()),
    ];
    let mut resources = vec![
        Change::put(Key { tag: *b"tBMP", id: 1100 }, bank.to_stored()?),
        Change::put(Key { tag: *b"tBMP", id: 3000 }, parts.to_stored()?),
    ];
    for (&tag, id, file) in files {
        resources.push(Change::put(Key { tag, id }, encode(codec_for(tag), file)?));
    }
    Ok(Archive::empty().rewritten(&resources)?.bytes().clone())
}

fn movie() -> Result<Blob> {
    let mut header = Header::new(320, 120, MOVIE_FRAMES);
    header.set_rows(Rows::Repeated);
    header.set_frame_duration_us(Some(83_330));
    let palette = art::palette();
    let colors = std::array::from_fn(|index| round_to_6_bits(palette.colors[index]));
    let mut encoder = MovieBuilder::new(header.clone())?;
    for number in 0..MOVIE_FRAMES {
        let mut picture = art::island(320, 240, number as f32 / MOVIE_FRAMES as f32);
        picture.draw(&art::walker(number % art::STEPS), number as i64 * 5 + 10, 135);
        let every_other_row: Vec<u8> = picture.rows().step_by(2).flatten().copied().collect();
        encoder.push(Frame::from_indices(&header, &every_other_row, colors), &mut |bytes| {
            Ok(bytes.into())
        })?;
    }
    let mut file = Cursor::new(Vec::new());
    encoder.set_sound(music::sound(22_050, 2, 4.0));
    encoder.write(&mut file)?;
    Ok(file.into_inner().into())
}
