//! Makes up a small Riven, as the PNG, WAV, JSON and QuickTime files that `build` takes.
//!
//! Card 1 shows picture 1, and card 2 picture 2. Card 3 uses every kind of record. From each of
//! them, a click at [`EXIT`] leads to card 9.

use serde_json::{Value, json};

use super::archives::hex;
use super::painting::{Picture, tone};
use super::sandbox::Sandbox;

pub const VIEW: (usize, usize) = (608, 392);

/// On card 1, a click here leads to card 2, and on card 2 back.
pub const NEXT: (usize, usize) = (550, 200);
/// On card 1, a click here plays sound 1.
pub const BELL: (usize, usize) = (300, 200);
/// On card 1, a click here leads to card 3. There it runs a script.
pub const BUSY: (usize, usize) = (50, 200);
pub const EXIT: (usize, usize) = (300, 350);

/// Returns the path of one of stack `a`'s records, such as `record("PLST", 1)`.
pub fn record(tag: &str, id: u16) -> String {
    format!("a_Data.MHK/{tag}/{id}.json")
}

pub fn command(name: &str, args: &[u32]) -> Value {
    json!({"command": name, "args": args})
}

/// Returns a hotspot of 80 by 80 pixels around a point, which runs commands when it is clicked.
pub fn hotspot(id: u16, (x, y): (usize, usize), commands: &[Value]) -> Value {
    json!({
        "id": id, "name": -1, "left": x - 40, "top": y - 40, "right": x + 40, "bottom": y + 40,
        "unknown": 0, "cursor": 3000, "index": 1, "pan_offset": -1, "zip": 0,
        "handlers": [{"event": "button_down", "commands": commands}],
    })
}

pub fn picture_entry(index: u16, picture: u16, left: u16, top: u16) -> Value {
    json!({"index": index, "picture": picture, "left": left, "top": top, "right": 608, "bottom": 392})
}

pub fn movie_entry(movie: u16, left: u16, top: u16) -> Value {
    json!({
        "index": 1, "movie": movie, "channel": 1, "left": left, "top": top, "range_start": 0,
        "start": 0, "range_end": 65535, "loop": 0, "volume": 256, "rate": 1,
    })
}

/// Returns the seven records of a card that shows one picture, by their paths.
pub fn plain_card(id: u16, picture: u16, mut hotspots: Vec<Value>) -> Vec<(String, Value)> {
    hotspots.push(hotspot(40_000, EXIT, &[command("go_card", &[9])]));
    vec![
        (record("PLST", id), json!({"pictures": [picture_entry(1, picture, 0, 0)]})),
        (record("HSPT", id), json!({"hotspots": hotspots})),
        (record("BLST", id), json!({"switches": []})),
        (record("FLST", id), json!({"effects": []})),
        (record("MLST", id), json!({"movies": []})),
        (record("SLST", id), json!({"ambiences": []})),
        (record("CARD", id), json!({"name": -1, "zip": 0, "handlers": []})),
    ]
}

/// Returns the records of card 3, and the water effect that it uses.
pub fn busy_card() -> Vec<(String, Value)> {
    let choose_picture = json!({"command": "switch", "variable": 0, "cases": [
        {"value": 0, "commands": [command("use_picture", &[2])]},
        {"value": 65535, "commands": [command("use_picture", &[1])]},
    ]});
    let on_load = [choose_picture, command("use_hotspot_switch", &[1]), command("use_water", &[1])];
    let on_shown = [command("show_image", &[3, 400, 300, 500, 380, 0, 0, 0, 0])];
    let handlers = json!([
        {"event": "card_load", "commands": on_load},
        {"event": "card_shown", "commands": on_shown},
    ]);
    let script = [
        command("set", &[0, 1]),
        command("add", &[1, 2]),
        command("sound", &[1, 256, 0]),
        command("use_ambience", &[2]),
        command("use_picture", &[3]),
        command("hotspot_off", &[1]),
        command("use_movie", &[1, 0]),
        command("movie_play_wait", &[1]),
        command("movie_hide", &[1]),
        command("transition", &[16]),
        command("go_card", &[2]),
    ];
    let hotspots = [hotspot(1, BUSY, &script), hotspot(40_000, EXIT, &[command("go_card", &[9])])];
    let pictures =
        [picture_entry(1, 1, 0, 0), picture_entry(2, 2, 0, 0), picture_entry(3, 3, 500, 300)];
    let ambience = |index: u16| {
        let sounds = json!([{"sound": 2, "volume": 256, "balance": 0, "unknown": 256}]);
        json!({"index": index, "fade": 0, "loop": 1, "volume": 256, "unknown": 0, "suspend": 0, "sounds": sounds})
    };
    let area = json!({
        "left": 0, "top": 380, "right": 100, "bottom": 382, "frames_per_second": 15, "unknown_1": 0,
        "top_again": 380, "left_again": 0, "bottom_again": 382, "right_again": 100, "unknown_2": 0,
    });
    let frames = json!([{"rows": [[[0, 2, 380, 50]], [[10, 8, 381, 50]]]}]);
    vec![
        (record("CARD", 3), json!({"name": 0, "zip": 1, "handlers": handlers})),
        (record("PLST", 3), json!({"pictures": pictures})),
        (record("HSPT", 3), json!({"hotspots": hotspots})),
        (record("BLST", 3), json!({"switches": [{"index": 1, "enabled": 1, "hotspot": 1}]})),
        (record("FLST", 3), json!({"effects": [{"index": 1, "effect": 1, "unknown": 0}]})),
        (record("MLST", 3), json!({"movies": [movie_entry(1, 520, 330)]})),
        (record("SLST", 3), json!({"ambiences": [ambience(1), ambience(2)]})),
        (record("SFXE", 1), json!({"area": area, "settings": [], "frames": frames})),
    ]
}

fn records() -> Vec<(String, Value)> {
    let mut codes = vec![0x1f04];
    codes.extend(1..20);
    let mut records = vec![(record("RMAP", 1), json!({"codes": codes}))];
    let names: [&[&str]; 5] = [&["shore"], &[], &[], &["adoit", "atemp"], &[]];
    for (id, names) in (1..).zip(names) {
        records.push((record("NAME", id), json!({"names": names})));
    }
    let go_to = |card: u32| [command("go_card", &[card])];
    let hotspots = vec![
        hotspot(1, NEXT, &go_to(2)),
        hotspot(2, BELL, &[command("sound", &[1, 256, 0])]),
        hotspot(3, BUSY, &go_to(3)),
    ];
    records.extend(plain_card(1, 1, hotspots));
    records.extend(plain_card(2, 2, vec![hotspot(1, NEXT, &go_to(1))]));
    records.extend(busy_card());
    records.extend(plain_card(9, 1, Vec::new()));
    records
}

/// Returns the least Windows program that ScummVM takes for `riven.exe`. Its only resource is a
/// wholly clear cursor, which has the number 3000.
fn program_with_a_cursor() -> Vec<u8> {
    let longs = |values: &[u32]| Vec::from_iter(values.iter().flat_map(|it| it.to_le_bytes()));
    // The cursor is a hot spot, a bitmap's header, two colours, its pixels and its mask.
    let mut cursor = longs(&[0, 40, 32, 64, 0x0001_0001, 0, 0, 0, 0, 2, 0]);
    cursor.extend([0; 8 + 128]);
    cursor.extend([0xff; 128]);
    let cursor_len = cursor.len() as u32;
    let group =
        [hex("0000 0200 0100  2000 4000 0100 0100"), longs(&[cursor_len]), hex("0100")].concat();

    // Resources are found through three levels of folders: type, id and language.
    const FOLDER: u32 = 1 << 31;
    let folder =
        |rows: &[u32]| [longs(&[0, 0, 0, (rows.len() as u32 / 2) << 16]), longs(rows)].concat();
    let section = [
        folder(&[1, FOLDER | 32, 12, FOLDER | 56]),
        folder(&[1, FOLDER | 80]),
        folder(&[3000, FOLDER | 104]),
        folder(&[0, 128]),
        folder(&[0, 144]),
        longs(&[160, cursor_len, 0, 0]),
        longs(&[160 + cursor_len, group.len() as u32, 0, 0]),
        cursor,
        group,
    ]
    .concat();

    let mut program = b"MZ".to_vec();
    program.resize(60, 0);
    program.extend(longs(&[64]));
    program.extend(b"PE\0\0\x4c\x01\x01\0");
    program.resize(88, 0);
    program.extend(b".rsrc\0\0\0");
    program.extend(longs(&[section.len() as u32, 0, section.len() as u32, 128, 0, 0, 0, 0]));
    [program, section].concat()
}

impl Sandbox {
    /// Returns a sandbox with the made-up Riven's open files in `tree`, built into `game`.
    pub fn with_riven() -> Self {
        let sandbox = Self::empty();
        for stack in "abgjoprt".chars() {
            sandbox.make_folder(&format!("tree/{stack}_Sounds.MHK"));
        }
        for name in [
            "b_Data", "g_Data", "j_Data1", "j_Data2", "o_Data", "p_Data", "r_Data", "t_Data",
            "Extras",
        ] {
            sandbox.make_folder(&format!("tree/{name}.MHK"));
        }
        let mut files = vec![
            ("riven.exe".to_owned(), program_with_a_cursor()),
            ("a_Data.MHK/tBMP/1.png".into(), Picture::pattern(VIEW, 1).png()),
            ("a_Data.MHK/tBMP/2.png".into(), Picture::pattern(VIEW, 2).png()),
            ("a_Data.MHK/tBMP/3.png".into(), Picture::pattern((100, 80), 3).png()),
            ("a_Sounds.MHK/tWAV/1.wav".into(), tone(440.0).wav()),
            ("a_Sounds.MHK/tWAV/2.wav".into(), tone(220.0).wav()),
        ];
        files.extend(records().into_iter().map(|(path, value)| (path, value.to_string().into())));
        for (path, bytes) in files {
            sandbox.write_directly(&format!("tree/{path}"), bytes);
        }
        sandbox.make_folder("tree/a_Data.MHK/tMOV");
        let inputs = "-f lavfi -i testsrc=s=64x48:r=15:d=0.2 -f lavfi -i sine=r=22050:d=0.2";
        let codecs = "-c:v cinepak -min_strips 3 -max_strips 3 -c:a adpcm_ima_qt";
        sandbox.sh(&format!("ffmpeg -v error {inputs} {codecs} tree/a_Data.MHK/tMOV/1.mov"));
        sandbox.relicfs("build tree game").assert_does_not_say("stop the game");
        sandbox
    }
}
