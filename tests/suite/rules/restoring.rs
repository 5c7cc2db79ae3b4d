//! Checks that content which equals the original's gets the original's bytes back.

use serde_json::json;

use crate::support::archives::{archive, hex};
use crate::support::stored::pictures::own_palette;
use crate::support::stored::sounds::sound;
use crate::support::tools::{filter, output_of};
use crate::support::{OutcomeChecks, TestGame, data};

fn tone() -> Vec<u8> {
    output_of("sox -n -t wav - synth 0.3 sine 440")
}

#[test]
fn each_kind_of_resource_leaves_the_diff_and_the_last_restores_the_archive() {
    let original = TestGame::new();
    let game = TestGame::new();
    game.save("SCENE.MHK/tBMP/1000.png", data("edits/backdrop-rgb.png"));
    game.save("SCENE.MHK/tBMP/1100/0001.png", data("edits/sprite-resized.png"));
    game.save("SCENE.MHK/tBMP/1100/0090.png", data("edits/sprite-rgba.png"));
    game.save("SCENE.MHK/SND/1100.wav", tone());
    game.save("SCENE.MHK/REGS/9000.json", r#"{"words": [1]}"#);
    game.save("MUSIC.MHK/tMID/30000.mid", data("edits/new-program.mid"));
    let edited = game.edited_paths();
    assert_eq!(edited.len(), 6);

    for (done, path) in edited.iter().enumerate() {
        let mut content = original.read(path);
        if path.ends_with(".png") {
            content = filter("convert - PNG32:-", &content);
        }
        let outcome = game.save(path, content).assert_no_warnings();
        assert!(outcome.kept.is_empty(), "{path}");
        assert_eq!(game.edited_paths(), edited[done + 1..]);
    }
    game.assert_is_original("SCENE.MHK");
    game.assert_is_original("MUSIC.MHK");
}

#[test]
fn a_lossy_sound_comes_back_in_an_archive_and_as_a_loose_file() {
    // ADPCM loses something each time that it is encoded.
    let mut random = fastrand::Rng::with_seed(3);
    let codes: Vec<u8> = (0..400).map(|_| random.u8(..)).collect();
    let adpcm = sound("", 800, "10 01 0001", &codes);
    let archived = archive(&[(b"tWAV", 1, adpcm.clone())]);
    for (name, original, path) in
        [("a.mhk", archived, "a.mhk/tWAV/1.wav"), ("bell.mhk", adpcm, "bell.mhk/bell.wav")]
    {
        let game = TestGame::with_files(&[(name, &original)]);
        let old_wav = game.read(path);
        game.save(path, tone());
        assert_eq!(game.edited_paths(), [path]);
        game.save(path, old_wav);
        assert!(game.stored(name) == original, "{name}");
    }
}

#[test]
fn a_picture_in_another_encoders_bytes_comes_back() {
    // Each row has padding that relicfs would not write.
    let colors: Vec<_> = (0..=255).map(|level| [255 - level, 0, level]).collect();
    let picture = [hex("0002 0002 0004 000a"), own_palette(&colors), hex("0102 0909  0304 0909")];
    let game = TestGame::of_resources(&[(b"tBMP", 1, picture.concat())]);
    let original = game.stored("a.mhk");
    let path = "a.mhk/tBMP/1.png";
    let without_palette = filter("convert - PNG24:-", &game.read(path));

    game.save(path, output_of("convert -size 9x9 gradient:green-yellow PNG24:-"));
    assert_eq!(game.edited_paths(), [path]);
    game.save(path, without_palette);
    assert!(game.stored("a.mhk") == original);
}

#[test]
fn each_part_of_a_movie_leaves_the_diff_and_the_last_restores_the_file() {
    const FIRST_FRAME: &str = "ring.smk/frames/00000.png";
    const LATER_FRAME: &str = "ring.smk/frames/00004.png";
    const SOUND: &str = "ring.smk/soundtrack.wav";
    const INFO: &str = "ring.smk/info.json";
    let original = TestGame::of_data_file("movies/ring.smk");
    let game = TestGame::of_data_file("movies/ring.smk");
    for frame in [FIRST_FRAME, LATER_FRAME] {
        game.save(frame, filter("convert - -flip png:-", &game.read(frame)));
    }
    game.save(SOUND, tone());
    game.edit_json(INFO, |info| info["frame_duration_us"] = json!(50_000));

    game.save(FIRST_FRAME, original.read(FIRST_FRAME));
    assert_eq!(game.edited_paths(), [LATER_FRAME, INFO, SOUND]);
    game.save(SOUND, original.read(SOUND));
    assert_eq!(game.edited_paths(), [LATER_FRAME, INFO]);
    // Going back to the original speed must not bring the advice to undo that.
    game.save(INFO, original.read(INFO)).assert_no_warnings();
    assert_eq!(game.edited_paths(), [LATER_FRAME]);
    game.save(LATER_FRAME, filter("convert - PNG24:-", &original.read(LATER_FRAME)));
    assert!(game.stored("ring.smk") == original.stored("ring.smk"));
}

#[test]
fn a_cursor_keeps_its_new_hot_spot_when_its_picture_comes_back() {
    const PICTURE_BYTES: usize = 64;
    let png_path = "SHARED.MHK/CURS/1.png";
    let raw_path = "SHARED.MHK/CURS/1.bin";
    let game = TestGame::of_data_file("game/SHARED.MHK");
    let old_png = game.read(png_path);
    let old_picture = &game.read_raw(raw_path)[..PICTURE_BYTES];
    let new_hot_spot = &[0, 7, 0, 5];

    game.save(raw_path, [&[0; PICTURE_BYTES][..], new_hot_spot].concat());
    game.save(png_path, old_png);
    assert_eq!(game.read_raw(raw_path), [old_picture, new_hot_spot].concat());
}
