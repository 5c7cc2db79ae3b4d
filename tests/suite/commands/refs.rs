//! Tests `refs`, the warnings of `rm`, and the finding of hot spots.

use serde_json::{Value, json};

use crate::support::Sandbox;

const SCRIPT: &str = "SCENE.MHK/SCRB/9005.json";

fn import_json(sandbox: &Sandbox, path: &str, value: Value) {
    sandbox.try_import_bytes("game", path, value.to_string()).assert_code(0);
}

fn frame(image: u16, sound: u16) -> Value {
    json!({"cels": [{"image": image, "x": 9, "y": 9}], "event": 0, "sound": sound})
}

fn with_script() -> Sandbox {
    let sandbox = Sandbox::new();
    let frames = [frame(4, 2001), frame(2, 20001), frame(9, 30002), frame(2, 1000)];
    import_json(&sandbox, SCRIPT, json!({"frames": frames}));
    sandbox
}

#[test]
fn a_script_uses_its_sprites_and_sounds_in_any_archive() {
    // Other archives have a sound 1000, but the game looks for that one only beside the script.
    let expected = json!({
        "path": SCRIPT,
        "used_by": [],
        "uses": [
            "MUSIC.MHK/tMID/30002.mid",
            "SCENE.MHK/SND/2001.wav",
            "SCENE.MHK/tBMP/9000/0002.png",
            "SCENE.MHK/tBMP/9000/0004.png",
            "SHARED.MHK/SND/20001.wav",
        ],
        "missing": ["SND/1000", "tBMP/9000/0009"],
    });
    assert_eq!(with_script().relicfs(&format!("refs game {SCRIPT} --json")).json(), expected);
}

#[test]
fn sprites_sounds_and_palettes_list_their_users() {
    let sandbox = with_script();
    let of_sprite = [
        "used by SCENE.MHK/SCRB/9005.json",
        "uses SCENE.MHK/REGS/9000.json",
        "uses SCENE.MHK/REGS/9001.json",
        "uses SCENE.MHK/SHPL/1000.json",
    ];
    assert_eq!(sandbox.relicfs("refs game SCENE.MHK/tBMP/9000/0004.png").lines(), of_sprite);
    sandbox.relicfs("refs game SCENE.MHK/tBMP/9000/0003.png").assert_does_not_say("used by");
    sandbox.relicfs("refs game MUSIC.MHK/tMID/30002.mid").assert_says(&format!("used by {SCRIPT}"));
    let of_palette = [
        "used by JOURNEY.MHK/tBMP/2000.png",
        "used by JOURNEY.MHK/tBMP/2100",
        "used by JOURNEY.MHK/tBMP/900.png",
    ];
    assert_eq!(sandbox.relicfs("refs game JOURNEY.MHK/SHPL/2000.json").lines(), of_palette);
    sandbox.relicfs_fails("refs game SCENE.MHK/SND/9.wav").assert_says("nothing named 9.wav");
}

#[test]
fn rm_warns_only_of_what_is_still_used() {
    let sandbox = with_script();
    for path in ["SCENE.MHK/tBMP/9000/0004.png", "MUSIC.MHK/tMID/30002.mid"] {
        sandbox.relicfs(&format!("rm game {path}")).assert_says(&format!("still used by {SCRIPT}"));
    }
    sandbox.relicfs("rm game SCENE.MHK/tBMP/9000/0003.png").assert_does_not_say("warning");
}

#[test]
fn a_card_uses_the_pictures_and_sounds_of_its_own_area() {
    let sandbox = Sandbox::empty();
    sandbox.copy_data("edits/sprite-indexed.png", "tree/a_Data.MHK/tBMP/5.png");
    sandbox.sh("sox -n -r 11025 -b 8 silence.wav trim 0 0.1");
    sandbox.copy("silence.wav", "tree/a_Sounds.MHK/tWAV/7.wav");
    sandbox.copy("silence.wav", "tree/b_Sounds.MHK/tWAV/7.wav");
    sandbox.relicfs("build tree game");
    let commands =
        json!([{"command": "show_image", "args": [5]}, {"command": "sound", "args": [7, 256, 0]}]);
    let handler = json!({"event": "card_load", "commands": commands});
    let card = json!({"name": 0, "zip": 0, "handlers": [handler]});
    import_json(&sandbox, "a_Data.MHK/CARD/1.json", card);

    let uses = sandbox.relicfs("refs game a_Data.MHK/CARD/1.json").lines();
    assert_eq!(uses, ["uses a_Data.MHK/tBMP/5.png", "uses a_Sounds.MHK/tWAV/7.wav"]);
    assert_eq!(sandbox.relicfs("refs game b_Sounds.MHK/tWAV/7.wav").stdout(), "");
}

#[test]
fn the_mazes_hot_spots_are_found_despite_their_ids_and_spare_words() {
    let sandbox = Sandbox::new();
    sandbox.import("SCENE.MHK/tBMP/10000/0001.png", "edits/sprite-indexed.png");
    import_json(&sandbox, "SCENE.MHK/REGS/17000.json", json!({"words": [0, 30, 0, 0]}));
    import_json(&sandbox, "SCENE.MHK/REGS/17001.json", json!({"words": [0, -4, 0, 0]}));
    let listed = sandbox.relicfs("ls --json game SCENE.MHK/tBMP/10000").json();
    assert_eq!(listed[0]["hot_spot"], json!({"x": 30, "y": -4}));

    // The hot spot puts 30 of the sprite's 46 columns off the left of the screen.
    let frame = json!({"cels": [{"image": 1, "x": 0, "y": 100}], "event": 0});
    import_json(&sandbox, "SCENE.MHK/SCRB/10000.json", json!({"frames": [frame]}));
    sandbox.relicfs("extract game/SCENE.MHK out previews/SCRB/10000.png --previews");
    assert_eq!(sandbox.picture_size("out/previews/SCRB/10000.png"), "16x61");
}
