//! Checks that corrupted resources of the other games give errors, and never a panic.

use fastrand::Rng;
use relicfs::{Game, Options};

use super::record_samples::samples;
use crate::support::archives::{Resource, archive, hex};
use crate::support::data;
use crate::support::stored::movies::resources_around;
use crate::support::stored::pictures::{color_cursor, draw_jpeg, pict, riven_picture, wdib};
use crate::support::stored::sounds::{CUE, sound};
use crate::support::tools::{made_by_ffmpeg, output_of};

const ROUNDS: usize = 6000;

/// Returns a small resource of each stored form. `wav` becomes the sound that is stored as RIFF.
fn one_of_each(wav: &[u8]) -> Vec<Resource<'static>> {
    let movie = made_by_ffmpeg("-f lavfi -i testsrc=d=0.1:s=8x8 -c:v qtrle -f mov");
    let mp2 = made_by_ffmpeg("-f lavfi -i sine=d=0.1:r=22050 -b:a 8k -f mp2");
    let indexed_bmp = output_of("convert rose: -resize 9x -type palette -compress none BMP3:-");
    let direct_bmp = output_of("convert rose: -resize 9x -compress none BMP3:-");
    let table_and_cue = format!("41445043 0000000c 0001 0001 00000002 00000000 {CUE}");
    let looping_adpcm = "10 01 0001 0001 00000001 00000004";

    let mut resources = resources_around(&[&movie]);
    resources.extend([
        (b"tBMP", 2, riven_picture()),
        (b"tBMP", 3, hex("0001 0002 0004 0004  01020300 04050600")),
        (b"WDIB", 1, wdib(&indexed_bmp)),
        (b"WDIB", 2, wdib(&direct_bmp)),
        (b"PICT", 1, pict(&draw_jpeg(&hex("ffd8 ffd9")))),
        (b"tCUR", 1, color_cursor()),
        (b"tWAV", 1, sound(&table_and_cue, 6, looping_adpcm, &hex("773b0f"))),
        (b"tWAV", 2, sound("", 9, "10 01 0002", &mp2)),
        (b"MSND", 1, wav.to_vec()),
    ]);
    for sample in samples() {
        resources.push((sample.tag, 1, sample.stored));
    }
    resources
}

/// Changes up to three bytes, mostly near either end, and sometimes cuts off the end.
fn corrupt(bytes: &mut Vec<u8>, random: &mut Rng) {
    for _ in 0..random.usize(1..4) {
        let near_start = random.usize(..bytes.len().min(64));
        let near_end = bytes.len() - 1 - near_start;
        let anywhere = random.usize(..bytes.len());
        let place = [near_start, near_end, anywhere][random.usize(..3)];
        bytes[place] = [0, 1, 255, random.u8(..)][random.usize(..4)];
    }
    if random.u8(..8) == 0 {
        bytes.truncate(random.usize(..bytes.len()));
    }
}

/// Returns the paths that a resource has in a game of one archive.
fn paths_of(game: &Game, tag: &[u8; 4], id: u16) -> Vec<String> {
    let folder = str::from_utf8(tag).unwrap();
    let mut paths = Vec::new();
    for name in game.list(folder).unwrap() {
        let name = name.into_string().unwrap();
        if name.starts_with(&format!("{id}.")) {
            paths.push(format!("{folder}/{name}"));
        }
    }
    paths
}

#[test]
fn damaged_resources_are_read_and_saved_over_without_a_panic() {
    let png = data("edits/sprite-rgba.png");
    let wav = made_by_ffmpeg("-f lavfi -i sine=d=0.1:r=22050 -t 0.001 -f wav");
    let undamaged = one_of_each(&wav);
    // The folder is in memory, since thousands of files are written to it.
    let folder = tempfile::tempdir_in("/dev/shm").unwrap();
    let file = folder.path().join("a.mhk");
    let mut options = Options::default();
    options.backup = false;
    options.state_folder = folder.path().join("state");

    let mut random = Rng::with_seed(1997);
    let mut still_converted = 0;
    for _ in 0..ROUNDS {
        let mut resources = undamaged.clone();
        let chosen = random.usize(..resources.len());
        corrupt(&mut resources[chosen].2, &mut random);
        std::fs::write(&file, archive(&resources)).unwrap();
        let game = Game::open(&file, options.clone()).unwrap();

        let (tag, id, _) = resources[chosen];
        for path in paths_of(&game, tag, id) {
            let is_converted = !path.ends_with(".bin");
            if game.read(&path).is_ok() && is_converted {
                still_converted += 1;
            }
            if random.u8(..8) == 0 {
                let content = if path.ends_with(".png") { &png } else { &wav };
                // A `.bin` that is made whole goes by another name.
                if game.save(&path, content.clone()).is_ok() && is_converted {
                    game.read(&path).unwrap();
                }
            }
        }
    }
    assert!(still_converted > 1000, "{still_converted}");
}
