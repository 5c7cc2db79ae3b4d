//! Checks that whatever discards an edit keeps a copy, and that ordinary saves keep none.

use crate::support::{Sandbox, TABLE, table};

/// Saves a table of one word into `folder`, as a program that never read the old one.
fn save_table(sandbox: &Sandbox, folder: &str, word: u16) {
    sandbox.write(&format!("{folder}/{TABLE}"), table(word));
}

/// Returns the table's first word in each kept version of the archive, with the oldest first.
fn kept_words(sandbox: &Sandbox) -> Vec<u64> {
    let mut words = Vec::new();
    for copy in sandbox.state_files("reverted") {
        sandbox.remove("kept");
        sandbox.relicfs(&format!("extract {copy} kept REGS/9000.json"));
        words.push(sandbox.read_json("kept/REGS/9000.json")["words"][0].as_u64().unwrap());
    }
    words
}

#[test]
fn repeated_saves_of_one_file_keep_nothing() {
    let sandbox = Sandbox::new();
    for (word, flags) in [(1, ""), (3, "--batch"), (5, "--no-backup")] {
        sandbox.relicfs(&format!("mount game mnt {flags}"));
        save_table(&sandbox, "mnt", word);
        sandbox.sh("sync mnt");
        save_table(&sandbox, "mnt", word + 1);
        sandbox.relicfs("unmount mnt");
    }
    sandbox.relicfs("extract game work SCENE.MHK/REGS");
    for word in [7, 8, 9] {
        save_table(&sandbox, "work", word);
        assert_eq!(sandbox.relicfs("import work game").said(), TABLE);
    }
    assert!(kept_words(&sandbox).is_empty());
}

#[test]
fn a_file_that_was_opened_before_another_edit_keeps_that_edit() {
    let sandbox = Sandbox::mounted();
    sandbox.read(&format!("mnt/{TABLE}"));
    sandbox.import_table("game", 1);
    // A file manager reads the new version, which the editor never sees.
    sandbox.read(&format!("mnt/{TABLE}"));
    save_table(&sandbox, "mnt", 2);
    assert_eq!(kept_words(&sandbox), [1]);
    sandbox.relicfs("status mnt").assert_says("was not made from").assert_says("kept as");

    save_table(&sandbox, "mnt", 3);
    assert_eq!(kept_words(&sandbox), [1]);
}

#[test]
fn a_file_that_was_read_after_another_edit_keeps_nothing() {
    let sandbox = Sandbox::mounted();
    sandbox.import_table("game", 1);
    sandbox.read(&format!("mnt/{TABLE}"));
    save_table(&sandbox, "mnt", 2);

    // This program reads the file itself, so earlier readers do not count.
    sandbox.import_table("game", 3);
    sandbox.sh(&format!("sed -i s/3/4/ mnt/{TABLE}"));
    assert!(kept_words(&sandbox).is_empty());
}

#[test]
fn an_edited_extract_keeps_an_edit_that_was_made_since() {
    let sandbox = Sandbox::mounted();
    sandbox.relicfs("extract game work SCENE.MHK/REGS");
    save_table(&sandbox, "mnt", 1);
    save_table(&sandbox, "work", 2);
    sandbox.relicfs("import --dry-run work game").assert_says("was not made from");
    assert!(kept_words(&sandbox).is_empty());
    sandbox.relicfs("import work game").assert_says("was not made from").assert_says("kept as");
    assert_eq!(kept_words(&sandbox), [1]);
}

#[test]
fn rm_keeps_an_edit_but_no_original() {
    let sandbox = Sandbox::mounted();
    save_table(&sandbox, "mnt", 1);
    sandbox.relicfs("rm game SCENE.MHK/NODE/1000.json").assert_silent();
    sandbox.relicfs(&format!("rm game {TABLE}")).assert_says("kept as");
    assert_eq!(kept_words(&sandbox), [1]);
}
