//! Checks that mirroring a picture twice gives its original indices, whatever program does it.

use fastrand::Rng;
use relicfs::Edit;

use crate::support::archives::hex;
use crate::support::stored::pictures::{
    bank_of, distinct_colors, myst_picture, picture, picture_with_palette, scene_palette,
};
use crate::support::tools::pillow;
use crate::support::{Sandbox, TestGame};

const PICTURES: [&str; 6] = [
    "a.mhk/tBMP/1.png",
    "a.mhk/tBMP/2/0001.png",
    "a.mhk/tBMP/3.png",
    "a.mhk/tBMH/4/0001.png",
    "a.mhk/WDIB/5.png",
    "a.mhk/tBMP/6.png",
];

/// Returns a strict game with noise in each of [`PICTURES`]. With no palette, it is shown in greys.
fn random_game(random: &mut Rng, color_count: usize, has_palette: bool) -> TestGame {
    let width = 4 * random.usize(1..12);
    let mut colors = distinct_colors();
    random.shuffle(&mut colors);
    let used: Vec<u8> = (0..color_count).map(|_| random.u8(10..246)).collect();
    let pixels: Vec<u8> = (0..width * 20).map(|_| *random.choice(&used).unwrap()).collect();
    let with_holes: Vec<u8> =
        pixels.iter().map(|&index| if index == used[0] { 0 } else { index }).collect();
    let bits: Vec<u8> = (0..80).map(|_| random.u8(..)).collect();

    let mut resources = vec![
        (b"tBMP", 1, picture(width, &pixels)),
        (b"tBMP", 2, bank_of(picture(width, &with_holes))),
        (b"tBMP", 3, picture_with_palette(width, &pixels, &colors)),
        (b"tBMH", 4, bank_of(picture_with_palette(width, &with_holes, &colors))),
        (b"WDIB", 5, myst_picture(width, &pixels, &colors)),
        (b"tBMP", 6, [hex("0020 0014 0004 0000"), bits].concat()),
    ];
    if has_palette {
        resources.push((b"SHPL", 1, scene_palette(&colors)));
    }
    TestGame::of_resources(&resources).with_options(|options| options.strict = true)
}

/// Runs commands that mirror `*.png` on all the pictures, and saves the results.
fn mirror_pictures(game: &TestGame, commands: &[&str]) {
    let sandbox = Sandbox::empty();
    for (number, path) in PICTURES.iter().enumerate() {
        sandbox.write(&format!("{number}.png"), game.read(path));
    }
    for command in commands {
        sandbox.sh(command);
    }
    let mut edits = Vec::new();
    for (number, path) in PICTURES.iter().enumerate() {
        edits.push(Edit::put(path, sandbox.read(&format!("{number}.png"))));
    }
    assert_eq!(game.apply(edits).changed.len(), PICTURES.len());
}

fn assert_twice_gives_the_originals(commands: &[&str]) {
    let mut random = Rng::with_seed(14);
    for (color_count, has_palette) in [(2, false), (15, true), (220, true)] {
        let game = random_game(&mut random, color_count, has_palette);
        let originals = PICTURES.map(|path| game.read(path));
        mirror_pictures(&game, commands);
        mirror_pictures(&game, commands);
        for (path, original) in PICTURES.iter().zip(originals) {
            assert!(game.read(path) == original, "{path} with {color_count} colours");
        }
        for path in game.edited_paths() {
            assert!(PICTURES.contains(&&*path), "{path} has changed");
        }
    }
}

#[test]
fn imagemagick_gives_back_the_original_indices() {
    assert_twice_gives_the_originals(&["mogrify -flop *.png"]);
}

#[test]
fn optipng_gives_back_the_original_indices() {
    let mirror_as_rgba = "mogrify -flop -define png:color-type=6 *.png";
    assert_twice_gives_the_originals(&[mirror_as_rgba, "optipng -quiet *.png"]);
}

#[test]
fn pillow_gives_back_the_original_indices() {
    assert_twice_gives_the_originals(&[&pillow("mirror *.png")]);
}

#[test]
fn pillow_gives_back_the_original_indices_through_rgba() {
    assert_twice_gives_the_originals(&[&pillow("mirror-as-rgba *.png")]);
}
