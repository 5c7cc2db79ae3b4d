//! Mounts as an ordinary user, and lets other users into root's mount.

use crate::support::{EDITED_SCENE, SPRITE, Sandbox};

/// Runs a script as root, after giving `home/game` to nobody. `$sprite` is a path on its mount.
fn run_with_game_at_home(script: &str) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let whole = format!(
        "mv game home
        chown -R 65534:65534 home
        sprite=home/mnt/{SPRITE}
        {script}"
    );
    let said = sandbox.sh_as_root(&whole).said();
    (sandbox, said)
}

#[test]
fn an_ordinary_user_mounts_saves_and_recovers() {
    let (sandbox, said) = run_with_game_at_home(
        "user relicfs mount home/game home/mnt
        grep 'home/mnt fuse.relicfs .*user_id=65534' /proc/self/mounts
        user install edits/sprite-rgba.png $sprite

        kill -9 $(daemon_of home/mnt)
        while user ls home/mnt &> /dev/null; do
            sleep 0.01
        done
        user relicfs mount home/game home/mnt
        user test -s $sprite
        user relicfs unmount home/mnt",
    );
    assert!(said.contains("daemon had died"), "{said}");
    assert!(!sandbox.exists("home/mnt"));
    assert_eq!(sandbox.digest("home/game/SCENE.MHK"), EDITED_SCENE);
}

#[test]
fn a_save_into_a_folder_that_cannot_be_written_is_refused() {
    let (_, said) = run_with_game_at_home(
        "user relicfs mount home/game home/mnt
        user install edits/sprite-rgba.png $sprite
        chmod 555 home/game
        fails user cp edits/sprite-resized.png $sprite
        user relicfs status home/mnt
        chmod 755 home/game",
    );
    assert!(said.contains("refused SCENE.MHK"), "{said}");
    assert!(said.contains("Permission denied"), "{said}");
}

#[test]
fn a_game_that_cannot_be_written_is_mounted_read_only() {
    let (_, said) = run_with_game_at_home(
        "chmod 444 home/game/*
        user relicfs mount home/game home/mnt
        fails user touch $sprite
        user relicfs unmount home/mnt",
    );
    assert!(said.contains("mounting read-only"), "{said}");
    assert!(said.contains("--overlay"), "{said}");
}

#[test]
fn a_fuse_device_that_is_shut_or_missing_is_explained() {
    let (sandbox, said) = run_with_game_at_home(
        "chmod 600 devices/fuse
        fails user relicfs mount home/game home/mnt

        mount -t tmpfs none /dev
        mknod -m 666 /dev/null c 1 3
        fails relicfs mount home/game home/mnt",
    );
    assert!(said.contains("chmod 666"), "{said}");
    assert!(said.contains("modprobe fuse"), "{said}");
    assert!(!sandbox.exists("home/mnt"));
}

#[test]
fn with_allow_other_nobody_changes_an_archive_that_they_could_not_write() {
    let sandbox = Sandbox::new();
    let script = r#"
        member() {
            setpriv --reuid 65533 --regid 65533 --groups 4242 "$@"
        }
        mv game home
        chown -R 0:4242 home/game
        chmod 775 home/game
        chmod 600 home/game/MUSIC.MHK
        chmod 644 home/game/SCENE.MHK
        relicfs mount home mnt -o allow_other
        scene=mnt/game/SCENE.MHK
        sprite=$scene/tBMP/1100/0001.png

        user cat $sprite > /dev/null
        fails user ls mnt/game/MUSIC.MHK
        fails user cp edits/sprite-indexed.png $sprite
        fails user rm -f $sprite

        # Root makes names whose modes let anyone write.
        cat $scene/NODE/1000.json > nodes
        umask 0
        mkdir $scene/tPAL
        rm $scene/NODE/1000.json
        cat nodes > $scene/NODE/1000.json
        touch $scene/NODE/2.json
        umask 022
        echo '{"first": 0, "flags": 1, "colors": []}' | user tee mnt/new.json
        fails user mv mnt/new.json $scene/tPAL/1.json
        fails user cp mnt/new.json $scene/tPAL/1.json
        fails user cp nodes $scene/NODE/2.json
        fails user truncate -s 0 $scene/NODE/1000.json

        # Anyone could write this archive, if they could reach it.
        mkdir -m 700 home/shut
        mkdir -m 777 home/shut/open
        install -m 666 home/game/SCENE.MHK home/shut/open
        relicfs mount home/shut/open other -o allow_other
        user cat other/SCENE.MHK/NODE/1000.json
        fails user cp edits/sprite-indexed.png other/SCENE.MHK/tBMP/1100/0001.png
        test -z "$(find home -name '*.orig')"

        # Now the archive's group may write it.
        chmod 664 home/game/SCENE.MHK
        sleep 1.1
        fails user cp edits/sprite-indexed.png $sprite
        member cp edits/sprite-indexed.png $sprite
        test $(stat -c %u:%g:%a $sprite) = 0:4242:664
        test $(stat -c %u:%g:%a home/game/SCENE.MHK) = 0:4242:664"#;
    sandbox.sh_as_root(script);
    assert_eq!(sandbox.digest("home/game/SCENE.MHK"), EDITED_SCENE);
}
