//! Checks what becomes of files and folders that are in no archive, and of removals.

use serde_json::json;

use crate::support::processes::{count_containing, open_files_of};
use crate::support::{BANK, MOUNTED_SPRITE, SPRITE, Sandbox, table};

#[test]
fn scratch_files_are_kept_and_misnamed_saves_reported() {
    let sandbox = Sandbox::mounted();
    sandbox.write(&format!("mnt/{BANK}/notes.txt"), "idea");
    sandbox.write(&format!("mnt/{BANK}/empty"), "");
    sandbox.save(&format!("{SPRITE}.bak"), MOUNTED_SPRITE);
    sandbox.save(&format!("{BANK}/1.PNG"), "edits/sprite-rgba.png");
    sandbox
        .relicfs_fails("unmount mnt")
        .assert_says("unsaved SCENE.MHK/tBMP/1100/1.PNG")
        .assert_says("it should be SCENE.MHK/tBMP/1100/0001.png")
        .assert_says("notes.txt is kept as");

    let kept = sandbox.state_files("scratch");
    assert_eq!(kept.len(), 2);
    let kept_as = |name: &str| kept.iter().find(|path| path.ends_with(name)).unwrap();
    assert_eq!(sandbox.read_text(kept_as("notes.txt")), "idea");
    sandbox.assert_same(kept_as("1.PNG"), "edits/sprite-rgba.png");
    sandbox.assert_game_is_untouched();
}

#[test]
fn a_copy_is_dropped_only_if_it_equals_something_stored() {
    let sandbox = Sandbox::mounted();
    sandbox.save(&format!("{SPRITE}.original"), MOUNTED_SPRITE);
    sandbox.save(SPRITE, &format!("mnt/{BANK}/0002.png"));
    sandbox.save(&format!("{SPRITE}.replaced"), MOUNTED_SPRITE);
    sandbox.save(SPRITE, &format!("mnt/{BANK}/0003.png"));
    sandbox.save(&format!("{SPRITE}.current"), MOUNTED_SPRITE);

    let status = sandbox.status();
    assert_eq!(status["scratch"].as_array().unwrap().len(), 1);
    assert_eq!(status["scratch"][0]["path"], format!("{SPRITE}.replaced"));
}

#[test]
fn kept_folders_keep_their_shape_and_printed_paths_exist() {
    let sandbox = Sandbox::mounted();
    sandbox.make_folder("mnt/notes/a/empty");
    sandbox.write("mnt/notes/a/c.txt", "mine");
    sandbox.write("mnt/notes/a/nothing", "");
    sandbox.sh(r"echo x > mnt/$'caf\xe9\n.txt'");
    let status = sandbox.status();
    sandbox.relicfs("unmount mnt");

    let kept_file = sandbox.state_file("c.txt");
    assert_eq!(sandbox.read_text(&kept_file), "mine");
    let kept_folder = kept_file.strip_suffix("/notes/a/c.txt").unwrap();
    assert_eq!(sandbox.names_in(&format!("{kept_folder}/notes/a")), ["c.txt", "empty", "nothing"]);

    let listed = status["scratch"].as_array().unwrap();
    assert_eq!(listed.len(), 2);
    for file in listed {
        assert!(sandbox.exists(file["kept"].as_str().unwrap()), "{file}");
    }
}

#[test]
fn a_folder_is_renamed_whole_or_not_at_all() {
    let sandbox = Sandbox::mounted();
    let new_bank = "mnt/SCENE.MHK/tBMP/1400";
    let add_sprite = |name: &str| {
        sandbox.copy(&format!("mnt/{BANK}/{name}"), &format!("mnt/SCENE.MHK/draft/{name}"));
    };
    add_sprite("0001.png");
    add_sprite("0003.png");
    sandbox.write("mnt/SCENE.MHK/draft/0002.png", "junk");

    sandbox.sh_fails(&format!("mv mnt/SCENE.MHK/draft {new_bank}"));
    assert!(!sandbox.exists(new_bank));
    assert_eq!(sandbox.names_in("mnt/SCENE.MHK/draft").len(), 3);
    sandbox.assert_game_is_untouched();
    let refusal = "refused SCENE.MHK/tBMP/1400: SCENE.MHK/tBMP/1400/0002.png: ";
    sandbox.relicfs("status mnt").assert_says(refusal);

    add_sprite("0002.png");
    sandbox.rename("mnt/SCENE.MHK/draft", new_bank);
    sandbox.assert_same(&format!("{new_bank}/0003.png"), &format!("mnt/{BANK}/0003.png"));
    assert_eq!(sandbox.count("commits"), 1);
    assert_eq!(sandbox.status()["refusals"], json!([]));
}

#[test]
fn a_renamed_folder_keeps_its_content_and_holds_no_old_archive_open() {
    let sandbox = Sandbox::mounted();
    sandbox.copy(MOUNTED_SPRITE, "before.png");
    sandbox.rename(&format!("mnt/{BANK}"), "mnt/SCENE.MHK/tBMP/old");
    sandbox.copy("edits/sprite-indexed.png", MOUNTED_SPRITE);
    for id in 1..=3 {
        let renamed = format!("mnt/SCENE.MHK/tBMP/old{id}");
        sandbox.rename("mnt/SCENE.MHK/tBMP/9000", &renamed);
        sandbox.copy(&renamed, "mnt/SCENE.MHK/tBMP/9000");
        sandbox.write(&format!("mnt/SCENE.MHK/REGS/{id}.json"), table(0));
    }

    sandbox.assert_same("mnt/SCENE.MHK/tBMP/old/0001.png", "before.png");
    let open_files = open_files_of(sandbox.daemon());
    assert!(count_containing(&open_files, "MHK (deleted)") <= 1, "{open_files:?}");
}

#[test]
fn the_trash_takes_files_and_banks_and_destroys_nothing() {
    // These are the steps of `gio trash`, which itself refuses mounts under /tmp.
    let sandbox = Sandbox::mounted();
    let trash = format!("mnt/.Trash-{}", rustix::process::getuid().as_raw());
    sandbox.write(&format!("{trash}/info/0001.png.trashinfo"), "[Trash Info]\n");
    sandbox.make_folder(&format!("{trash}/files"));

    sandbox.copy(MOUNTED_SPRITE, "before.png");
    let trashed_sprite = format!("{trash}/files/0001.png");
    sandbox.rename(MOUNTED_SPRITE, &trashed_sprite);
    assert!(!sandbox.exists(MOUNTED_SPRITE));
    sandbox.assert_same(&trashed_sprite, "before.png");

    let trashed_bank = format!("{trash}/files/1200");
    sandbox.rename("mnt/SCENE.MHK/tBMP/1200", &trashed_bank);
    assert_eq!(sandbox.names_in(&trashed_bank).len(), 3);
    sandbox.rename(&trashed_bank, "mnt/SCENE.MHK/tBMP/1200");
    assert!(sandbox.size_of("mnt/SCENE.MHK/tBMP/1200/0003.png") > 0);

    sandbox.relicfs("unmount mnt");
    assert_eq!(sandbox.files_under("state").len(), sandbox.state_files("log").len());
    sandbox.assert_game_is_untouched();
}

#[test]
fn removing_everything_changes_no_archive() {
    let sandbox = Sandbox::mounted();
    sandbox.sh("rm -rf mnt/*");
    assert!(sandbox.names_in("mnt").is_empty());
    sandbox.relicfs("unmount mnt");
    sandbox.assert_game_is_untouched();

    sandbox.relicfs("mount game mnt");
    assert!(sandbox.size_of(MOUNTED_SPRITE) > 0);
}
