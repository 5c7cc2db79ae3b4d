//! Tests Myst's records against bytes and JSON that were written out separately.

use serde_json::{Value, json};

use crate::support::{Sandbox, TestGame};

/// Returns little-endian words. A negative one is stored as an `i16`.
fn words(values: &[i32]) -> Vec<u8> {
    values.iter().flat_map(|&value| (value as u16).to_le_bytes()).collect()
}

fn views() -> Vec<(Vec<u8>, Value)> {
    let plain = json!({
        "flags": 1, "picture": 7, "sound": {"action": "play", "sound": 5, "volume": 65535},
        "preload": [], "rlst": 2, "hint": 0, "init": 3, "exit": 4,
    });
    let cases = json!([
        {"action": "continue"},
        {"action": "change_volume", "volume": 9},
        {"action": "stop"},
        {"action": "play", "sound": 6, "volume": 8},
    ]);
    let conditional = json!({
        "flags": 0,
        "pictures": [{"variable": 3, "pictures": [7, 8]}],
        "sound": {"action": "switch", "variable": 4, "cases": cases},
        "preload": [
            {"kind": "uncached_sound", "id": 6},
            {"kind": "switch", "variable": 5, "of": "picture", "ids": [7, -1]},
        ],
        "rlst": 2, "hint": 1, "init": 0, "exit": 0,
    });
    let conditional_parts: [&[i32]; 4] = [
        &[0, 1, 3, 2, 7, 8],
        &[-4, 4, 4, -1, -2, 9, -3, 6, 8],
        &[2, 5, 6, 3, 5, 2, 1, 7, -1],
        &[2, 1, 0, 0],
    ];
    vec![
        (words(&[1, 0, 7, 5, -1, 0, 2, 0, 3, 4]), plain),
        (words(&conditional_parts.concat()), conditional),
    ]
}

/// Returns each kind of area: its number, what it stores after its destination, and that as JSON.
fn kinds_of_area() -> Vec<(i32, Vec<u8>, Value)> {
    let script = json!([
        {"command": "go_card", "variable": 0, "args": [2, 4]},
        {"command": 101, "variable": 9, "args": []},
    ]);
    let movie = json!({
        "path": "\\qtw\\a", "left": 1, "top": -2, "play_on_entry": 1, "direction": -1, "wait": 0,
        "loop": 1, "speed": 50,
    });
    let stored_movie =
        [&words(&[0])[..], b"\\qtw\\a\0\0", &words(&[1, -2, 1, -1, 0, 1, 50])].concat();
    let switch =
        json!({"variable": 3, "areas": [{"kind": "up"}, {"kind": "script", "script": []}]});
    let pictures = json!({"variable": 4, "pictures": [{"picture": 7}, {"picture": 8, "source": [1, 2, 3, 4]}]});
    let drag = json!({
        "axes": 1, "min_x": 2, "max_x": 3, "min_y": 4, "max_y": 5, "steps_across": 6, "steps_down": 7,
        "on_press": 100, "on_drag": 101, "on_release": "nothing", "list_1": [8], "list_2": [], "list_3": [9],
    });
    let frames =
        json!({"count": 1, "first_picture": 2, "width": 3, "height": 4, "left": 5, "top": 6});
    let stored_switch = words(&[3, 2, 4, 5, 0]);
    let stored_pictures = [stored_switch.clone(), words(&[4, 2, 7, -1, 8, 1, 2, 3, 4])].concat();
    let stored_drag =
        [stored_pictures.clone(), words(&[1, 2, 3, 4, 5, 6, 7, 100, 101, -1, 1, 8, 0, 1, 9])]
            .concat();
    vec![
        (1, Vec::new(), json!({"kind": "left"})),
        (9, Vec::new(), json!({"kind": 9})),
        (5, words(&[2, 34, 0, 2, 2, 4, 101, 9, 0]), json!({"kind": "script", "script": script})),
        (6, stored_movie, json!({"kind": "movie", "script": [], "movie": movie})),
        (7, stored_switch, json!({"kind": "switch", "switch": switch})),
        (
            8,
            stored_pictures,
            json!({"kind": "picture_switch", "switch": switch, "picture_switch": pictures}),
        ),
        (
            10,
            [stored_drag.clone(), words(&[5])].concat(),
            json!({"kind": "slider", "switch": switch, "picture_switch": pictures, "drag": drag, "sound": 5}),
        ),
        (
            12,
            [stored_drag.clone(), words(&[1, 2, 3, 4, 5, 6])].concat(),
            json!({"kind": "lever", "switch": switch, "picture_switch": pictures, "drag": drag, "frames": frames}),
        ),
        (
            11,
            stored_drag,
            json!({"kind": "drag", "switch": switch, "picture_switch": pictures, "drag": drag}),
        ),
        (
            13,
            words(&[1, 102]),
            json!({"kind": "hover", "hover": {"on_enter": "set", "on_leave": 102}}),
        ),
    ]
}

fn samples() -> Vec<(&'static [u8; 4], Vec<u8>, Value)> {
    let mut samples = vec![
        (
            b"INIT",
            words(&[1, 2, 200, 3, 1, 4]),
            json!({"commands": [{"area": 2, "command": 200, "variable": 3, "args": [4]}]}),
        ),
        (
            b"EXIT",
            words(&[1, 0, 38, 0, 0, 1]),
            json!({"commands": [{"area": 0, "command": "cursor_show", "variable": 0, "args": [], "unknown": 1}]}),
        ),
        (
            b"HINT",
            words(&[2, 0, 100, 1, -1, 5, 2, 0, 101]),
            json!({"hints": [{"area": 0, "cursor": 100}, {"area": 1, "variable": 5, "cursors": [0, 101]}]}),
        ),
        (
            b"HELP",
            [&words(&[2, 7, 2])[..], b"Look up.\0"].concat(),
            json!({"words": [7, 2], "text": "Look up."}),
        ),
    ];
    samples.extend(views().into_iter().map(|(stored, value)| (b"VIEW", stored, value)));
    for (kind, parts, mut area) in kinds_of_area() {
        for (field, value) in [
            ("flags", 3),
            ("left", 1),
            ("top", -1),
            ("right", 5),
            ("bottom", 6),
            ("destination", 2),
        ] {
            area[field] = value.into();
        }
        let stored = [words(&[1, kind, 3, 1, -1, 5, 6, 2]), parts].concat();
        samples.push((b"RLST", stored, json!({"areas": [area]})));
    }
    samples
}

#[test]
fn each_record_is_its_json_and_back_and_a_cut_one_stays_a_bin() {
    for (tag, stored, value) in samples() {
        let cut = stored[..stored.len() - 1].to_vec();
        let game = TestGame::of_resources(&[(tag, 1, stored.clone()), (tag, 2, cut.clone())]);
        let folder = format!("a.mhk/{}", tag.escape_ascii());
        assert_eq!(game.read_json(&format!("{folder}/1.json")), value);
        assert_eq!(game.game().list(&folder).unwrap(), ["1.json", "2.bin"]);
        game.save(&format!("{folder}/3.json"), value.to_string());
        assert_eq!(game.read_raw(&format!("{folder}/3.bin")), stored, "{value}");
    }
}

#[test]
fn a_field_that_does_not_suit_its_kind_is_named_with_its_line() {
    let game = TestGame::of_resources(&[]);
    let place = r#""flags": 2, "left": 0, "top": 0, "right": 1, "bottom": 1, "destination": 0"#;
    let nested = format!(r#"{{"variable": 1, "areas": [{{"kind": "up", {place}}}]}}"#);
    for (area, message) in [
        (
            format!(r#""kind": "script", {place}"#),
            "line 2, field areas[0]: this kind of area needs the field `script`",
        ),
        (format!(r#""kind": "up", "sound": 1, {place}"#), "takes no field `sound`"),
        (r#""kind": "up""#.to_owned(), "areas[0] needs the field `flags`"),
        (
            format!(r#""kind": "switch", "switch": {nested}, {place}"#),
            "a nested area takes no field",
        ),
        (format!(r#""kind": "upward", {place}"#), "one of: forward left"),
    ] {
        game.assert_refuses("a.mhk/RLST/1.json", format!("{{\"areas\": [\n{{{area}}}]}}"), message);
    }
}

#[test]
fn areas_nest_32_deep() {
    let nested = |depth: usize| {
        words(&[&[1, 7, 2, 0, 0, 1, 1, 0][..], &[0, 1, 7].repeat(depth), &[0, 0]].concat())
    };
    let game = TestGame::of_resources(&[
        (b"RLST", 1, nested(32)),
        (b"RLST", 2, nested(33)),
        (b"RLST", 3, nested(100_000)),
    ]);
    assert_eq!(game.game().list("a.mhk/RLST").unwrap(), ["1.json", "2.bin", "3.bin"]);
    game.save("a.mhk/RLST/4.json", game.read("a.mhk/RLST/1.json"));
    assert_eq!(game.read_raw("a.mhk/RLST/4.bin"), nested(32));
}

#[test]
fn the_released_bin_paths_are_unlisted_and_still_work() {
    let help = |text: &str| [&words(&[0])[..], text.as_bytes(), b"\0"].concat();
    let sandbox = Sandbox::empty();
    sandbox.mount_archive(&[(b"HELP", 1, help("old"))]);
    assert_eq!(sandbox.names_in("mnt/HELP"), ["1.json"]);
    assert_eq!(sandbox.read("mnt/HELP/1.bin"), help("old"));

    sandbox.write("mnt/HELP/1.bin", help("saved as bytes"));
    assert_eq!(sandbox.read_json("mnt/HELP/1.json")["text"], "saved as bytes");
    sandbox.edit_json("mnt/HELP/1.json", |tip| tip["text"] = "JSON".into());
    assert_eq!(sandbox.read("mnt/HELP/1.bin"), help("JSON"));
    assert_eq!(sandbox.names_in("mnt/HELP"), ["1.json"]);
    sandbox.relicfs("unmount mnt");

    sandbox.relicfs("extract a.mhk one HELP/1.bin");
    assert_eq!(sandbox.read("one/HELP/1.bin"), help("JSON"));
    sandbox.write("one/HELP/1.bin", help("imported"));
    sandbox.relicfs("import one a.mhk");
    assert_eq!(sandbox.extracted("HELP", 1), help("imported"));
    sandbox.relicfs("revert a.mhk HELP/1.bin");
    sandbox.assert_same("a.mhk", "a.mhk.orig");
}
