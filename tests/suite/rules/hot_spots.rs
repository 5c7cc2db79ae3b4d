//! Checks that a sprite's hot spot comes, goes and is reverted with it.

use relicfs::Edit;
use serde_json::json;

use crate::support::scenes::{FIRST_SPRITE, SECOND_SPRITE};
use crate::support::{OutcomeChecks, TestGame};

const THIRD_SPRITE: &str = "a.mhk/tBMP/1100/0003.png";
const X_TABLE: &str = "a.mhk/REGS/1100.json";
const Y_TABLE: &str = "a.mhk/REGS/1101.json";

#[track_caller]
fn assert_tables(game: &TestGame, xs: &[i64], ys: &[i64]) {
    assert_eq!(game.read_json(X_TABLE)["words"], json!(xs));
    assert_eq!(game.read_json(Y_TABLE)["words"], json!(ys));
}

#[test]
fn an_added_sprite_gets_the_hot_spot_of_the_one_before_it() {
    let game = TestGame::scene(&[]);
    game.save(THIRD_SPRITE, game.read(FIRST_SPRITE)).assert_no_warnings();
    assert_tables(&game, &[0, 3, 4, 4], &[0, 5, 6, 6]);
    game.apply([Edit::restore(THIRD_SPRITE)]).assert_no_warnings();
    assert_eq!(game.stored("a.mhk"), game.stored("a.mhk.orig"));
}

#[test]
fn a_table_that_comes_with_the_sprite_is_taken_as_it_is() {
    let game = TestGame::scene(&[]);
    let table = Edit::put(X_TABLE, json!({"words": [0, 3, 4, 9]}).to_string().into());
    game.apply([Edit::put(THIRD_SPRITE, game.read(FIRST_SPRITE)), table]);
    assert_tables(&game, &[0, 3, 4, 9], &[0, 5, 6, 6]);
}

#[test]
fn a_removed_sprite_takes_its_hot_spot_and_brings_it_back() {
    let game = TestGame::scene(&[]);
    let sprite = game.read(SECOND_SPRITE);
    for undo in [Edit::restore(SECOND_SPRITE), Edit::put(SECOND_SPRITE, sprite)] {
        game.apply([Edit::remove(SECOND_SPRITE)]);
        assert_tables(&game, &[0, 3], &[0, 5]);
        game.apply([undo]);
        assert_eq!(game.stored("a.mhk"), game.stored("a.mhk.orig"));
    }
}

#[test]
fn reverting_a_sprite_reverts_its_hot_spot_and_no_other() {
    let game = TestGame::scene(&[]);
    game.save(X_TABLE, json!({"words": [0, 30, 40]}).to_string());
    game.apply([Edit::restore(SECOND_SPRITE)]).assert_no_warnings();
    assert_tables(&game, &[0, 30, 4], &[0, 5, 6]);
}
