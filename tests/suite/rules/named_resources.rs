//! Gives new resources names.

use relicfs::Edit;

use crate::support::{BANK, SPRITE, Sandbox, TestGame, table};

#[test]
fn a_new_resource_or_bank_takes_the_name_of_its_file() {
    let game = TestGame::new();
    game.save("SCENE.MHK/REGS/5_my-table_2.json", table(1));
    game.save("SCENE.MHK/tBMP/1400_hat/0001.png", game.read(SPRITE));
    game.save("SCENE.MHK/tBMP/1400_hat/0002.png", game.read(SPRITE));
    let expected = [
        "SCENE.MHK/REGS/5_my-table_2.json",
        "SCENE.MHK/tBMP/1400_hat/0001.png",
        "SCENE.MHK/tBMP/1400_hat/0002.png",
    ];
    assert_eq!(game.edited_paths(), expected);
    game.apply([Edit::restore("SCENE.MHK/REGS"), Edit::restore("SCENE.MHK/tBMP")]);
    game.assert_is_original("SCENE.MHK");
}

#[test]
fn a_second_name_and_a_name_that_cannot_be_shown_are_refused() {
    let game = TestGame::new();
    game.assert_refuses("SCENE.MHK/REGS/9000_mine.json", table(1), "it should be");
    game.assert_refuses(&format!("{BANK}_mine/0001.png"), game.read(SPRITE), "it should be");
    for name in ["5_.json", "5_a b.json", "5_a.b.json", "05_a.json", "5x_a.json"] {
        game.assert_refuses(&format!("SCENE.MHK/REGS/{name}"), table(1), "it should be");
    }
}

#[test]
fn a_mod_carries_a_name_even_if_nothing_else_has_changed() {
    let sandbox = Sandbox::new();
    sandbox.copy("game", "player");
    sandbox.relicfs("extract game old SCENE.MHK/SND/1100.wav");
    sandbox.relicfs("rm game SCENE.MHK/SND/1100.wav");
    sandbox.import("SCENE.MHK/SND/1100_step.wav", "old/SCENE.MHK/SND/1100.wav");
    sandbox.relicfs("mod create game mod.zip");

    sandbox.relicfs("mod install mod.zip player");
    sandbox.relicfs("ls player SCENE.MHK/SND").assert_says("1100_step.wav");
    sandbox.relicfs("mod remove mod.zip player");
    sandbox.assert_same_as_data("player/SCENE.MHK", "game/SCENE.MHK");
}
