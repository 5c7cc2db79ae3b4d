//! Checks which palette entries `--add-colors` takes, and that a revert gives them back.

use relicfs::WarningKind::{ApproximatedColors, ColormapNotSaved, Palette, SolidSprite};
use relicfs::{Edit, Outcome};

use crate::support::scenes::{
    BACKGROUND, CLEAR, FIRST_SPRITE, FREE_ENTRIES, Rgba, SCENE_PALETTE, SECOND_SPRITE, picture_of,
    rgba_png, scene_palette, with_edited_entry,
};
use crate::support::tools::IndexedPicture;
use crate::support::{OutcomeChecks, TestGame, setting};

const SHEET: &str = "a.mhk/tBMP/1100.sheet.png";

fn adding_colors(game: TestGame) -> TestGame {
    game.with_options(|options| {
        options.add_colors = true;
        options.sheets = true;
    })
}

/// Returns the eight pixels of a sprite: some shades of green, with clear pixels after them.
fn greens(count: u8) -> Vec<Rgba> {
    let mut pixels = Vec::from_iter((0..count).map(|shade| [0, 255 - 20 * shade, 0, 255]));
    pixels.resize(8, CLEAR);
    pixels
}

fn paint(game: &TestGame, path: &str, pixels: &[Rgba]) -> Outcome {
    game.save(path, rgba_png(pixels, pixels.len()))
}

/// Returns the palette entries whose colours are not the original's.
fn changed_entries(game: &TestGame) -> Vec<usize> {
    let colors = |game: &TestGame| game.read_json(SCENE_PALETTE)["palette"]["colors"].clone();
    let now = colors(game);
    let before = colors(&TestGame::scene(&[]));
    (10..62).filter(|entry| now[entry - 10] != before[entry - 10]).collect()
}

#[test]
fn a_sprite_takes_its_own_entries_first_and_then_the_free_ones() {
    let game = adding_colors(TestGame::scene(&[]));
    paint(&game, FIRST_SPRITE, &greens(6)).assert_no_warnings();
    assert_eq!(game.pixels(FIRST_SPRITE), greens(6));
    assert_eq!(changed_entries(&game), [50, 51, 52, 53, 56, 57]);
    assert!(paint(&game, FIRST_SPRITE, &greens(6)).changed.is_empty());
}

#[test]
fn entries_that_are_no_longer_needed_get_their_colours_back() {
    let game = adding_colors(TestGame::scene(&[]));
    let archive = game.stored("a.mhk");
    let original = game.read(FIRST_SPRITE);
    paint(&game, FIRST_SPRITE, &greens(6));
    paint(&game, FIRST_SPRITE, &greens(1)).assert_no_warnings();
    assert_eq!(changed_entries(&game).len(), 1);
    game.save(FIRST_SPRITE, original).assert_no_warnings();
    assert_eq!(game.stored("a.mhk"), archive);
}

#[test]
fn too_many_colours_get_the_best_entries_and_a_warning() {
    let shades = Vec::from_iter((0..60).map(|shade| [0, 255 - 3 * shade, 0, 255]));
    let game = adding_colors(TestGame::scene(&[]));
    let outcome = paint(&game, "a.mhk/tBMP/1001.png", &shades)
        .assert_warns(ApproximatedColors, "it may change only 6 of the palette's entries");
    // Six evenly spread shades are off by 15 at most.
    assert!(outcome.warnings[0].amount <= 20, "{outcome:?}");
    assert_eq!(changed_entries(&game), Vec::from_iter(FREE_ENTRIES));
    assert!(paint(&game, "a.mhk/tBMP/1001.png", &shades).changed.is_empty());
}

#[test]
fn without_the_flag_the_warning_counts_the_entries_that_could_be_had() {
    let game = TestGame::scene(&[]);
    let advice = "with --add-colors it could have 10 of the palette's entries";
    paint(&game, FIRST_SPRITE, &greens(6)).assert_warns(ApproximatedColors, advice);
    assert!(changed_entries(&game).is_empty());
}

#[test]
fn pictures_of_other_scenes_count_only_if_they_can_be_shown_in_this_one() {
    let free = picture_of(&[56, 57, 58, 59]);
    for (more, open) in [
        (vec![(b"SHPL", 2000, scene_palette(2000, 1)), (b"tBMP", 2000, free.clone())], 10),
        // The palette of a picture whose id is under every palette's is not known.
        (vec![(b"SHPL", 2000, scene_palette(2000, 1)), (b"tBMP", 500, free.clone())], 6),
    ] {
        paint(&TestGame::scene(&more), FIRST_SPRITE, &greens(6))
            .assert_warns(ApproximatedColors, &format!("could have {open} of"));
    }
    let game = TestGame::scene(&[(b"SHPL", 2000, scene_palette(2000, 1)), (b"tBMP", 2000, free)]);
    game.edit_json(SCENE_PALETTE, |palette| palette["first_image"] = 2000.into());
    paint(&game, FIRST_SPRITE, &greens(6)).assert_warns(ApproximatedColors, "could have 6 of");
}

#[test]
fn an_edited_colormap_changes_the_entries_that_only_this_picture_uses() {
    let game = adding_colors(TestGame::scene(&[]));
    let edit = |entry| with_edited_entry(&game.read(SECOND_SPRITE), entry, [0, 255, entry as u8]);
    game.save(SECOND_SPRITE, edit(54)).assert_no_warnings();
    game.save(SECOND_SPRITE, edit(61)).assert_no_warnings();
    assert_eq!(changed_entries(&game), [54, 61]);
    assert_eq!(game.edited_paths(), [SCENE_PALETTE]);

    // The background uses entry 46 too, so the new colour goes elsewhere.
    game.save(SECOND_SPRITE, edit(46)).assert_no_warnings();
    assert_eq!(game.pixels(SECOND_SPRITE)[3], [0, 255, 46, 255]);
    assert_eq!(changed_entries(&game), [54, 56, 61]);
    game.save(SECOND_SPRITE, edit(47)).assert_warns(ColormapNotSaved, "were not saved");
}

#[test]
fn without_the_flag_an_edited_colormap_is_warned_of_and_strict_refuses_it() {
    let game = TestGame::scene(&[]);
    let edited = with_edited_entry(&game.read(FIRST_SPRITE), 50, [0, 255, 0]);
    game.save(FIRST_SPRITE, edited.clone()).assert_warns(ColormapNotSaved, "--add-colors");
    let game = game.with_options(|options| options.strict = true);
    game.assert_refuses(FIRST_SPRITE, edited, "which --strict refuses; with --add-colors");
}

#[test]
fn a_palette_in_the_same_commit_still_recolours_the_pictures_that_come_with_it() {
    let game = adding_colors(TestGame::scene(&[]));
    let mut palette = game.read_json(SCENE_PALETTE);
    palette["palette"]["colors"][40] = "#00ff00".into();
    let sprite = Edit::put(FIRST_SPRITE, game.read(FIRST_SPRITE));
    game.apply([Edit::put(SCENE_PALETTE, palette.to_string().into()), sprite]);
    assert_eq!(game.pixels(FIRST_SPRITE)[1], [0, 255, 0, 255]);
}

#[test]
fn a_revert_gives_back_the_colours_of_just_that_picture() {
    let game = adding_colors(TestGame::scene(&[]));
    let archive = game.stored("a.mhk");
    let original = game.pixels(FIRST_SPRITE);
    let blue = [[0, 0, 255, 255]; 4];
    paint(&game, FIRST_SPRITE, &greens(6));
    paint(&game, BACKGROUND, &blue);

    game.apply([Edit::restore(FIRST_SPRITE)]).assert_no_warnings();
    assert_eq!(game.pixels(FIRST_SPRITE), original);
    assert_eq!(game.pixels(BACKGROUND), blue);
    game.apply([Edit::restore(BACKGROUND)]).assert_no_warnings();
    assert_eq!(game.stored("a.mhk"), archive);
}

#[test]
fn a_revert_says_why_a_colour_cannot_go_back() {
    let game = adding_colors(TestGame::scene(&[]));
    paint(&game, FIRST_SPRITE, &greens(4));
    paint(&game, SECOND_SPRITE, &greens(1));
    game.apply([Edit::restore(FIRST_SPRITE)])
        .assert_warns(Palette, "1 colour could not go back")
        .assert_warns(Palette, "tBMP/1100/0002.png");
    assert_eq!(game.pixels(SECOND_SPRITE), greens(1));
}

#[test]
fn saving_the_sheet_as_it_was_opened_undoes_a_change_of_colours_alone() {
    let game = adding_colors(TestGame::scene(&[]));
    let opened = game.read(SHEET);
    game.save(SHEET, with_edited_entry(&opened, 51, [0, 255, 0])).assert_no_warnings();
    assert_eq!(game.edited_paths(), [SCENE_PALETTE]);
    game.save(SHEET, opened);
    assert_eq!(game.edited_paths(), [] as [&str; 0]);
}

#[test]
fn no_other_picture_ever_changes() {
    let pictures = [BACKGROUND, FIRST_SPRITE, SECOND_SPRITE, "a.mhk/tBMP/500.png"];
    for seed in 0..setting("RELICFS_CASES", 12) {
        let mut random = fastrand::Rng::with_seed(seed);
        let game = adding_colors(TestGame::scene(&[(b"tBMP", 500, picture_of(&[49, 55, 56, 11]))]));
        for step in 0..12 {
            let path = random.choice(pictures).unwrap();
            let before = pictures.map(|path| game.pixels(path));
            let mut painted = game.pixels(path);
            // A new colour is either random, or one that some picture has.
            for _ in 0..random.usize(1..30) {
                let known = *random.choice(before.concat().as_slice()).unwrap();
                let new = [random.u8(..), random.u8(..), random.u8(..), 255];
                painted.push(if random.bool() && known != CLEAR { known } else { new });
            }
            random.shuffle(&mut painted);
            painted.truncate(random.usize(2..20));

            let edit = match random.u8(0..4) {
                0 => Edit::restore(path),
                1 => {
                    let color = [random.u8(..), random.u8(..), 0];
                    Edit::put(path, with_edited_entry(&game.read(path), random.usize(1..62), color))
                }
                _ => Edit::put(path, rgba_png(&painted, painted.len())),
            };
            game.apply([edit]);
            for (other, pixels) in pictures.into_iter().zip(before) {
                assert!(other == path || game.pixels(other) == pixels, "{other}: {seed}, {step}");
            }
            assert!(changed_entries(&game).iter().all(|&entry| entry >= 46), "{seed}, {step}");
        }
    }
}

#[test]
fn the_swatch_marks_the_free_entries() {
    let game = TestGame::scene(&[]).with_options(|options| options.previews = true);
    let swatch = IndexedPicture::read(&game.read("a.mhk/previews/SHPL/1000.png"));
    let is_marked = |&entry: &usize| {
        let corner = entry / 16 * 32 * 512 + entry % 16 * 32;
        usize::from(swatch.indices[corner + 24 * 512 + 24]) != entry
    };
    assert_eq!(Vec::from_iter((0..256).filter(is_marked)), Vec::from_iter(FREE_ENTRIES));
}

#[test]
fn a_sprite_that_loses_all_its_transparency_is_warned_of_and_strict_refuses_it() {
    let game = TestGame::scene(&[]).with_options(|options| options.strict = true);
    let flattened = rgba_png(&[game.pixels(FIRST_SPRITE)[1]; 8], 8);
    game.assert_refuses(FIRST_SPRITE, flattened.clone(), "lost all its transparency");
    let game = game.with_options(|options| options.strict = false);
    game.save(FIRST_SPRITE, flattened).assert_warns(SolidSprite, "solid box");
}
