//! Checks that a saved picture is stored as it looks, with the indices that the game relies on.

use std::ops::Range;

use relicfs::WarningKind;

use crate::support::archives::hex;
use crate::support::stored::pictures::{
    bank_of, distinct_colors, mark_of_zoombinis, myst_picture, picture, picture_with_palette,
    riven_picture, scene_palette,
};
use crate::support::tools::{IndexedPicture, filter, output_of, pillow};
use crate::support::{OutcomeChecks, SPRITE, TestGame, data};

/// The palette entries that Windows leaves to a game.
const FREE_ENTRIES: Range<u8> = 10..246;

const PICTURE: &str = "a.mhk/tBMP/1.png";
const MYST_PICTURE: &str = "a.mhk/WDIB/1.png";

/// Returns a scene of Zoombinis that has a palette, and these bytes as `tBMP/1`.
fn scene_with(stored: Vec<u8>) -> TestGame {
    let palette = (b"SHPL", 1, scene_palette(&distinct_colors()));
    TestGame::of_resources(&[mark_of_zoombinis(), palette, (b"tBMP", 1, stored)])
}

#[track_caller]
fn shown(game: &TestGame, path: &str) -> IndexedPicture {
    IndexedPicture::read(&game.read(path))
}

#[test]
fn a_sprite_is_clear_wherever_its_png_is() {
    let sprite = "a.mhk/tBMP/1/0001.png";
    let game = scene_with(bank_of(picture(4, &[0, 50, 51, 52])));
    game.save(sprite, filter(&pillow("make-transparent 51"), &game.read(sprite)));
    assert_eq!(shown(&game, sprite).indices, [0, 50, 0, 52]);
}

#[test]
fn transparency_that_a_picture_cannot_store_is_a_warning_that_strict_refuses() {
    let game = scene_with(picture(4, &[50; 4])).with_options(|options| options.strict = true);
    let fade = "convert - -alpha set -channel A -evaluate set 40% PNG32:-";
    let faded = filter(fade, &game.read(PICTURE));
    game.assert_refuses(PICTURE, &*faded, "tBMP/1.png");
    game.assert_refuses(PICTURE, &*faded, "transparency of 4 pixels");

    let game = game.with_options(|options| options.strict = false);
    let outcome = game.save(PICTURE, faded);
    assert_eq!(outcome.warnings[0].path, PICTURE);
    outcome.assert_warns(WarningKind::LostTransparency, "transparency of 4 pixels");
}

#[test]
fn entries_that_zoombinis_leaves_black_are_never_chosen() {
    // Windows has both of these colours among its fixed entries.
    for color in ["red", "navy"] {
        let game = scene_with(picture(4, &[50; 4]));
        game.save(PICTURE, output_of(&format!("convert -size 4x1 xc:{color} PNG24:-")))
            .assert_warns(WarningKind::ApproximatedColors, "which differ by up to");
        assert!(shown(&game, PICTURE).indices.iter().all(|index| FREE_ENTRIES.contains(index)));
    }
}

#[test]
fn an_index_that_zoombinis_leaves_black_is_a_warning() {
    let game = scene_with(picture(4, &[50; 4]));
    game.save(PICTURE, filter(&pillow("set-first-pixel 249"), &game.read(PICTURE)))
        .assert_warns(WarningKind::UndefinedEntries, "leaves undefined, such as 249");
}

#[test]
fn strict_refuses_colours_that_are_otherwise_approximated() {
    let game = TestGame::of_data_file("game/SCENE.MHK");
    let painted = filter("convert - -fill '#123457' -draw 'point 1,1' PNG32:-", &game.read(SPRITE));
    let game = game.with_options(|options| options.strict = true);
    game.assert_refuses(SPRITE, &*painted, "--strict refuses");
    game.save(SPRITE, data("edits/sprite-rgba.png"));

    let game = game.with_options(|options| options.strict = false);
    game.save(SPRITE, painted)
        .assert_warns(WarningKind::ApproximatedColors, "1 pixel in colours outside");
}

fn greys() -> Vec<[u8; 3]> {
    (0..=255).map(|level| [level; 3]).collect()
}

/// Returns a game in which [`PICTURE`] and [`MYST_PICTURE`] have palettes of greys.
fn grey_game() -> TestGame {
    TestGame::of_resources(&[
        (b"tBMP", 1, picture_with_palette(64, &[77; 64 * 64], &greys())),
        (b"WDIB", 1, myst_picture(64, &[77; 64 * 64], &greys())),
    ])
}

/// Returns a PNG in which each of the 64x64 pixels has another colour.
fn color_art() -> Vec<u8> {
    let gradients = "-channel R -fx i/w -channel G -fx j/h -channel B -fx 0.2";
    output_of(&format!("convert -size 64x64 xc: {gradients} -depth 8 PNG24:-"))
}

#[test]
fn colour_art_gets_a_new_palette_and_saving_it_again_is_no_edit() {
    let art = color_art();
    let wanted = filter("convert - rgb:-", &art);
    let game = grey_game();
    for path in [PICTURE, MYST_PICTURE] {
        game.save(path, &*art);
        assert!(game.save(path, &*art).changed.is_empty(), "{path}");

        let IndexedPicture { palette, indices } = shown(&game, path);
        let stored = indices.iter().flat_map(|&index| palette[usize::from(index)]);
        let error: usize = stored.zip(&wanted).map(|(a, &b)| usize::from(a.abs_diff(b))).sum();
        assert!(error < 4 * wanted.len(), "{path} is off by {}", error / wanted.len());
    }
}

#[test]
fn a_new_palette_of_myst_leaves_the_fixed_entries_alone() {
    let game = grey_game();
    game.save(MYST_PICTURE, color_art());
    let IndexedPicture { palette, indices } = shown(&game, MYST_PICTURE);
    assert!(indices.iter().all(|index| FREE_ENTRIES.contains(index)));
    assert_eq!(palette[..10], greys()[..10]);
    assert_eq!(palette[246..], greys()[246..]);
}

#[test]
fn colour_art_gets_no_new_palette_while_that_is_to_be_kept() {
    let art = color_art();
    for path in [PICTURE, MYST_PICTURE] {
        let game = grey_game().with_options(|options| options.keep_palette = true);
        let game = game.with_options(|options| options.strict = true);
        game.assert_refuses(path, &*art, "outside the palette");

        let game = game.with_options(|options| options.strict = false);
        game.save(path, &*art);
        assert_eq!(shown(&game, path).palette, greys());

        let game = game.with_options(|options| options.keep_palette = false);
        game.save(path, &*art);
        assert_ne!(shown(&game, path).palette, greys());
    }
}

#[test]
fn a_picture_under_every_palettes_id_takes_the_one_stored_before_it() {
    let reversed: Vec<_> = distinct_colors().into_iter().rev().collect();
    let game = TestGame::of_resources(&[
        (b"SHPL", 1001, scene_palette(&distinct_colors())),
        (b"SHPL", 2000, scene_palette(&reversed)),
        (b"tBMP", 1000, picture(4, &[77; 4])),
        (b"SHPL", 4000, scene_palette(&distinct_colors())),
    ]);
    assert_eq!(shown(&game, "a.mhk/tBMP/1000.png").palette[77], reversed[77]);
}

#[test]
fn shap_pictures_and_masks_are_shown_without_the_colours_of_zoombinis() {
    let game = TestGame::of_resources(&[
        mark_of_zoombinis(),
        (b"SHAP", 1, picture(4, &[20, 21, 22, 23])),
        (b"SHAP", 2, hex("000a 0001 0002 0000 a040")),
    ]);
    let picture = shown(&game, "a.mhk/SHAP/1.png");
    assert_eq!(picture.indices, [20, 21, 22, 23]);
    assert_eq!(picture.palette[20], [20, 20, 20]);
    assert_eq!(shown(&game, "a.mhk/SHAP/2.png").indices, [1, 0, 1, 0, 0, 0, 0, 0, 0, 1]);
}

#[test]
fn a_new_size_is_a_warning_and_so_is_a_picture_taller_than_rivens_screen() {
    let game = TestGame::of_resources(&[(b"tBMP", 1, riven_picture())]);
    game.save(PICTURE, output_of("convert -size 8x392 xc:red png:-"))
        .assert_warns(WarningKind::SizeChanged, "the size changed from 3x2 to 8x392");
    game.save(PICTURE, output_of("convert -size 8x393 xc:red png:-"))
        .assert_warns(WarningKind::TallerThanScreen, "taller than Riven's screen");
}

#[test]
fn a_mirrored_cursor_keeps_its_hot_spot() {
    let cursor = "SHARED.MHK/CURS/1.png";
    let game = TestGame::of_data_file("game/SHARED.MHK");
    let mirrored = filter("convert - -flop png:-", &game.read(cursor));
    game.save(cursor, &*mirrored);
    let to_rgba = "convert - -background black -alpha background -depth 8 rgba:-";
    assert_eq!(filter(to_rgba, &game.read(cursor)), filter(to_rgba, &mirrored));

    let stored = game.extracted("SHARED.MHK", "CURS", 1);
    let first_row = &stored[..2];
    let hot_spot = &stored[64..];
    assert_eq!(first_row, [0, 1]);
    assert_eq!(hot_spot, [0, 2, 0, 5]);
}
