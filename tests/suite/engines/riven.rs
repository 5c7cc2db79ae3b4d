//! Plays the made-up Riven after edits through a mount, and compares its screen and its sound.

use serde_json::json;

use super::scummvm::{Engine, RIVEN};
use crate::support::archives::hex;
use crate::support::painting::{Picture, tone};
use crate::support::riven::{
    BELL, BUSY, NEXT, VIEW, command, hotspot, movie_entry, picture_entry, plain_card, record,
};
use crate::support::{Sandbox, setting};

fn mounted() -> Sandbox {
    let sandbox = Sandbox::with_riven();
    sandbox.relicfs("mount game mnt");
    sandbox
}

fn on_mount(tag: &str, id: u16) -> String {
    format!("mnt/{}", record(tag, id))
}

/// Starts the game, in which no edit may have left a warning that it would stop.
#[track_caller]
fn play(sandbox: &Sandbox) -> Engine {
    sandbox.relicfs("status mnt").assert_does_not_say("stop the game");
    Engine::start(&RIVEN, &sandbox.path("game"))
}

#[test]
fn one_build_of_open_files_gives_a_game_that_plays() {
    let sandbox = Sandbox::with_riven();
    let mut engine = Engine::start(&RIVEN, &sandbox.path("game"));
    engine.assert_shows(&Picture::pattern(VIEW, 1));
    let bell = tone(440.0);
    let heard = engine.sound_after_click(BELL, bell.0.len());
    assert!(bell.signal_to_noise(&heard) > 20.0, "{}", bell.signal_to_noise(&heard));
    engine.click(NEXT);
    engine.assert_shows(&Picture::pattern(VIEW, 2));
}

#[test]
fn each_save_to_a_disc_whose_overlay_is_the_built_game_can_be_played_at_once() {
    let sandbox = Sandbox::with_riven();
    sandbox.sh("genisoimage -quiet -J -o riven.iso game");
    sandbox.relicfs("build riven.iso play");
    sandbox.relicfs("mount riven.iso mnt --overlay play");
    for seed in [3, 4] {
        let picture = Picture::pattern(VIEW, seed);
        sandbox.write("mnt/a_Data.MHK/tBMP/1.png", picture.png());
        Engine::start(&RIVEN, &sandbox.path("play")).assert_shows(&picture);
    }
}

#[test]
fn a_picture_is_shown_exactly_in_every_form() {
    let sandbox = Sandbox::with_riven();
    let palette = "0304 18 ff".to_owned() + &"00".repeat(768);
    let forms = [
        format!("0004 0001 0004 040a {palette} 00000130 02 00000000 00"),
        format!("0004 0001 0004 000a {palette} 00000000"),
        format!("0004 0001 000c 0004 {}", "00".repeat(12)),
    ];
    for (id, form) in (11..).zip(&forms) {
        sandbox
            .try_import_bytes("game", &format!("a_Data.MHK/tBMP/{id}.bin"), hex(form))
            .assert_code(0);
    }
    sandbox.relicfs("mount game mnt");

    // Each form covers a third of the card.
    let mut expected = Picture::pattern(VIEW, 1);
    let mut commands = Vec::new();
    for (id, left) in [(11, 0), (12, 203), (13, 406)] {
        let picture = Picture::pattern((202, 392), id);
        sandbox.write(&format!("mnt/a_Data.MHK/tBMP/{id}.png"), picture.png());
        expected = expected.with(&picture, left, 0);
        commands.push(command("show_image", &[id as u32, left as u32, 0, 608, 392, 0, 0, 0, 0]));
    }
    sandbox.edit_json(&on_mount("CARD", 1), |card| {
        card["handlers"] = json!([{"event": "card_shown", "commands": commands}]);
    });
    play(&sandbox).assert_shows(&expected);
}

#[test]
fn a_sound_is_played_in_every_form() {
    let sandbox = Sandbox::with_riven();
    // The fields are the bits, the channels and the encoding, where 1 is ADPCM.
    let forms = [(11, "08 01 0000"), (12, "10 01 0000"), (13, "10 02 0000"), (14, "10 02 0001")];
    for (id, form) in forms {
        let header = "4d48574b 00000024 57415645 44617461 00000018 5622 00000001";
        let sound = hex(&format!("{header} {form} {}", "00".repeat(14)));
        sandbox
            .try_import_bytes("game", &format!("a_Sounds.MHK/tWAV/{id}.bin"), sound)
            .assert_code(0);
    }
    sandbox.relicfs("mount game mnt");
    let point_of = |id: u16| (100 * usize::from(id - 10), 100);
    let sound_of = |id: u16| tone(f64::from(id) * 30.0);
    let mut hotspots = Vec::new();
    for (id, _) in forms {
        sandbox.write(&format!("mnt/a_Sounds.MHK/tWAV/{id}.wav"), sound_of(id).wav());
        hotspots.push(hotspot(id, point_of(id), &[command("sound", &[id.into(), 256, 0])]));
    }
    sandbox.write(&on_mount("HSPT", 1), json!({"hotspots": hotspots}).to_string());

    let mut engine = play(&sandbox);
    engine.assert_shows(&Picture::pattern(VIEW, 1));
    for id in [11, 12, 13] {
        let saved = sound_of(id);
        assert!(engine.sound_after_click(point_of(id), saved.0.len()).0 == saved.0, "sound {id}");
    }
    let saved = sound_of(14);
    let heard = engine.sound_after_click(point_of(14), saved.0.len());
    assert!(saved.signal_to_noise(&heard) > 20.0, "{}", saved.signal_to_noise(&heard));
}

#[test]
fn a_moved_hotspot_leads_to_an_added_card_whose_script_runs() {
    let sandbox = mounted();
    let background = Picture::pattern(VIEW, 7);
    sandbox.write("mnt/a_Data.MHK/tBMP/7.png", background.png());
    let draw_if_set = json!({"command": "switch", "variable": 0, "cases": [
        {"value": 5, "commands": [command("use_picture", &[2])]},
    ]});
    let lamp = hotspot(1, BUSY, &[command("set", &[0, 5]), draw_if_set]);
    for (path, value) in plain_card(7, 7, vec![lamp]) {
        sandbox.write(&format!("mnt/{path}"), value.to_string());
    }
    sandbox.edit_json(&on_mount("PLST", 7), |list| {
        list["pictures"].as_array_mut().unwrap().push(picture_entry(2, 3, 250, 40));
    });
    let new_place = (450, 60);
    sandbox.edit_json(&on_mount("HSPT", 1), |list| {
        list["hotspots"][0] = hotspot(1, new_place, &[command("go_card", &[7])]);
    });

    let mut engine = play(&sandbox);
    engine.assert_shows(&Picture::pattern(VIEW, 1));
    engine.click(NEXT);
    engine.click(new_place);
    engine.assert_shows(&background);
    assert!(!engine.log().contains("Changing to card 2"));
    engine.click(BUSY);
    engine.assert_shows(&background.with(&Picture::pattern((100, 80), 3), 250, 40));
}

#[test]
fn resources_that_are_padded_to_their_old_places_play() {
    let sandbox = Sandbox::with_riven();
    sandbox.try_import_bytes("game", "a_Data.MHK/tWAV/5.wav", tone(300.0).wav()).assert_code(0);
    sandbox.remove("game/a_Data.MHK.orig");
    let size = sandbox.size_of("game/a_Data.MHK");
    sandbox.relicfs("mount game mnt");

    let mut plain = Picture::pattern(VIEW, 1);
    plain.pixels[..608 * 200].fill([200, 40, 40]);
    sandbox.write("mnt/a_Data.MHK/tBMP/1.png", plain.png());
    let mut short = tone(500.0);
    short.0.truncate(2000);
    sandbox.write("mnt/a_Data.MHK/tWAV/5.wav", short.wav());
    let bell = hotspot(1, BELL, &[command("sound", &[5, 256, 0])]);
    sandbox.write(&on_mount("HSPT", 1), json!({"hotspots": [bell]}).to_string());
    assert_eq!(sandbox.size_of("game/a_Data.MHK"), size);

    let mut engine = play(&sandbox);
    engine.assert_shows(&plain);
    let mut heard = engine.sound_after_click(BELL, 4000);
    assert!(heard.0.split_off(2000).iter().all(|&sample| sample == 0), "the padding is heard");
    assert!(short.signal_to_noise(&heard) > 15.0, "{}", short.signal_to_noise(&heard));
}

/// `RELICFS_PLAYS` sets how often the game is started.
#[test]
fn an_mp4_replaces_a_movie_and_plays_to_its_last_frame() {
    let sandbox = mounted();
    let movie = "mnt/a_Data.MHK/tMOV/1.mov";
    let old = "-f lavfi -i color=s=160x120:r=15:d=0.1 -f lavfi -i sine=r=22050:d=0.1";
    sandbox.sh(&format!("ffmpeg -v error {old} -c:v cinepak -c:a adpcm_ima_qt old.mov"));
    sandbox.write(&on_mount("MLST", 3), json!({"movies": [movie_entry(1, 0, 0)]}).to_string());
    sandbox.copy("old.mov", movie);
    sandbox.write(&on_mount("MLST", 1), json!({"movies": [movie_entry(1, 200, 100)]}).to_string());
    let script = [command("use_movie", &[1, 0]), command("movie_play_wait", &[1])];
    sandbox
        .write(&on_mount("HSPT", 1), json!({"hotspots": [hotspot(1, BUSY, &script)]}).to_string());

    // The video holds still for a while, and only its very last frame shows the pattern.
    let last = Picture::pattern((160, 120), 4);
    sandbox.write("last.png", last.png());
    let inputs = "-f lavfi -i testsrc2=s=160x120:r=15:d=0.6 -r 15 -i last.png -f lavfi -i sine=d=1";
    let graph = "[0]tpad=stop=5:stop_mode=clone[start];[1]setsar=1[end];[start][end]concat";
    sandbox
        .sh(&format!("ffmpeg -v error {inputs} -lavfi '{graph}' -r 15 -pix_fmt yuv420p clip.mp4"));
    sandbox
        .relicfs(&format!("encode-movie clip.mp4 {movie} --like {movie}"))
        .assert_does_not_say("stop");

    for _ in 0..setting("RELICFS_PLAYS", 1) {
        let mut engine = play(&sandbox);
        engine.assert_shows(&Picture::pattern(VIEW, 1));
        engine.sound_after_click(BUSY, 11_025);
        engine.assert_shows_roughly(&last, 200, 100, 12.0);
    }
}

#[test]
fn a_cards_preview_is_the_engines_screen() {
    let sandbox = Sandbox::with_riven();
    // The picture that a script draws lies in another archive of the stack.
    sandbox.relicfs("rm game a_Data.MHK/tBMP/3.png");
    let small = Picture::pattern((100, 80), 3).png();
    sandbox.try_import_bytes("game", "a_Sounds.MHK/tBMP/3.png", small).assert_code(0);
    sandbox.relicfs("mount game mnt --previews");
    let preview = |id: u16| {
        let rgba = sandbox.pixels_of(&format!("mnt/a_Data.MHK/previews/CARD/{id}.png"));
        Picture::of_rgba(VIEW, &rgba)
    };
    // Ripples would move the screen.
    sandbox.edit_json(&on_mount("CARD", 3), |card| {
        card["handlers"][0]["commands"].as_array_mut().unwrap().pop();
    });

    let mut engine = Engine::start(&RIVEN, &sandbox.path("game"));
    engine.assert_shows(&preview(1));
    engine.click(BUSY);
    engine.assert_shows(&preview(3));
    assert!(preview(3).pixels != preview(2).pixels);
}
