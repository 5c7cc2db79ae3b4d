//! The records of Riven and Myst, against bytes and JSON that were written out separately.

use serde_json::{Value, json};

use crate::archives::hex;
use crate::sandbox::Sandbox;

const CARD: &str = "0003 0001  0002  0006 0002  0008 0002 0009 0001 ffff 0001 0027 0001 0002  002a 0000   000b 0000";

pub fn samples() -> Vec<(&'static [u8; 4], &'static str, Value)> {
    let switch = json!({"command": "switch", "variable": 9, "cases": [{"value": 65535, "commands": [{"command": "use_picture", "args": [2]}]}]});
    let handlers = json!([{"event": "card_load", "commands": [switch, {"command": 42, "args": []}]}, {"event": 11, "commands": []}]);
    vec![
        (b"CARD", CARD, json!({"name": 3, "zip": 1, "handlers": handlers})),
        (
            b"PLST",
            "0001 0001 0007 0000 0002 0260 0188",
            json!({"pictures": [{"index": 1, "picture": 7, "left": 0, "top": 2, "right": 608, "bottom": 392}]}),
        ),
        (
            b"BLST",
            "0001 0001 0000 0004",
            json!({"switches": [{"index": 1, "enabled": 0, "hotspot": 4}]}),
        ),
        (
            b"FLST",
            "0001 0001 0005 0000",
            json!({"effects": [{"index": 1, "effect": 5, "unknown": 0}]}),
        ),
        (
            b"MLST",
            "0001 0001 0002 0003 0004 0005 0000 0006 ffff 0001 0100 0001",
            json!({"movies": [{"index": 1, "movie": 2, "channel": 3, "left": 4, "top": 5, "range_start": 0, "start": 6, "range_end": 65535, "loop": 1, "volume": 256, "rate": 1}]}),
        ),
        (
            b"SLST",
            "0001 0001 0002 000a 000b 0003 0001 0100 0000 0000 0010 0020 fffb 0005 00ff 0100",
            json!({"ambiences": [{"index": 1, "fade": 3, "loop": 1, "volume": 256, "unknown": 0, "suspend": 0, "sounds": [{"sound": 10, "volume": 16, "balance": -5, "unknown": 255}, {"sound": 11, "volume": 32, "balance": 5, "unknown": 256}]}]}),
        ),
        (
            b"HSPT",
            "0001 0002 ffff fffe 0001 0261 0003 0000 0bb8 0001 ffff 0000 0000",
            json!({"hotspots": [{"id": 2, "name": -1, "left": -2, "top": 1, "right": 609, "bottom": 3, "unknown": 0, "cursor": 3000, "index": 1, "pan_offset": -1, "zip": 0, "handlers": []}]}),
        ),
        (
            b"NAME",
            "0003 0000 0002 0004  0001 0002 0000  bd00 6100 4200",
            json!({"names": ["Ω", "a", "B"]}),
        ),
        (b"RMAP", "00000001 fffffffe", json!({"codes": [1, 4_294_967_294u32]})),
        (
            b"SFXE",
            "534c 0001 00000024 0001 0002 0003 0004 000f 018e 0002 0001 0004 0003 0000 0001 00000004  00000028  0001 0003 0005 0006 0007 0008 0001 0004",
            json!({"area": {"left": 1, "top": 2, "right": 3, "bottom": 4, "frames_per_second": 15, "unknown_1": 398, "top_again": 2, "left_again": 1, "bottom_again": 4, "right_again": 3, "unknown_2": 0}, "settings": [4], "frames": [{"rows": [[], [[5, 6, 7, 8]], []]}]}),
        ),
        (
            b"VARS",
            "00000001 00000000 80000000",
            json!({"variables": [{"references": 1, "is_set": 0, "value": 2_147_483_648u32}]}),
        ),
        (b"VERS", "00010100", json!({"version": 65792})),
        (b"ZIPS", "0001 0003 646f67 0009", json!({"places": [{"name": "dog", "card": 9}]})),
        (b"MJMP", "0201", json!({"sound": 258})),
        (b"CLRC", "0500 0001", json!({"x": 5, "y": 256})),
    ]
}

#[test]
fn each_record_is_its_json_and_back_and_padding_is_kept_and_cut_ones_stay_bin() {
    let sandbox = Sandbox::new();
    let samples = samples();
    let resources = samples.iter().flat_map(|(tag, bytes, _)| {
        let cut = hex(bytes)[..hex(bytes).len() - 1].to_vec();
        [(*tag, 1, hex(bytes)), (*tag, 2, cut), (*tag, 4, hex(&format!("{bytes} 00")))]
    });
    let damaged: Vec<String> =
        samples.iter().map(|(tag, ..)| format!("{}/2.bin", tag.escape_ascii())).collect();
    let damaged: Vec<&str> = damaged.iter().map(String::as_str).collect();
    sandbox.mount_damaged_archive(&resources.collect::<Vec<_>>(), &damaged);
    sandbox.sh("for type in mnt/*; do cp $type/{1,3}.json; test -e $type/2.bin; cmp $type/{1,4}.json; done");
    for (tag, bytes, expected) in samples {
        let tag = str::from_utf8(tag).unwrap();
        assert_eq!(sandbox.json(&format!("cat mnt/{tag}/1.json")), expected);
        assert_eq!(sandbox.extracted(tag, 3), hex(bytes), "{tag}");
    }
}

#[test]
fn a_changed_name_sorts_the_index_as_the_old_one_was_sorted() {
    let sandbox = Sandbox::new();
    let names = |order: &str| hex(&format!("0003 0000 0002 0004 {order} 6100 5f00 6200"));
    sandbox.mount_archive(&[
        (b"NAME", 1, names("0000 0002 0001")),
        (b"NAME", 2, names("0001 0000 0002")),
    ]);
    sandbox.sh("sed -i 's/\"a\"/\"z\"/' mnt/NAME/*.json");
    assert_eq!(sandbox.extracted("NAME", 1)[8..14], hex("0002 0000 0001"));
    assert_eq!(sandbox.extracted("NAME", 2)[8..14], hex("0001 0002 0000"));
}

#[test]
fn script_mistakes_are_named_and_endless_nesting_is_refused() {
    let sandbox = Sandbox::new();
    let nested = |depth| {
        hex(&format!("0000 0000 0001 0000 {} 0000", "0001 0008 0002 0000 0001 0000".repeat(depth)))
    };
    let resources =
        [(b"CARD", 1, hex(CARD)), (b"CARD", 2, nested(28)), (b"CARD", 3, nested(50_000))];
    sandbox.mount_damaged_archive(&resources, &["CARD/3.bin"]);
    sandbox.sh("cp mnt/CARD/{2,4}.json; test -e mnt/CARD/3.bin");
    let script = "fails sed -i s/use_picture/use_pitcure/ mnt/CARD/1.json; relicfs status mnt";
    sandbox.expect(
        script,
        0,
        &["line 15, field handlers[0].commands[0].cases[0].commands[0].command", "go_card"],
    );
    sandbox.sh("mkdir -p old/CARD; relicfs mount --raw a.mhk raw; cp raw/CARD/2.bin old/CARD/1.bin; relicfs import old a.mhk; cmp mnt/CARD/{1,2}.json");
}
