//! Saves on the disks that games live on: real exFAT and NTFS images, full and read-only disks,
//! and imitated shares.

use crate::support::processes::count_containing;
use crate::support::{EDITED_SCENE, SPRITE, Sandbox};

/// Saves, imports and reverts in the folder `disk`, and leaves the archive as `result`.
/// It is a script so that it can run where only root's own namespace has the disk.
const WORK: &str = r#"
    cp game/SCENE.MHK $DATA/movies/ring.smk disk
    relicfs mount disk mnt
    cp edits/sprite-resized.png mnt/SCENE.MHK/tBMP/1100/0001.png
    cp edits/sprite-indexed.png mnt/SCENE.MHK/tBMP/1100/0001.png
    mogrify -flip mnt/ring.smk/frames/00003.png
    cmp disk/SCENE.MHK.orig game/SCENE.MHK

    mkdir -p new/REGS
    echo '{"words": [1]}' > new/REGS/9000.json
    relicfs import new disk/SCENE.MHK
    sleep 1.1
    grep -F '[1]' mnt/SCENE.MHK/REGS/9000.json
    test "$(ls -A mnt | xargs)" = "SCENE.MHK ring.smk"
    test ! -e mnt/scene.mhk

    relicfs revert disk SCENE.MHK/REGS ring.smk
    cmp disk/ring.smk $DATA/movies/ring.smk
    relicfs status mnt
    relicfs unmount mnt
    cp disk/SCENE.MHK result
"#;

/// Does [`WORK`] on a disk that `mount_image` makes of the file `image`.
fn assert_saves_work_on_image(mount_image: &str) {
    let sandbox = Sandbox::new();
    let script = format!(
        "truncate -s 16M image
        mkdir disk
        {mount_image}
        trap 'detach_mounts; umount -l disk; chown -R --reference=script . || true' EXIT
        {WORK}
        # Where letter case is ignored, the file keeps its own spelling.
        if test -e disk/scene.mhk; then
            relicfs import new disk/scene.mhk
        fi
        ls disk | grep -x SCENE.MHK"
    );
    sandbox.sh_as_root(&script).assert_does_not_say("another version");
    assert_eq!(sandbox.digest("result"), EDITED_SCENE);
}

#[test]
fn saves_work_on_exfat() {
    // exfat-fuse takes only block devices from root.
    assert_saves_work_on_image(
        "mkfs.exfat image
        device=$(losetup -f --show image)
        mount.exfat-fuse $device disk
        losetup -d $device",
    );
}

#[test]
fn saves_work_on_ntfs() {
    assert_saves_work_on_image(
        "mkntfs -qFf image
        ntfs-3g image disk",
    );
}

/// Does [`WORK`] on an imitated filesystem, and returns the warnings about that.
fn warnings_on(filesystem: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.imitate_filesystem(filesystem);
    sandbox.make_folder("disk");
    let mut lines = sandbox.sh(WORK).lines();
    assert_eq!(sandbox.digest("result"), EDITED_SCENE, "{filesystem}");
    lines.retain(|line| line.contains("filesystem"));
    lines
}

#[test]
fn saves_work_on_shares() {
    for filesystem in ["smb", "nfs"] {
        assert_eq!(warnings_on(filesystem), [""; 0], "{filesystem}");
    }
}

#[test]
fn a_share_with_a_weaker_guarantee_gets_one_warning() {
    for (filesystem, warning) in [
        ("nfs-without-locks", "has no locks"),
        ("virtualbox", "cannot sync a folder"),
        ("fixed-owner", "does not let us set times"),
    ] {
        let warnings = warnings_on(filesystem);
        assert_eq!(warnings.len(), 1, "{warnings:?}");
        assert_eq!(count_containing(&warnings, warning), 1, "{warnings:?}");
    }
}

#[test]
fn what_a_filesystem_leaves_of_a_replaced_archive_is_not_listed() {
    let sandbox = Sandbox::empty();
    for name in ["A.MHK", "A.MHK.ORIG", ".fuse_hidden0001", ".nfs0001"] {
        sandbox.copy_data("game/MUSIC.MHK", &format!("disk/{name}"));
    }
    sandbox.relicfs("mount disk mnt");
    assert_eq!(sandbox.names_in("mnt"), ["A.MHK"]);
}

#[test]
fn a_mount_does_not_remember_a_failed_read() {
    let sandbox = Sandbox::new();
    sandbox.relicfs("mount game/SCENE.MHK good");
    sandbox.copy("game/SCENE.MHK", "a.mhk");
    sandbox.imitate_filesystem("scratched");
    sandbox.sh("relicfs mount a.mhk mnt");
    assert!(sandbox.exists("mnt/tBMP/1100"));

    // Reads fail for as long as this file exists.
    sandbox.write("scratch", "");
    assert_eq!(sandbox.names_in("mnt/SND").len(), sandbox.names_in("good/SND").len());
    sandbox.sh_fails("cat mnt/SND/1100.wav");
    sandbox.sh_fails("cat mnt/tBMP/1100/0001.png");

    sandbox.remove("scratch");
    sandbox.assert_same("mnt", "good");
}

#[test]
fn a_full_disk_fails_the_save_and_harms_nothing() {
    let sandbox = Sandbox::new();
    let script = format!(
        r#"mkdir disk
        mount -t tmpfs -o size=400k none disk
        cp game/SCENE.MHK disk
        relicfs mount disk mnt

        # The first size has no room for the new archive, and the second none for the backup.
        for size in 400k 700k; do
            mount -o remount,size=$size disk
            fails cp edits/sprite-rgba.png mnt/{SPRITE}
            test "$(ls -A disk)" = SCENE.MHK
            cmp disk/SCENE.MHK game/SCENE.MHK
        done
        relicfs status mnt

        mount -o remount,size=2m disk
        cp edits/sprite-rgba.png mnt/{SPRITE}
        relicfs unmount mnt
        cp disk/SCENE.MHK result"#
    );
    sandbox.sh_as_root(&script).assert_says("1 refusal").assert_says("No space left");
    assert_eq!(sandbox.digest("result"), EDITED_SCENE);
}

#[test]
fn an_overlay_takes_the_edits_of_a_game_on_a_read_only_filesystem() {
    let sandbox = Sandbox::new();
    let script = format!(
        "mkdir disc
        mount -t tmpfs none disc
        cp -r game disc/DATA
        chmod 444 disc/DATA/*
        mount -o remount,ro disc

        user relicfs mount disc home/mnt --overlay home/mine
        user cp edits/sprite-rgba.png home/mnt/DATA/{SPRITE}
        user cat home/mnt/DATA/{SPRITE} > saved.png
        user relicfs unmount home/mnt
        cp home/mine/DATA/SCENE.MHK edited

        user relicfs mount disc home/mnt -o overlay=home/mine
        user cmp saved.png home/mnt/DATA/{SPRITE}
        relicfs diff disc --overlay home/mine > listed
        user relicfs revert disc DATA/{SPRITE} --overlay home/mine
        user relicfs unmount home/mnt"
    );
    sandbox.sh_as_root(&script);
    assert_eq!(sandbox.digest("edited"), EDITED_SCENE);
    assert_eq!(sandbox.read_text("listed"), format!("DATA/{SPRITE}\n"));
    assert_eq!(sandbox.files_under("home/mine"), ["DATA/SCENE.MHK"]);
    sandbox.assert_same("home/mine/DATA/SCENE.MHK", "game/SCENE.MHK");
}
