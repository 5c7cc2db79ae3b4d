//! Checks that a file gives the same archive, byte for byte, however it is encoded.

use crate::support::tools::{filter, output_of};
use crate::support::{EDITED_SCENE, SPRITE, TestGame, data, sha256};

/// Saves a file into a fresh copy of its archive, and returns the digest of the result.
#[track_caller]
fn digest_after_saving(path: &str, content: impl Into<Vec<u8>>) -> String {
    let (archive, _) = path.split_once('/').unwrap();
    let game = TestGame::of_data_file(&format!("game/{archive}"));
    game.save(path, content);
    sha256(&game.stored(archive))
}

#[test]
fn a_sprite_in_any_form_of_png_gives_the_same_archive() {
    for form in [
        "PNG8:-",
        "PNG32:-",
        "PNG64:-",
        "-interlace PNG PNG32:-",
        "-background '#ff00fe' -alpha remove PNG48:-",
    ] {
        let png = filter(&format!("convert - {form}"), &data("edits/sprite-rgba.png"));
        assert_eq!(digest_after_saving(SPRITE, png), EDITED_SCENE, "{form}");
    }
}

#[test]
fn a_png_of_any_colour_type_and_depth_gives_the_same_archive() {
    let path = "SCENE.MHK/tBMP/100.png";
    let plain = output_of("convert -size 13x7 pattern:gray50 PNG24:-");
    let expected = digest_after_saving(path, &*plain);
    let depths_of_color_types: [(u8, &[u8]); 5] =
        [(0, &[1, 2, 4, 8, 16]), (2, &[8, 16]), (3, &[1, 2, 4, 8]), (4, &[8, 16]), (6, &[8, 16])];
    for (color_type, depths) in depths_of_color_types {
        for &depth in depths {
            let form = format!("-define png:color-type={color_type} -define png:bit-depth={depth}");
            let convert = format!("convert - -define png:exclude-chunk=bKGD {form} png:-");
            let png = filter(&convert, &plain);
            let form_in_header = &png[24..26];
            assert_eq!(form_in_header, [depth, color_type]);
            assert_eq!(digest_after_saving(path, png), expected, "{form}");
        }
    }
}

#[test]
fn json_gives_the_same_archive_however_it_is_spelled() {
    let path = "JOURNEY.MHK/tPAL/5001.json";
    let clean = r##"{"first": 200, "flags": [1, 0], "colors": ["#abcdef", "#00000a"]}"##;
    let expected = digest_after_saving(path, clean);
    assert_ne!(expected, sha256(&data("game/JOURNEY.MHK")));

    let with_byte_order_mark = format!("\u{feff}{clean}");
    let with_crlf = clean.replace(", ", ",\r\n");
    let shuffled = r##"{"colors": ["#ABCDEF", "#00000A"], "flags": [1, 0], "first": 200}"##;
    for text in [&with_byte_order_mark, &with_crlf, shuffled] {
        assert_eq!(digest_after_saving(path, text), expected, "{text}");
    }
}
