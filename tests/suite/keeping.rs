//! Checks that whatever discards an edit keeps a copy, and that ordinary saves keep none.

use serde_json::json;

use crate::sandbox::Sandbox;

const TABLE: &str = "SCENE.MHK/REGS/9000.json";

fn table(word: u16) -> String {
    json!({"words": [word]}).to_string()
}

/// Saves a table of one word into `folder`, as a program that never read the old one.
fn save_table(sandbox: &Sandbox, folder: &str, word: u16) {
    sandbox.write("next.json", table(word));
    sandbox.sh(&format!("mkdir -p {folder}/SCENE.MHK/REGS; cp next.json {folder}/{TABLE}"));
}

/// Returns the table's first word in each kept version of the archive, with the oldest first.
fn kept_words(sandbox: &Sandbox) -> Vec<u64> {
    let mut words = Vec::new();
    for copy in sandbox.sh("find state -path '*/reverted/*' | sort").lines() {
        sandbox.sh(&format!("rm -rf kept; relicfs extract {copy} kept REGS/9000.json"));
        words.push(sandbox.json("cat kept/REGS/9000.json")["words"][0].as_u64().unwrap());
    }
    words
}

#[test]
fn repeated_saves_of_one_file_keep_nothing() {
    let sandbox = Sandbox::new();
    for (word, flags) in [(1, ""), (3, "--batch"), (5, "--no-backup")] {
        sandbox.sh(&format!("relicfs mount game mnt {flags}"));
        save_table(&sandbox, "mnt", word);
        sandbox.sh("sync mnt");
        save_table(&sandbox, "mnt", word + 1);
        sandbox.sh("relicfs unmount mnt");
    }
    sandbox.sh("relicfs extract game work SCENE.MHK/REGS");
    for word in [7, 8, 9] {
        save_table(&sandbox, "work", word);
        assert_eq!(sandbox.said("relicfs import work game"), TABLE);
    }
    assert_eq!(kept_words(&sandbox), [0; 0]);
}

#[test]
fn a_file_that_was_opened_before_another_edit_keeps_that_edit() {
    let sandbox = Sandbox::mounted();
    sandbox.sh(&format!("cp mnt/{TABLE} open.json"));
    save_table(&sandbox, "other", 1);
    sandbox.sh("relicfs import other game");
    // A file manager reads the new version, which the editor never sees.
    sandbox.sh(&format!("cat mnt/{TABLE}"));
    save_table(&sandbox, "mnt", 2);
    assert_eq!(kept_words(&sandbox), [1]);
    sandbox.expect("relicfs status mnt", 0, &["was not made from", "kept as"]);

    save_table(&sandbox, "mnt", 3);
    assert_eq!(kept_words(&sandbox), [1]);
}

#[test]
fn a_file_that_was_read_after_another_edit_keeps_nothing() {
    let sandbox = Sandbox::mounted();
    save_table(&sandbox, "other", 1);
    sandbox.sh("relicfs import other game");
    sandbox.sh(&format!("cp mnt/{TABLE} open.json"));
    save_table(&sandbox, "mnt", 2);

    // This program reads the file itself, so earlier readers do not count.
    save_table(&sandbox, "other", 3);
    sandbox.sh("relicfs import other game");
    sandbox.sh(&format!("sed -i s/3/4/ mnt/{TABLE}"));
    assert_eq!(kept_words(&sandbox), [0; 0]);
}

#[test]
fn an_edited_extract_keeps_an_edit_that_was_made_since() {
    let sandbox = Sandbox::mounted();
    sandbox.sh("relicfs extract game work SCENE.MHK/REGS");
    save_table(&sandbox, "mnt", 1);
    save_table(&sandbox, "work", 2);
    sandbox.expect("relicfs import --dry-run work game", 0, &["was not made from"]);
    assert_eq!(kept_words(&sandbox), [0; 0]);
    sandbox.expect("relicfs import work game", 0, &["was not made from", "kept as"]);
    assert_eq!(kept_words(&sandbox), [1]);
}

#[test]
fn rm_keeps_an_edit_but_no_original() {
    let sandbox = Sandbox::mounted();
    save_table(&sandbox, "mnt", 1);
    assert_eq!(sandbox.said("relicfs rm game SCENE.MHK/NODE/1000.json"), "");
    sandbox.expect(&format!("relicfs rm game {TABLE}"), 0, &["kept as"]);
    assert_eq!(kept_words(&sandbox), [1]);
}

#[test]
fn a_history_of_a_later_format_is_refused_by_name() {
    let sandbox = Sandbox::new();
    save_table(&sandbox, "work", 1);
    sandbox.sh("relicfs import work game");
    sandbox.sh(r#"sed -i 's/"format":1/"format":2/' state/*/*/edits.json"#);
    save_table(&sandbox, "work", 2);
    sandbox.expect("relicfs import work game", 1, &["edits.json", "format 2"]);
}
