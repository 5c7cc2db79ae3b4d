//! Makes up a small Myst, as the PNG, WAV and JSON files that `build` takes.
//!
//! Card 1 shows picture 1 and loops sound 1, and card 2 shows picture 2. Card 3 uses every kind of
//! record. From each of them, a click at [`EXIT`] leads to card 9.

use serde_json::{Value, json};

use super::painting::{Picture, tone};
use super::sandbox::Sandbox;

/// A card's picture has one more row than the window, which lacks the top one.
pub const CARD: (usize, usize) = (544, 333);
/// The game lets scripts use this variable freely.
pub const VARIABLE: u16 = 105;

/// On card 1, a click here leads to card 2.
pub const NEXT: (usize, usize) = (480, 160);
/// On card 1, a click here leads to card 3. There it runs a script.
pub const BUSY: (usize, usize) = (60, 160);
pub const EXIT: (usize, usize) = (270, 280);

#[derive(Clone, Copy, PartialEq)]
pub enum Edition {
    Original,
    Masterpiece,
}

impl Edition {
    /// Returns the path of a picture of a card.
    pub fn picture(self, id: u16) -> String {
        let tag = if self == Self::Original { "WDIB" } else { "PICT" };
        format!("INTRO.DAT/{tag}/{id}.png")
    }
}

pub fn record(tag: &str, id: u16) -> String {
    format!("INTRO.DAT/{tag}/{id}.json")
}

pub fn command(name: &str, args: &[u16]) -> Value {
    json!({"command": name, "variable": VARIABLE, "args": args})
}

/// Returns an area of 80 by 80 pixels around a point, which leads to a card.
pub fn area((x, y): (usize, usize), destination: u16) -> Value {
    json!({
        "kind": "forward", "flags": 2, "left": x - 40, "top": y - 40, "right": x + 40,
        "bottom": y + 40, "destination": destination,
    })
}

pub fn script_area(point: (usize, usize), script: &[Value]) -> Value {
    let mut area = area(point, 0);
    area["kind"] = "script".into();
    area["script"] = script.into();
    area
}

/// Returns an area that draws the lower left 80 by 80 pixels of a picture when its card is entered.
pub fn overlay_area(point: (usize, usize), picture: u16) -> Value {
    let mut area = area(point, 0);
    area["kind"] = "picture_switch".into();
    area["flags"] = 1.into();
    area["switch"] = json!({"variable": 65535, "areas": []});
    let pictures = json!([{"picture": picture, "source": [0, 0, 80, 80]}]);
    area["picture_switch"] = json!({"variable": 65535, "pictures": pictures});
    area
}

pub fn play(sound: u16) -> Value {
    json!({"action": "play", "sound": sound, "volume": 65535})
}

/// Returns the two records of a plain card, by their paths.
pub fn plain_card(
    id: u16,
    picture: u16,
    sound: Value,
    mut areas: Vec<Value>,
) -> Vec<(String, Value)> {
    areas.insert(0, area(EXIT, 9));
    let view = json!({
        "flags": 0, "picture": picture, "sound": sound, "preload": [],
        "rlst": id, "hint": 0, "init": 0, "exit": 0,
    });
    vec![(record("RLST", id), json!({"areas": areas})), (record("VIEW", id), view)]
}

/// Returns the records of card 3.
pub fn busy_card() -> Vec<(String, Value)> {
    let script = [
        command("set", &[1]),
        command("sound", &[2]),
        command("background", &[1, 30_000]),
        command("show_image", &[3, 0, 0, 80, 80, 400, 200]),
        command("areas_off", &[1, 2]),
        command("cursor", &[100]),
        command("go_card", &[2, 4]),
    ];
    let mut switch = area(BUSY, 0);
    switch["kind"] = "switch".into();
    switch["switch"] = json!({"variable": 65535, "areas": [{"kind": "script", "script": script}]});
    let areas = [area(EXIT, 9), switch, overlay_area((440, 60), 3)];
    let view = json!({
        "flags": 0,
        "pictures": [{"variable": VARIABLE, "pictures": [1, 1]}],
        "sound": {"action": "switch", "variable": VARIABLE, "cases": [play(2), {"action": "stop"}]},
        "preload": [{"kind": "picture", "id": 3}, {"kind": "sound", "id": 2}],
        "rlst": 3, "hint": 3, "init": 3, "exit": 3,
    });
    let on_entry = json!({"area": 2, "command": "set", "variable": VARIABLE, "args": [0]});
    let on_exit = json!({"area": 1, "command": "sound", "variable": 0, "args": [1], "unknown": 1});
    vec![
        (record("VIEW", 3), view),
        (record("RLST", 3), json!({"areas": areas})),
        (record("HINT", 3), json!({"hints": [{"area": 1, "cursor": 100}]})),
        (record("INIT", 3), json!({"commands": [on_entry]})),
        (record("EXIT", 3), json!({"commands": [on_exit]})),
    ]
}

/// Returns the part of a card's picture that the window shows.
pub fn in_window(card: &Picture) -> Picture {
    card.part(0, 1, (CARD.0, CARD.1 - 1))
}

impl Sandbox {
    /// Returns a sandbox with the made-up Myst's open files in `tree`, built into `game`.
    pub fn with_myst(edition: Edition) -> Self {
        let sandbox = Self::empty();
        sandbox.make_folder("tree/MYST.DAT");
        if edition == Edition::Masterpiece {
            sandbox.make_folder("tree/HELP.DAT");
        }
        let first = Picture::pattern(CARD, 1);
        let white = Picture { width: 4, height: 4, pixels: vec![[255; 3]; 16] };
        let mut files = vec![
            (edition.picture(1), first.png()),
            (edition.picture(2), Picture::pattern(CARD, 2).png()),
            (edition.picture(3), first.part(7, 5, (80, 80)).png()),
            // A white pointer is invisible.
            ("INTRO.DAT/WDIB/100.png".into(), white.png()),
            ("INTRO.DAT/MSND/1_wind.wav".into(), tone(440.0).wav()),
            ("INTRO.DAT/MSND/2_bell.wav".into(), tone(880.0).wav()),
        ];
        let mut records = vec![(record("CLRC", 100), json!({"x": 0, "y": 0}))];
        records.extend(plain_card(1, 1, play(1), vec![area(NEXT, 2), area(BUSY, 3)]));
        records.extend(plain_card(2, 2, json!({"action": "stop"}), Vec::new()));
        records.extend(busy_card());
        records.extend(plain_card(9, 1, json!({"action": "continue"}), Vec::new()));
        files.extend(records.into_iter().map(|(path, value)| (path, value.to_string().into())));
        for (path, bytes) in files {
            sandbox.write_directly(&format!("tree/{path}"), bytes);
        }
        sandbox.relicfs("build tree game").assert_does_not_say("warning");
        sandbox
    }
}
