//! Has real programs save on a mount, each in its own way.

use serde_json::json;

use crate::support::{BANK, EDITED_SCENE, MOUNTED_SPRITE, Sandbox, data};

const NODES: &str = "mnt/SCENE.MHK/NODE/1000.json";

/// Each script saves `new.png` as `$TARGET`.
const WAYS_TO_SAVE_A_PICTURE: &[&str] = &[
    "cp new.png $TARGET",
    "cp -a new.png $TARGET",
    "cp new.png moved.png\n mv moved.png $TARGET",
    "install -m 644 new.png $TARGET",
    "cp new.png 0001.png\n tar c 0001.png | tar x -C $(dirname $TARGET)",
    "dd if=new.png of=$TARGET bs=7",
    "rsync -a new.png $TARGET",
    "rsync --inplace --no-whole-file new.png $TARGET",
    "gio save $TARGET < new.png",
    "gio copy new.png $TARGET",
    "convert new.png $TARGET",
    "mogrify -draw 'image src 0,0 0,0 new.png' $TARGET",
    "cp new.png $TARGET\n optipng -quiet $TARGET",
    "ffmpeg -v error -y -i new.png -update 1 $TARGET",
    "cat new.png > $TARGET",
    // The first program closes the file when it is still cut short.
    "{ head -c 700 new.png || true; tail -c +701 new.png; } > $TARGET",
    ": > $TARGET\n test ! -s $TARGET\n cat new.png >> $TARGET",
    "mv $TARGET $TARGET~\n cp new.png $TARGET\n rm $TARGET~",
    "cp new.png mnt/staged\n mv mnt/staged $TARGET",
];

#[test]
fn the_same_picture_gives_the_same_archive_by_every_route() {
    let mut sandbox = Sandbox::mounted();
    sandbox.set_variable("TARGET", MOUNTED_SPRITE);
    sandbox.copy("edits/sprite-indexed.png", "new.png");
    let size = sandbox.size_of(MOUNTED_SPRITE);
    let mut read_back = Vec::new();
    for way in WAYS_TO_SAVE_A_PICTURE {
        // The read is in the same script, so that it races with the release of the last close.
        read_back.push(sandbox.sh(&format!("{way}\n cat $TARGET")).bytes());
        assert!(read_back.last() == read_back.first(), "{way} reads back differently");
        assert_eq!(sandbox.size_of(MOUNTED_SPRITE), size, "{way}");
        assert_eq!(sandbox.digest("game/SCENE.MHK"), EDITED_SCENE, "{way}");
        sandbox.assert_same_as_data("game/SCENE.MHK.orig", "game/SCENE.MHK");
        assert_eq!(sandbox.names_in(&format!("mnt/{BANK}")).len(), 90, "{way}");
        sandbox.start_afresh();
    }
}

/// Checks that the node at x = 600 is now at 602, and that nothing else has changed.
#[track_caller]
fn assert_node_has_moved(sandbox: &Sandbox) {
    let edited = sandbox.read("game/SCENE.MHK");
    let original = data("game/SCENE.MHK");
    assert_eq!(edited.len(), original.len());
    let changes: Vec<_> =
        original.into_iter().zip(edited).filter(|(old, new)| old != new).collect();
    assert_eq!(changes, [(0x58, 0x5a)]);
}

/// Has vim save [`NODES`] twice, with these settings.
fn move_node_with_vim(sandbox: &Sandbox, settings: &str) {
    let edits = "-c '%s/600/601/' -c w -c '%s/601/602  /' -c w -c q";
    sandbox.sh(&format!("vim -u NONE -i NONE -N -n -e -s -c 'set {settings}' {edits} {NODES}"));
}

#[test]
fn sed_saves_json() {
    let sandbox = Sandbox::mounted();
    sandbox.sh(&format!("sed -i s/600/602/ {NODES}"));
    assert_node_has_moved(&sandbox);
    assert_eq!(sandbox.status()["scratch"], json!([]));
}

#[test]
fn vim_saves_json_and_finds_it_as_it_left_it() {
    let sandbox = Sandbox::mounted();
    move_node_with_vim(&sandbox, "nobackup");
    assert!(sandbox.read_text(NODES).contains("602  "));
    assert_node_has_moved(&sandbox);
    assert_eq!(sandbox.status()["scratch"], json!([]));
}

#[test]
fn a_backup_of_vims_is_kept_if_it_holds_an_edit_that_is_stored_nowhere_else() {
    for copy in ["yes", "no"] {
        let sandbox = Sandbox::mounted();
        move_node_with_vim(&sandbox, &format!("backup backupskip= backupcopy={copy}"));
        assert_node_has_moved(&sandbox);
        assert_eq!(sandbox.status()["scratch"].as_array().unwrap().len(), 1, "{copy}");
    }
}

#[test]
fn a_refusal_outlives_vim_putting_its_backup_back() {
    for copy in ["yes", "no"] {
        let sandbox = Sandbox::mounted();
        let vim = format!("vim -Nu NONE -i NONE -es -c 'set backupskip= backupcopy={copy}'");
        assert!(!sandbox.try_sh(&format!("{vim} -c '%s/,$//' -c wq {NODES}")).succeeded());
        sandbox.relicfs("status mnt").assert_says("refused SCENE.MHK/NODE/1000.json: line");

        sandbox.remove(&format!("{NODES}~"));
        sandbox.write(NODES, sandbox.read(NODES));
        sandbox.relicfs("status mnt").assert_says("0 refusals");
    }
}

#[test]
fn sound_editors_give_the_same_archive_in_any_lossless_form() {
    let expected = "731bf564c65af4e30bf73cf1c7ddba260afdc35ec8e215fc7a3f6cbcee2e6752";
    let mut sandbox = Sandbox::mounted();
    sandbox.set_variable("TARGET", "mnt/SCENE.MHK/SND/2000.wav");
    sandbox.copy("edits/loop-chunk-dropped.wav", "new.wav");
    sandbox.sh("sox new.wav new.raw");
    for way in [
        "sox new.wav $TARGET",
        "sox new.wav -b 24 -c 2 $TARGET",
        "sox new.wav -e float -b 64 $TARGET",
        // Between pipes, sox cannot tell the length.
        "cat new.raw | sox -t raw -r 11025 -e unsigned -b 8 -c 1 - -t wav - | cat > $TARGET",
        "ffmpeg -v error -y -i new.wav $TARGET",
        "ffmpeg -v error -i new.wav -c:a pcm_f32le -f wav - > $TARGET",
        "ffmpeg -v error -y -i new.wav -c:a pcm_s32le $TARGET",
    ] {
        sandbox.sh(way);
        assert_eq!(sandbox.digest("game/SCENE.MHK"), expected, "{way}");
        assert_eq!(sandbox.status()["warnings"], json!([]), "{way}");
        sandbox.start_afresh();
    }
}

#[test]
fn stores_through_mmap_are_committed_at_release() {
    let sandbox = Sandbox::mounted();
    let program = "
import mmap, os, sys
file = os.open(sys.argv[1], os.O_RDWR)
view = mmap.mmap(file, 0)
os.close(file)
at = view.find(b'600')
view[at:at + 3] = b'602'
view.close()
";
    sandbox.write("edit.py", program);
    sandbox.sh(&format!("python3 edit.py {NODES}"));
    sandbox.relicfs("unmount mnt");
    assert_node_has_moved(&sandbox);
}

#[test]
fn attribute_calls_succeed_and_change_nothing() {
    let sandbox = Sandbox::mounted();
    sandbox.sh(&format!("chmod 600 {MOUNTED_SPRITE}"));
    sandbox.sh(&format!("chown $UID {MOUNTED_SPRITE}"));
    sandbox.sh(&format!("touch {MOUNTED_SPRITE}"));
    sandbox.sh("touch -d 2001-01-01 mnt/SCENE.MHK");
    sandbox.assert_game_is_untouched();
}

#[test]
fn free_space_is_that_of_the_games_disk() {
    let sandbox = Sandbox::mounted();
    let of_mount = rustix::fs::statvfs(sandbox.path("mnt")).unwrap();
    let of_game = rustix::fs::statvfs(sandbox.path("game")).unwrap();
    assert_eq!(of_mount.f_blocks, of_game.f_blocks);
    assert!(of_mount.f_bavail > 0);
}
