//! Checks that index 0 is clear in the pictures of Living Books, and only there.

use crate::support::stored::pictures::{distinct_colors, picture_with_palette};
use crate::support::tools::{IndexedPicture, filter};
use crate::support::{OutcomeChecks, TestGame};

const PATH: &str = "a.mhk/tBMP/1.png";

/// Returns an archive with a picture whose indices are 0, 5, 0 and 6.
fn game_with(other_type: &[u8; 4]) -> TestGame {
    let picture = picture_with_palette(4, &[0, 5, 0, 6], &distinct_colors());
    TestGame::of_resources(&[(b"tBMP", 1, picture), (other_type, 1, vec![0; 4])])
}

fn indices(game: &TestGame) -> Vec<u8> {
    IndexedPicture::read(&game.read(PATH)).indices
}

#[test]
fn clear_pixels_become_0_and_opaque_ones_never_do() {
    let game = game_with(b"BITL");
    let [red, green, blue] = distinct_colors()[0];
    let pixels = [[red, green, blue, 255], [9, 9, 9, 0], [0, 0, 0, 0], [red, green, blue, 255]];
    let png = filter("convert -size 4x1 -depth 8 rgba:- png32:-", pixels.as_flattened());
    game.save(PATH, png).assert_no_warnings();
    assert_eq!(
        indices(&game).iter().map(|&index| index == 0).collect::<Vec<_>>(),
        [false, true, true, false]
    );
    assert_eq!(filter("convert - -depth 8 rgba:-", &game.read(PATH))[..4], pixels[0]);
}

#[test]
fn a_png_as_it_is_shown_now_or_was_shown_before_is_no_edit() {
    let game = game_with(b"BITL");
    game.save(PATH, filter("convert - png32:-", &game.read(PATH)));
    // Any other game's picture is shown opaque, as these were by earlier releases.
    let opaque = game_with(b"JUNK").read(PATH);
    assert_eq!(filter("convert - -depth 8 rgba:-", &opaque)[3], 255);
    game.save(PATH, opaque);
    assert!(game.edited_paths().is_empty());
}
