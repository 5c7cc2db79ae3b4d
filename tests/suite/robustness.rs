//! Crashes, full disks, other writers, other users and load.
//!
//! `RELICFS_KILLS` and `RELICFS_SOAK_SECONDS` make the long ones longer.

use crate::namespace::in_private_namespace;
use crate::sandbox::{EDITED_SCENE, Sandbox};

fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |value| value.parse().unwrap())
}

#[test]
fn an_ordinary_user_mounts_saves_and_recovers() {
    let sandbox = Sandbox::new();
    let said = in_private_namespace(
        &sandbox,
        r#"
        mv game home; chown -R 65534:65534 home; F=home/$F
        user relicfs mount home/game home/mnt; grep -q "home/mnt fuse.relicfs .*user_id=65534" /proc/self/mounts
        user install edits/sprite-rgba.png $F
        chmod 555 home/game; fails user cp edits/sprite-resized.png $F; user relicfs status home/mnt; chmod 755 home/game
        kill -9 $(user relicfs status home/mnt --json | tr -d , | awk '/"pid"/ {print $2}')
        while user ls home/mnt &> /dev/null; do sleep 0.01; done
        user relicfs mount home/game home/mnt; user test -s $F; user relicfs unmount home/mnt; test ! -e home/mnt
        chmod 444 home/game/*; user relicfs mount home/game home/mnt; fails user touch $F; user relicfs unmount home/mnt
        chmod 600 devices/fuse; fails user relicfs mount home/game home/mnt
        mount -t tmpfs none /dev; mknod -m 666 /dev/null c 1 3; fails relicfs mount home/game home/mnt; test ! -e home/mnt"#,
    );
    for part in [
        "refused SCENE.MHK",
        "Permission denied",
        "daemon had died",
        "mounting read-only",
        "--overlay",
        "chmod 666",
        "modprobe fuse",
    ] {
        assert!(said.contains(part), "{part:?} is not in:\n{said}");
    }
    assert_eq!(sandbox.digest("home/game/SCENE.MHK"), EDITED_SCENE);
}

#[test]
fn a_full_disk_fails_the_save_and_harms_nothing() {
    let sandbox = Sandbox::new();
    let said = in_private_namespace(
        &sandbox,
        r#"
        mkdir disk; mount -t tmpfs -o size=400k none disk; cp game/SCENE.MHK disk; relicfs mount disk mnt
        for size in 400k 700k; do
            mount -o remount,size=$size disk; fails cp edits/sprite-rgba.png $F
            test "$(ls -A disk)" = SCENE.MHK; cmp {disk,game}/SCENE.MHK
        done
        relicfs status mnt; mount -o remount,size=2m disk; cp edits/sprite-rgba.png $F; relicfs unmount mnt; cp disk/SCENE.MHK game"#,
    );
    assert!(said.contains("1 refusal") && said.contains("No space left"), "{said}");
    assert_eq!(sandbox.digest("game/SCENE.MHK"), EDITED_SCENE);
}

#[test]
fn a_killed_daemon_loses_no_save_that_had_returned() {
    let sandbox = Sandbox::mounted();
    let mut random = fastrand::Rng::with_seed(7);
    sandbox.sh("cp -r mnt/SCENE.MHK/tBMP/1100 bank; echo 0 > returned; cp bank/0002.png $F");
    for _ in 0..setting("RELICFS_KILLS", 20) {
        // Save n puts the bank's image n % 80 + 2 in first place.
        sandbox.sh(&format!(
            "image() {{ printf bank/%04d.png $(($1 % 80 + 2)); }}
            (n=$(< returned); while cp $(image $((n + 1))) $F; do echo $((++n)) > returned; done) 2> /dev/null &
            sleep 0.0{:02}; kill -9 {}; wait $!; relicfs mount game mnt
            n=$(< returned); cmp -s $(image $n) $F || {{ cmp $(image $((n + 1))) $F; echo $((n + 1)) > returned; }}
            relicfs verify game/SCENE.MHK; cmp game/SCENE.MHK.orig $DATA/game/SCENE.MHK",
            random.u32(10..99),
            sandbox.status()["pid"],
        ));
    }
    assert!(sandbox.sh("cat returned").parse::<u32>().unwrap() > 0);
    sandbox
        .sh("touch game/.relicfs-tmp-{left,used}; flock game/.relicfs-tmp-used cp bank/0001.png $F
        test \"$(ls -A game | grep tmp)\" = .relicfs-tmp-used");
}

#[test]
fn two_mounts_saving_into_one_bank_both_land() {
    Sandbox::mounted().sh("relicfs mount game other; B=SCENE.MHK/tBMP/1100; cp -r mnt/$B bank
        for n in {10..29}; do cp bank/0001.png mnt/$B/00$n.png; done & first=$!
        for n in {30..49}; do cp bank/0002.png other/$B/00$n.png; done; wait $first; sleep 1.1
        for point in mnt other; do
            for n in {10..49}; do cmp bank/000$((n / 30 + 1)).png $point/$B/00$n.png; done
        done");
}

#[test]
fn another_programs_change_shows_and_moves_only_its_own_mtimes() {
    for replace in ["mv", "cp"] {
        let changed = Sandbox::mounted().sh(&format!(
            "cp game/SCENE.MHK new; relicfs mount new other; cp edits/sprite-resized.png other/tBMP/1100/0001.png
            cp other/tBMP/1100/0001.png expected.png; relicfs unmount other; cp -r mnt/SCENE.MHK read
            times() {{ find mnt/SCENE.MHK -type f -printf '%P %T@\\n'; }}; times > before
            {replace} new game/SCENE.MHK; sleep 1.1; cmp expected.png $F; times | grep -vxFf before | cut -d' ' -f1
            sed -i s/600/601/ mnt/SCENE.MHK/NODE/1000.json; cmp expected.png $F"
        ));
        assert_eq!(changed, "tBMP/1100/0001.png", "{replace}");
    }
}

#[test]
fn a_save_into_an_archive_that_has_gone_is_refused_and_kept() {
    let script = "exec 3> $F; rm game/SCENE.MHK; fails cat edits/sprite-rgba.png >&3; exec 3>&-
        relicfs status mnt; cmp edits/sprite-rgba.png state/relicfs/*/refused/*";
    Sandbox::mounted().expect(script, 0, &["refused SCENE.MHK/tBMP/1100/0001.png"]);
}

#[test]
fn eight_readers_and_a_writer_neither_deadlock_nor_leak() {
    let sandbox = Sandbox::new();
    sandbox.sh(
        "cp $DATA/movies/* game; relicfs mount game mnt --cache-size 4M; cp -r $(dirname $F) bank",
    );
    let pid = &sandbox.status()["pid"];
    let load = |seconds: u64| {
        sandbox.write("load", format!(
            "set -e; readers=
            for files in 'SCENE.MHK/tBMP/1100/*' 'SCENE.MHK/tBMP/1100/000*' 'SCENE.MHK/S*/*' 'BIGBANK.MHK/*/*/*' \
                    'SHARED.MHK/*/*/*' '1.zrb/frames/*' '*.smk/frames/*' '*/*.wav'; do
                while ((SECONDS < {seconds})); do cat mnt/$files > /dev/null; done & readers+=\" $!\"
            done
            while ((SECONDS < {seconds})); do cp bank/00$((RANDOM % 80 + 10)).png $F; done
            for reader in $readers; do wait $reader; done"
        ));
        let usage = sandbox.sh(&format!(
            "timeout {} bash load; sleep 0.3; awk '/VmRSS/ {{print $2}}' /proc/{pid}/status; ls /proc/{pid}/fd | wc -l",
            seconds + 120
        ));
        usage.lines().map(|line| line.parse().unwrap()).collect::<Vec<u64>>()
    };
    let (warm, later) = (load(3), load(setting("RELICFS_SOAK_SECONDS", 4)));
    println!("KiB and descriptors: {warm:?}, then {later:?}");
    assert!(later[0] < warm[0] + 16_000 && later[1] <= warm[1], "{warm:?}, then {later:?}");
}
