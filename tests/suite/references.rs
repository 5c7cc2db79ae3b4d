//! Finds what uses what, and hot spots.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// Saves JSON files into the game.
fn import(sandbox: &Sandbox, files: &[(&str, Value)]) {
    for (path, value) in files {
        sandbox.sh(&format!("mkdir -p $(dirname new/{path})"));
        sandbox.write(&format!("new/{path}"), value.to_string());
    }
    sandbox.sh("relicfs import new game");
}

fn with_script() -> Sandbox {
    let sandbox = Sandbox::new();
    let frame = |image: u16, sound: u16| json!({"cels": [{"image": image, "x": 9, "y": 9}], "event": 0, "sound": sound});
    let frames = [frame(4, 2001), frame(2, 20001), frame(9, 30002), frame(2, 1000)];
    import(&sandbox, &[("SCENE.MHK/SCRB/9005.json", json!({"frames": frames}))]);
    sandbox
}

#[test]
fn a_script_uses_its_sprites_and_sounds_in_any_archive() {
    // Other archives have a sound 1000, but the game looks for that one only beside the script.
    let expected = json!({
        "path": "SCENE.MHK/SCRB/9005.json",
        "used_by": [],
        "uses": ["MUSIC.MHK/tMID/30002.mid", "SCENE.MHK/SND/2001.wav", "SCENE.MHK/tBMP/9000/0002.png",
            "SCENE.MHK/tBMP/9000/0004.png", "SHARED.MHK/SND/20001.wav"],
        "missing": ["SND/1000", "tBMP/9000/0009"],
    });
    assert_eq!(with_script().json("relicfs refs game SCENE.MHK/SCRB/9005.json --json"), expected);
}

#[test]
fn sprites_sounds_and_palettes_list_their_users() {
    let sandbox = with_script();
    let refs = |path: &str| sandbox.sh(&format!("relicfs refs game {path}"));
    let expected = "used by SCENE.MHK/SCRB/9005.json\nuses SCENE.MHK/REGS/9000.json\n\
        uses SCENE.MHK/REGS/9001.json\nuses SCENE.MHK/SHPL/1000.json";
    assert_eq!(refs("SCENE.MHK/tBMP/9000/0004.png"), expected);
    assert!(!refs("SCENE.MHK/tBMP/9000/0003.png").contains("used by"));
    assert!(refs("MUSIC.MHK/tMID/30002.mid").contains("used by SCENE.MHK/SCRB/9005.json"));
    assert_eq!(
        refs("JOURNEY.MHK/SHPL/2000.json"),
        "used by JOURNEY.MHK/tBMP/2000.png\nused by JOURNEY.MHK/tBMP/2100\n\
        used by JOURNEY.MHK/tBMP/900.png"
    );
    sandbox.expect("relicfs refs game SCENE.MHK/SND/9.wav", 1, &["nothing named 9.wav"]);
}

#[test]
fn rm_warns_only_of_what_is_still_used() {
    let sandbox = with_script();
    for path in ["SCENE.MHK/tBMP/9000/0004.png", "MUSIC.MHK/tMID/30002.mid"] {
        sandbox.expect(
            &format!("relicfs rm game {path}"),
            0,
            &["still used by SCENE.MHK/SCRB/9005.json"],
        );
    }
    assert_eq!(sandbox.sh("relicfs rm game SCENE.MHK/tBMP/9000/0003.png 2>&1"), "");
}

#[test]
fn a_card_uses_the_pictures_and_sounds_of_its_own_area() {
    let sandbox = Sandbox::new();
    sandbox.sh("rm -r game; mkdir -p tree/{a_Data.MHK/tBMP,{a,b}_Sounds.MHK/tWAV}
        cp edits/sprite-indexed.png tree/a_Data.MHK/tBMP/5.png
        for area in a b; do sox -n -r 11025 -b 8 tree/${area}_Sounds.MHK/tWAV/7.wav trim 0 0.1; done
        relicfs build tree game");
    let commands =
        json!([{"command": "show_image", "args": [5]}, {"command": "sound", "args": [7, 256, 0]}]);
    let card =
        json!({"name": 0, "zip": 0, "handlers": [{"event": "card_load", "commands": commands}]});
    import(&sandbox, &[("a_Data.MHK/CARD/1.json", card)]);
    let uses = sandbox.sh("relicfs refs game a_Data.MHK/CARD/1.json");
    assert_eq!(uses, "uses a_Data.MHK/tBMP/5.png\nuses a_Sounds.MHK/tWAV/7.wav");
    assert_eq!(sandbox.sh("relicfs refs game b_Sounds.MHK/tWAV/7.wav"), "");
}

#[test]
fn the_mazes_hot_spots_are_found_despite_their_ids_and_spare_words() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir -p new/SCENE.MHK/tBMP/10000; cp edits/sprite-indexed.png new/SCENE.MHK/tBMP/10000/0001.png");
    let cel = |x: i64| json!({"cels": [{"image": 1, "x": x, "y": 100}], "event": 0});
    import(
        &sandbox,
        &[
            ("SCENE.MHK/REGS/17000.json", json!({"words": [0, 30, 0, 0]})),
            ("SCENE.MHK/REGS/17001.json", json!({"words": [0, -4, 0, 0]})),
            ("SCENE.MHK/SCRB/10000.json", json!({"frames": [cel(0)]})),
        ],
    );
    let listed = sandbox.json("relicfs ls --json game SCENE.MHK/tBMP/10000");
    assert_eq!(listed[0]["hot_spot"], json!({"x": 30, "y": -4}));
    // The hot spot puts 30 of the sprite's 46 columns off the left of the screen.
    sandbox.sh("relicfs extract game out SCENE.MHK/previews/SCRB/10000.png --previews");
    assert_eq!(sandbox.sh("identify -format %w out/SCENE.MHK/previews/SCRB/10000.png"), "16");
}

#[test]
fn the_contact_sheet_of_single_pictures_follows_edits() {
    let sandbox = Sandbox::new();
    let count = "convert mnt/JOURNEY.MHK/previews/pictures.png -fill black +opaque '#fc2c44' -fill white \
        -opaque '#fc2c44' -format '%[fx:int(mean*w*h)]' info:";
    sandbox.sh("relicfs mount game mnt --previews; test ! -e mnt/MUSIC.MHK/previews/pictures.png");
    assert!(sandbox.sh(count).parse::<u32>().unwrap() < 1000);
    sandbox.sh("convert -size 640x480 xc:'#fc2c44' mnt/JOURNEY.MHK/tBMP/2000.png");
    assert!(sandbox.sh(count).parse::<u32>().unwrap() >= 320 * 240 - 1);
}
