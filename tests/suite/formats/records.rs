//! Tests the records of the games against bytes and JSON that were written out separately.

use serde_json::json;

use super::record_samples::{card, samples};
use crate::support::archives::hex;
use crate::support::{Sandbox, TestGame, wait_for_the_kernel_to_forget};

#[test]
fn each_record_of_riven_and_myst_is_its_json_and_back() {
    for sample in samples() {
        let tag = str::from_utf8(sample.tag).unwrap();
        let game = TestGame::of_resources(&[(sample.tag, 1, sample.stored.clone())]);
        let path = format!("a.mhk/{tag}/1.json");
        assert_eq!(game.read_json(&path), sample.json);
        game.save(&format!("a.mhk/{tag}/3.json"), game.read(&path));
        assert_eq!(game.extracted("a.mhk", tag, 3), sample.stored, "{tag}");
    }
}

#[test]
fn a_cut_record_stays_a_bin_and_a_padded_one_shows_the_same_json() {
    let mut resources = Vec::new();
    let mut cut_paths = Vec::new();
    for sample in samples() {
        let whole = sample.stored;
        resources.push((sample.tag, 1, whole.clone()));
        resources.push((sample.tag, 2, whole[..whole.len() - 1].to_vec()));
        resources.push((sample.tag, 4, [whole, vec![0]].concat()));
        cut_paths.push(format!("{}/2.bin", sample.tag.escape_ascii()));
    }
    let cut_paths: Vec<&str> = cut_paths.iter().map(String::as_str).collect();
    let sandbox = Sandbox::empty();
    sandbox.mount_damaged_archive(&resources, &cut_paths);

    for tag in sandbox.names_in("mnt") {
        assert!(sandbox.exists(&format!("mnt/{tag}/2.bin")), "{tag}");
        sandbox.assert_same(&format!("mnt/{tag}/1.json"), &format!("mnt/{tag}/4.json"));
    }
}

#[test]
fn each_record_of_zoombinis_is_stored_as_the_format_says() {
    let frame = json!({"cels": [{"image": 2, "x": -1, "y": 3}], "event": 5, "sound": 1100});
    let span = json!({"first": 10, "flags": 1, "colors": ["#010203"]});
    let padded_path = format!("0001 030001 {}", "00".repeat(21));
    let game = TestGame::new();
    for (stem, value, stored) in [
        (
            "SCENE.MHK/SCRS/14000",
            json!({"facing": 1, "frames": [frame]}),
            "0001 0001 0002 ffff 0003 fe05 044c",
        ),
        ("SCENE.MHK/REGS/9000", json!({"words": [0, -2]}), "0000 fffe"),
        ("SCENE.MHK/NODE/1000", json!({"nodes": [{"x": 1, "y": -1}]}), "0001 0001 ffff"),
        ("SCENE.MHK/PATH/1000", json!({"paths": [[3, 0, 1]]}), &padded_path),
        (
            "SCENE.MHK/SHPL/1000",
            json!({"first_image": 7, "image_count": 2, "palette": span}),
            "0007 0002 000a 0001 01020301",
        ),
        ("MIDIMAP.DAT/SYSX/1", json!({"messages": ["B0 79 00", "c1 05"]}), "b07900 c105"),
        ("SHARED.MHK/STRL/1", json!({"strings": ["é"]}), "01 8e00 00"),
    ] {
        game.save(&format!("{stem}.json"), value.to_string());
        assert_eq!(game.read_raw(&format!("{stem}.bin")), hex(stored), "{stem}");
    }
}

#[test]
fn a_changed_name_sorts_the_index_as_the_old_one_was_sorted() {
    // The names are "a", "_" and "b". The underscore lies between the upper and the lower case.
    let names_with_index =
        |index: &str| hex(&format!("0003 0000 0002 0004 {index} 6100 5f00 6200"));
    let game = TestGame::of_resources(&[
        (b"NAME", 1, names_with_index("0000 0002 0001")),
        (b"NAME", 2, names_with_index("0001 0000 0002")),
    ]);
    for (id, new_index) in [(1, "0002 0000 0001"), (2, "0001 0002 0000")] {
        game.edit_json(&format!("a.mhk/NAME/{id}.json"), |record| record["names"][0] = json!("z"));
        assert_eq!(game.extracted("a.mhk", "NAME", id)[8..14], hex(new_index));
    }
}

#[test]
fn a_mistake_in_a_script_is_named_by_its_line_and_field() {
    let game = TestGame::of_resources(&[(b"CARD", 1, card().stored)]);
    let path = "a.mhk/CARD/1.json";
    let misspelt =
        String::from_utf8(game.read(path)).unwrap().replace("use_picture", "use_pitcure");
    let place = "line 15, field handlers[0].commands[0].cases[0].commands[0].command";
    game.assert_refuses(path, &*misspelt, place);
    game.assert_refuses(path, &*misspelt, "go_card");
}

#[test]
fn deeply_nested_switches_are_read_and_saved_but_endless_ones_are_damage() {
    let nested = |depth: usize| {
        let switches = "0001 0008 0002 0000 0001 0000".repeat(depth);
        hex(&format!("0000 0000 0001 0000 {switches} 0000"))
    };
    let resources =
        [(b"CARD", 1, card().stored), (b"CARD", 2, nested(28)), (b"CARD", 3, nested(50_000))];
    let sandbox = Sandbox::empty();
    sandbox.mount_damaged_archive(&resources, &["CARD/3.bin"]);
    assert!(sandbox.exists("mnt/CARD/3.bin"));
    sandbox.save("CARD/4.json", "mnt/CARD/2.json");

    sandbox.relicfs("mount --raw a.mhk raw");
    sandbox.copy("raw/CARD/2.bin", "new/CARD/1.bin");
    sandbox.relicfs("import new a.mhk");
    wait_for_the_kernel_to_forget();
    sandbox.assert_same("mnt/CARD/1.json", "mnt/CARD/2.json");
}
