//! Has a record of each type of Riven and Myst, as bytes and as JSON that were written separately.

use serde_json::{Value, json};

use crate::support::archives::hex;

pub struct Sample {
    pub tag: &'static [u8; 4],
    pub stored: Vec<u8>,
    pub json: Value,
}

fn sample(tag: &'static [u8; 4], stored: &str, json: Value) -> Sample {
    Sample { tag, stored: hex(stored), json }
}

/// Returns a card whose first handler has a switch, and a command that has no name.
pub fn card() -> Sample {
    let stored = "0003 0001  0002
        0006 0002  0008 0002 0009 0001 ffff 0001 0027 0001 0002  002a 0000
        000b 0000";
    let switch = json!({
        "command": "switch",
        "variable": 9,
        "cases": [{"value": 65535, "commands": [{"command": "use_picture", "args": [2]}]}],
    });
    let handlers = json!([
        {"event": "card_load", "commands": [switch, {"command": 42, "args": []}]},
        {"event": 11, "commands": []},
    ]);
    sample(b"CARD", stored, json!({"name": 3, "zip": 1, "handlers": handlers}))
}

pub fn samples() -> Vec<Sample> {
    vec![
        card(),
        sample(
            b"PLST",
            "0001 0001 0007 0000 0002 0260 0188",
            json!({"pictures": [
                {"index": 1, "picture": 7, "left": 0, "top": 2, "right": 608, "bottom": 392},
            ]}),
        ),
        sample(
            b"BLST",
            "0001 0001 0000 0004",
            json!({"switches": [{"index": 1, "enabled": 0, "hotspot": 4}]}),
        ),
        sample(
            b"FLST",
            "0001 0001 0005 0000",
            json!({"effects": [{"index": 1, "effect": 5, "unknown": 0}]}),
        ),
        sample(
            b"MLST",
            "0001 0001 0002 0003 0004 0005 0000 0006 ffff 0001 0100 0001",
            json!({"movies": [{
                "index": 1, "movie": 2, "channel": 3, "left": 4, "top": 5, "range_start": 0,
                "start": 6, "range_end": 65535, "loop": 1, "volume": 256, "rate": 1,
            }]}),
        ),
        sample(
            b"SLST",
            "0001 0001 0002 000a 000b 0003 0001 0100 0000 0000 0010 0020 fffb 0005 00ff 0100",
            json!({"ambiences": [{
                "index": 1, "fade": 3, "loop": 1, "volume": 256, "unknown": 0, "suspend": 0,
                "sounds": [
                    {"sound": 10, "volume": 16, "balance": -5, "unknown": 255},
                    {"sound": 11, "volume": 32, "balance": 5, "unknown": 256},
                ],
            }]}),
        ),
        sample(
            b"HSPT",
            "0001 0002 ffff fffe 0001 0261 0003 0000 0bb8 0001 ffff 0000 0000",
            json!({"hotspots": [{
                "id": 2, "name": -1, "left": -2, "top": 1, "right": 609, "bottom": 3, "unknown": 0,
                "cursor": 3000, "index": 1, "pan_offset": -1, "zip": 0, "handlers": [],
            }]}),
        ),
        sample(
            b"NAME",
            "0003 0000 0002 0004  0001 0002 0000  bd00 6100 4200",
            json!({"names": ["Ω", "a", "B"]}),
        ),
        sample(b"RMAP", "00000001 fffffffe", json!({"codes": [1, 4_294_967_294u32]})),
        sample(
            b"SFXE",
            "534c 0001 00000024 0001 0002 0003 0004 000f 018e 0002 0001 0004 0003 0000
                0001 00000004  00000028  0001 0003 0005 0006 0007 0008 0001 0004",
            json!({
                "area": {
                    "left": 1, "top": 2, "right": 3, "bottom": 4, "frames_per_second": 15,
                    "unknown_1": 398, "top_again": 2, "left_again": 1, "bottom_again": 4,
                    "right_again": 3, "unknown_2": 0,
                },
                "settings": [4],
                "frames": [{"rows": [[], [[5, 6, 7, 8]], []]}],
            }),
        ),
        sample(
            b"VARS",
            "00000001 00000000 80000000",
            json!({"variables": [{"references": 1, "is_set": 0, "value": 2_147_483_648u32}]}),
        ),
        sample(b"VERS", "00010100", json!({"version": 65792})),
        sample(b"ZIPS", "0001 0003 646f67 0009", json!({"places": [{"name": "dog", "card": 9}]})),
        sample(b"MJMP", "0201", json!({"sound": 258})),
        sample(b"CLRC", "0500 0001", json!({"x": 5, "y": 256})),
    ]
}
