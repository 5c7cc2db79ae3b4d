//! Checks `--previews`, with FFmpeg and ImageMagick as the judges.

use serde_json::{Value, json};

use crate::support::archives::hex;
use crate::support::{MOUNTED_SPRITE, Sandbox};

const SCENE: &str = "mnt/SCENE.MHK";

fn mounted() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy_data("movies/1.zrb", "game/1.zrb");
    sandbox.relicfs("mount game mnt --previews");
    sandbox
}

/// A pixel of an animation that is not clear.
#[derive(PartialEq)]
struct Pixel {
    frame: usize,
    x: i64,
    y: i64,
    color: Vec<u8>,
}

/// Returns the visible pixels of RGBA frames. Their places are counted from the first of them.
fn visible_pixels(rgba: &[u8], width: usize, height: usize) -> Vec<Pixel> {
    let mut pixels = Vec::new();
    let mut first_place = None;
    for (index, color) in rgba.chunks(4).enumerate() {
        if color[3] == 0 {
            continue;
        }
        let x = (index % width) as i64;
        let y = (index / width % height) as i64;
        let (left, top) = *first_place.get_or_insert((x, y));
        let frame = index / (width * height);
        pixels.push(Pixel { frame, x: x - left, y: y - top, color: color.to_vec() });
    }
    assert!(!pixels.is_empty());
    pixels
}

/// Has ImageMagick place the cels of each frame of a script on a screen of 640x480.
/// `hot_spots` is the id of the table of x offsets, which that of the y offsets follows.
fn draw_screens(sandbox: &Sandbox, script: u16, bank: u16, hot_spots: Option<u16>) -> Vec<u8> {
    let mut tables = Vec::new();
    if let Some(id) = hot_spots {
        tables.push(sandbox.read_json(&format!("{SCENE}/REGS/{id}.json")));
        tables.push(sandbox.read_json(&format!("{SCENE}/REGS/{}.json", id + 1)));
    }
    let offset = |axis: usize, image: usize| match tables.get(axis) {
        Some(table) => table["words"][image].as_i64().unwrap(),
        None => 0,
    };

    let script = sandbox.read_json(&format!("{SCENE}/SCRB/{script}.json"));
    let mut screens = String::new();
    let mut layers = String::new();
    for frame in script["frames"].as_array().unwrap() {
        let cels = frame["cels"].as_array().unwrap();
        // A frame with no cels repeats the one before it, and image 0 ends a frame.
        if !cels.is_empty() {
            layers.clear();
        }
        for cel in cels.iter().take_while(|cel| cel["image"] != 0) {
            let image = cel["image"].as_u64().unwrap() as usize;
            let x = cel["x"].as_i64().unwrap() - offset(0, image);
            let y = cel["y"].as_i64().unwrap() - offset(1, image);
            layers +=
                &format!("{SCENE}/tBMP/{bank}/{image:04}.png -geometry {x:+}{y:+} -composite ");
        }
        screens += &format!("'(' xc:none {layers} ')' ");
    }
    sandbox.pixels_of(&format!("-size 640x480 {screens}"))
}

/// Checks that FFmpeg plays a script's preview as the part of the screen that its cels cover.
fn assert_plays_like_its_cels(sandbox: &Sandbox, script: u16, bank: u16, hot_spots: Option<u16>) {
    let screens = draw_screens(sandbox, script, bank, hot_spots);
    assert_plays_like(sandbox, &format!("{SCENE}/previews/SCRB/{script}.png"), &screens);
}

fn assert_plays_like(sandbox: &Sandbox, preview: &str, screens: &[u8]) {
    let output = "-fps_mode passthrough -pix_fmt rgba -f rawvideo -";
    let played = sandbox.sh(&format!("ffmpeg -v error -xerror -i {preview} {output}")).bytes();
    let size = sandbox.picture_size(preview);
    let (width, height) = size.split_once('x').unwrap();
    let width: usize = width.parse().unwrap();
    let height: usize = height.parse().unwrap();

    assert!(width < 640 && height < 480, "{preview} is not cropped");
    assert_eq!(played.len() / (width * height), screens.len() / (640 * 480), "{preview}");
    let expected = visible_pixels(screens, 640, 480);
    assert!(visible_pixels(&played, width, height) == expected, "{preview}");
}

#[test]
fn scripts_play_as_their_cels_are_placed() {
    let sandbox = mounted();
    assert_plays_like_its_cels(&sandbox, 1100, 1100, None);
    assert_plays_like_its_cels(&sandbox, 1101, 1100, None);
    assert_plays_like_its_cels(&sandbox, 1200, 1200, None);
}

/// Saves a script that has empty frames, a frame that ends early, and cels off the screen.
fn save_odd_script(sandbox: &Sandbox, id: u16) {
    let cel = |image: i64, x: i64, y: i64| json!({"image": image, "x": x, "y": y});
    let frame = |cels: &[Value]| json!({"cels": cels, "event": 0});
    let frames = [
        frame(&[]),
        frame(&[cel(1, 40, 50), cel(2, 45, 52), cel(0, 0, 0), cel(3, 90, 90)]),
        frame(&[]),
        frame(&[cel(0, 0, 0)]),
        frame(&[cel(3, -5, -4), cel(2, 2000, 9), cel(1, 100, 30)]),
    ];
    sandbox.write(&format!("{SCENE}/SCRB/{id}.json"), json!({"frames": frames}).to_string());
}

/// Adds a bank of three sprites, and hot spots for it as the tables `hot_spots` and the next.
fn add_bank(sandbox: &Sandbox, id: u16, hot_spots: u16) {
    sandbox.copy(&format!("{SCENE}/tBMP/1200"), &format!("{SCENE}/tBMP/{id}"));
    sandbox.write(&format!("{SCENE}/REGS/{hot_spots}.json"), r#"{"words": [0, 7, -3, 2]}"#);
    sandbox.write(&format!("{SCENE}/REGS/{}.json", hot_spots + 1), r#"{"words": [0, 1, 9, -6]}"#);
}

#[test]
fn tables_of_the_wrong_length_are_not_taken_for_hot_spots() {
    let sandbox = mounted();
    sandbox.write(&format!("{SCENE}/REGS/1200.json"), r#"{"words": [1, 1, 0, 7, -3, 2, 5]}"#);
    sandbox.copy(&format!("{SCENE}/REGS/9001.json"), &format!("{SCENE}/REGS/1201.json"));
    save_odd_script(&sandbox, 1201);
    assert_plays_like_its_cels(&sandbox, 1201, 1200, None);
}

#[test]
fn a_script_finds_its_bank_past_a_single_picture_and_its_hot_spots_by_their_length() {
    let sandbox = mounted();
    add_bank(&sandbox, 3000, 100);
    sandbox.copy(&format!("{SCENE}/tBMP/100.png"), &format!("{SCENE}/tBMP/3001.png"));
    save_odd_script(&sandbox, 3002);
    assert_plays_like_its_cels(&sandbox, 3002, 3000, Some(100));
}

#[test]
fn a_scripts_preview_follows_an_edit_of_its_sprite() {
    let sandbox = mounted();
    add_bank(&sandbox, 4000, 4000);
    save_odd_script(&sandbox, 4000);
    assert_plays_like_its_cels(&sandbox, 4000, 4000, Some(4000));
    sandbox.sh(&format!("mogrify -flip -sample 150% {SCENE}/tBMP/4000/0002.png"));
    assert_plays_like_its_cels(&sandbox, 4000, 4000, Some(4000));
}

#[test]
fn previews_are_there_only_when_asked_for() {
    let sandbox = Sandbox::mounted();
    sandbox.copy_data("movies/1.zrb", "game/1.zrb");
    assert!(!sandbox.exists("mnt/SCENE.MHK/previews"));
    assert!(!sandbox.exists("mnt/1.zrb/previews"));
}

#[test]
fn previews_are_lazy_and_exactly_sized() {
    let sandbox = mounted();
    sandbox.sh("ls -lR mnt/*/previews");
    assert_eq!(sandbox.count("frames_decoded"), 0);
    assert_eq!(sandbox.count("resources_decoded"), 0);

    for file in sandbox.sh("find mnt/*/previews -type f").lines() {
        assert_eq!(sandbox.mode_of(&file), 0o444, "{file}");
        assert_eq!(sandbox.size_of(&file), sandbox.read(&file).len() as u64, "{file}");
    }
    let preview = format!("{SCENE}/previews/SCRB/1101.png");
    let in_pieces = sandbox.sh(&format!("dd if={preview} bs=997 iflag=direct")).bytes();
    assert!(in_pieces == sandbox.read(&preview));
}

#[test]
fn a_preview_cannot_be_changed() {
    let sandbox = mounted();
    let preview = format!("{SCENE}/previews/tBMP/1100.png");
    sandbox.copy(&preview, "before.png");
    sandbox.save("staged", MOUNTED_SPRITE);

    sandbox.sh_fails(&format!("cp {MOUNTED_SPRITE} {preview}"));
    sandbox.sh_fails(&format!("mv -f mnt/staged {preview}"));
    sandbox.sh_fails(&format!("mv {preview} {preview}.old"));
    sandbox.sh_fails(&format!("rm -f {preview}"));
    // `mogrify` does not report the failure in every version.
    sandbox.try_sh(&format!("mogrify -negate {preview}"));
    sandbox.assert_same(&preview, "before.png");
}

#[test]
fn an_extract_has_the_same_previews_and_import_passes_over_them() {
    let sandbox = mounted();
    sandbox.relicfs("extract game out --previews SCENE.MHK 1.zrb");
    let play = |file: &str| {
        sandbox
            .sh(&format!("ffmpeg -v error -xerror -i {file} -pix_fmt rgba -f rawvideo -"))
            .bytes()
    };
    for path in [
        "SCENE.MHK/previews/SCRB/1102.png",
        "SCENE.MHK/previews/tBMP/1100.png",
        "SCENE.MHK/previews/SHPL/1000.png",
        "1.zrb/previews/frames.png",
    ] {
        assert!(play(&format!("out/{path}")) == play(&format!("mnt/{path}")), "{path}");
        sandbox.sh(&format!("mogrify -flip out/{path}"));
    }
    sandbox.relicfs("import out game").assert_does_not_say("previews");
    assert!(!sandbox.exists("game/SCENE.MHK.orig"));
}

#[test]
fn a_previews_time_moves_exactly_when_its_bytes_do() {
    let sandbox = mounted();
    let digests = || {
        let find = "find SCENE.MHK/previews 1.zrb/previews -type f -exec md5sum {} +";
        sandbox.sh(&format!("env --chdir=mnt {find}")).lines()
    };
    for (edit, count) in [
        ("mogrify -sample 150% mnt/SCENE.MHK/tBMP/1200/0001.png", 2),
        ("sed -i s/600/601/ mnt/SCENE.MHK/NODE/1000.json", 0),
        ("cp mnt/SCENE.MHK/SCRB/1101.json mnt/SCENE.MHK/SCRB/1100.json", 1),
        (r##"sed -i 's/"#../"#12/g' mnt/SCENE.MHK/SHPL/1000.json"##, 12),
        ("mogrify -flip mnt/1.zrb/frames/00000.png", 2),
        ("sox -n mnt/1.zrb/soundtrack.wav synth 1 sine 440", 1),
    ] {
        let before = digests();
        let mut touched = sandbox.files_touched_by("mnt", || {
            sandbox.sh(edit);
        });
        touched.retain(|path| {
            path.starts_with("SCENE.MHK/previews/") || path.starts_with("1.zrb/previews/")
        });

        let mut changed = Vec::new();
        for line in digests() {
            if !before.contains(&line) {
                changed.push(line.split_once("  ").unwrap().1.to_owned());
            }
        }
        changed.sort();
        assert_eq!(touched, changed, "{edit}");
        assert_eq!(changed.len(), count, "{edit}");
    }
}

#[test]
fn a_banks_contact_sheet_holds_its_sprites() {
    let sandbox = mounted();
    sandbox.make_folder(&format!("{SCENE}/tBMP/7"));
    for name in ["0001.png", "0002.png"] {
        sandbox.sh(&format!("convert {SCENE}/tBMP/1100/{name} -sample 9x7! {SCENE}/tBMP/7/{name}"));
    }
    for (name, place) in [("0001.png", "17,6"), ("0002.png", "55,6")] {
        sandbox
            .sh(&format!("convert {SCENE}/tBMP/7/{name} -background '#989898' -flatten flat.png"));
        let search = format!("-subimage-search {SCENE}/previews/tBMP/7.png flat.png");
        let found = sandbox.sh(&format!("compare -metric AE {search} null:"));
        assert_eq!(found.stderr(), format!("0 @ {place}"));
    }
}

#[test]
fn the_contact_sheet_of_single_pictures_follows_edits() {
    let sandbox = mounted();
    assert!(!sandbox.exists("mnt/MUSIC.MHK/previews/pictures.png"));
    let count_red = || {
        let pixels = sandbox.pixels_of("mnt/JOURNEY.MHK/previews/pictures.png");
        pixels.chunks(4).filter(|&color| color == [0xfc, 0x2c, 0x44, 0xff]).count()
    };
    assert!(count_red() < 1000);
    sandbox.sh("convert -size 640x480 xc:'#fc2c44' mnt/JOURNEY.MHK/tBMP/2000.png");
    assert!(count_red() >= 320 * 240);
}

#[test]
fn a_swatch_and_a_gimp_palette_hold_the_palettes_colours() {
    let sandbox = mounted();
    let sample = format!("convert {SCENE}/previews/SHPL/1000.png -sample 16x16 -depth 8 rgb:-");
    let swatch = sandbox.sh(&sample).bytes();

    let palette = &sandbox.read_json(&format!("{SCENE}/SHPL/1000.json"))["palette"];
    let first = palette["first"].as_u64().unwrap() as usize;
    for (number, color) in palette["colors"].as_array().unwrap().iter().enumerate() {
        assert_eq!(hex(&color.as_str().unwrap()[1..]), swatch[3 * (first + number)..][..3]);
    }

    let gpl = sandbox.read_text(&format!("{SCENE}/previews/SHPL/1000.gpl"));
    assert!(gpl.starts_with("GIMP Palette\nName: SCENE.MHK SHPL 1000\n"), "{gpl}");
    let mut levels: Vec<u8> = Vec::new();
    for line in gpl.lines().skip(4) {
        for level in line.split_whitespace().take(3) {
            levels.push(level.parse().unwrap());
        }
    }
    assert_eq!(levels, swatch);
}

#[test]
fn a_character_is_put_together_from_the_parts_in_another_archive() {
    let sandbox = Sandbox::with_demo();
    sandbox.rename("game/ISLAND.MHK", "game/ZOOMBINI.MHK");
    sandbox.copy_data("game/SCENE.MHK", "game/SCENE.MHK");
    sandbox.relicfs("mount game mnt --previews");
    let cels = [3, 1, 2, 1, 4].map(|image| json!({"image": image, "x": 2 * image, "y": 0}));
    let frames = json!([{"cels": cels, "event": 1}, {"cels": cels, "event": 0}]);
    let script = json!({"facing": 0, "frames": frames});
    sandbox.write(&format!("{SCENE}/SCRS/77.json"), script.to_string());

    // These are the feet, the body, the nose, the eyes and the hair. The event turns them round.
    let facing_right = [387, 1, 345, 183, 29];
    let mut screens = String::new();
    for turn in [0, 1] {
        screens += "'(' xc:none ";
        for (sprite, cel) in facing_right.iter().zip(&cels) {
            let file = format!("mnt/ZOOMBINI.MHK/tBMP/3000/{:04}.png", sprite + turn);
            screens += &format!("{file} -geometry +{}+0 -composite ", cel["x"]);
        }
        screens += "')' ";
    }
    let screens = sandbox.pixels_of(&format!("-size 640x480 {screens}"));
    assert_plays_like(&sandbox, &format!("{SCENE}/previews/SCRS/77.png"), &screens);
    sandbox
        .relicfs("refs game SCENE.MHK/SCRS/77.json")
        .assert_says("uses ZOOMBINI.MHK/tBMP/3000/0388.png");
}
