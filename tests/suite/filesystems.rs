//! Saves on the disks that games live on: real exFAT and NTFS images, and imitated shares.

use crate::namespace::in_private_namespace;
use crate::sandbox::{EDITED_SCENE, Sandbox};

/// Saves, imports and reverts in the folder `disk`, and leaves the result as `result`.
const WORK: &str = r#"
    cp game/SCENE.MHK $DATA/movies/ring.smk disk; relicfs mount disk mnt
    cp edits/sprite-resized.png $F; cp edits/sprite-indexed.png $F
    mogrify -flip mnt/ring.smk/frames/00003.png; cmp disk/SCENE.MHK.orig game/SCENE.MHK
    mkdir -p new/REGS; echo '{"words": [1]}' > new/REGS/9000.json
    relicfs import new disk/SCENE.MHK; sleep 1.1; grep -F '[1]' mnt/SCENE.MHK/REGS/9000.json
    test "$(ls -A mnt | xargs)" = "SCENE.MHK ring.smk"; test ! -e mnt/scene.mhk
    relicfs revert disk SCENE.MHK/REGS ring.smk; cmp disk/ring.smk $DATA/movies/ring.smk
    relicfs status mnt; relicfs unmount mnt; cp disk/SCENE.MHK result
"#;

#[test]
fn saves_work_on_exfat_and_ntfs() {
    // exfat-fuse takes only block devices from root.
    let exfat = "mkfs.exfat image; device=$(losetup -f --show image)
        mount.exfat-fuse $device disk; losetup -d $device";
    for mount in [exfat, "mkntfs -qFf image; ntfs-3g image disk"] {
        let sandbox = Sandbox::new();
        let said = in_private_namespace(
            &sandbox,
            &format!(
                "truncate -s 16M image; mkdir disk; {mount}
                trap 'release; umount -l disk; chown -R --reference=script . || true' EXIT
                {WORK}
                # Where letter case is ignored, the file keeps its own spelling.
                if test -e disk/scene.mhk; then relicfs import new disk/scene.mhk; fi
                ls disk | grep -x SCENE.MHK"
            ),
        );
        assert!(!said.contains("another version"), "{said}");
        assert_eq!(sandbox.digest("result"), EDITED_SCENE, "{mount}");
    }
}

#[test]
fn saves_work_on_imitated_shares_with_one_warning_for_a_weaker_guarantee() {
    for (filesystem, warning) in [
        ("smb", None),
        ("nfs", None),
        ("nfs-without-locks", Some("has no locks")),
        ("virtualbox", Some("cannot sync a folder")),
        ("fixed-owner", Some("does not let us set times")),
    ] {
        let sandbox = Sandbox::new();
        let status = sandbox.sh(&format!(
            "cc -shared -fPIC -o mock.so $DATA/../suite/support/filesystems.c -ldl; mkdir disk
            relicfs() {{ FILESYSTEM={filesystem} LD_PRELOAD=$PWD/mock.so command relicfs \"$@\"; }}
            {WORK}"
        ));
        let warnings: Vec<_> = status.lines().filter(|line| line.contains("filesystem")).collect();
        assert_eq!(warnings.len(), usize::from(warning.is_some()), "{filesystem}: {status}");
        assert!(warning.is_none_or(|warning| warnings[0].contains(warning)), "{status}");
        assert_eq!(sandbox.digest("result"), EDITED_SCENE, "{filesystem}");
    }
}

#[test]
fn what_a_filesystem_leaves_of_a_replaced_archive_is_not_listed() {
    let listed = Sandbox::new().sh("mkdir disk
        for name in A.MHK A.MHK.ORIG .fuse_hidden0001 .nfs0001; do cp game/MUSIC.MHK disk/$name; done
        relicfs mount disk mnt; ls -A mnt");
    assert_eq!(listed, "A.MHK");
}
