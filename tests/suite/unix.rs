//! mount(8), fstab, other users, shells and the Debian package.

use crate::namespace::in_private_namespace;
use crate::sandbox::{EDITED_SCENE, Sandbox, project};

#[test]
fn the_package_serves_mount_and_fstab() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!(
        "dpkg-deb -x $({} $(command -v relicfs) .) package; dpkg-deb -f *.deb Depends | grep fuse3
        cd package/usr/share; man -l man/man1/relicfs.1.gz | grep 'relicfs mount'
        ls man/man8/*relicfs* applications/relicfs* mime/packages/relicfs* {{bash*,zsh,fish}}/*/*relicfs*",
        project("scripts/package").display()
    ));
    // The helper is laid over /usr/sbin for this namespace alone.
    let said = in_private_namespace(
        &sandbox,
        r#"
        test $(readlink -f package/usr/sbin/mount.fuse.relicfs) = $PWD/package/usr/bin/relicfs
        mkdir sbin; mount -t tmpfs -o mode=755 none sbin; cp -a /usr/sbin/. sbin; ln -sf $PWD/package/usr/bin/relicfs sbin/mount.fuse.relicfs
        mount --bind sbin /usr/sbin
        mkdir mnt; mount -f -t fuse.relicfs game mnt; test ! -e $F; fails mount -t fuse.relicfs game mnt -o colour
        mount -s -t fuse.relicfs game mnt -o ro,cache-size=64M,colour; fails touch $F; relicfs status mnt
        test "$(findmnt -rno SOURCE,FSTYPE mnt)" = "$PWD/game fuse.relicfs"; df mnt | grep "^$PWD/game "
        test "$(relicfs status)" = "$PWD/game is mounted at $PWD/mnt"; test "$(user relicfs status)" = "nothing is mounted"; umount mnt

        mv game mnt home; chown -R 65534:65534 home
        echo "$PWD/home/game $PWD/home/mnt fuse.relicfs defaults,noauto,user,nofail,x-gvfs-show,previews 0 0" > fstab
        mount --bind fstab /etc/fstab; user mount $PWD/home/mnt; grep home/mnt /proc/self/mounts
        user cp edits/sprite-indexed.png home/$F; user test -d home/mnt/SCENE.MHK/previews; user umount $PWD/home/mnt"#,
    );
    for part in
        [" of 64 MiB", "Read-only file system", "'colour'", "nosuid,nodev,noexec", "user_id=65534"]
    {
        assert!(said.contains(part), "{part:?} is not in:\n{said}");
    }
    assert_eq!(sandbox.digest("home/game/SCENE.MHK"), EDITED_SCENE);
}

#[test]
fn mount_fuse3_needs_no_helper() {
    in_private_namespace(&Sandbox::new(), "mkdir mnt; mount.fuse3 game mnt -t fuse.relicfs -o ro,rw,raw
        test -w mnt/SCENE.MHK/SND/1100.bin; grep 'mnt fuse.relicfs rw,nosuid,nodev' /proc/self/mounts; relicfs unmount mnt");
}

#[test]
fn with_allow_other_nobody_changes_an_archive_that_they_could_not_write() {
    let sandbox = Sandbox::new();
    in_private_namespace(
        &sandbox,
        r#"
        member() { setpriv --reuid 65533 --regid 65533 --groups 4242 "$@"; }
        mv game home; mkdir -m 700 home/shut; mkdir -m 777 home/shut/open; install -m 666 home/game/SCENE.MHK home/shut/open
        chown -R 0:4242 home/game; chmod 775 home/game; chmod 600 home/game/MUSIC.MHK; chmod 644 home/game/SCENE.MHK
        relicfs mount home mnt -o allow_other; S=mnt/game/SCENE.MHK; F=$S/tBMP/1100/0001.png
        user cat $F > /dev/null; fails user ls mnt/game/MUSIC.MHK; fails user cp edits/sprite-indexed.png $F; fails user rm -f $F

        # Names whose modes let anyone write.
        cat $S/NODE/1000.json > node; (umask 0; mkdir $S/tPAL; rm $S/NODE/1000.json; cat node > $S/NODE/1000.json; : > $S/NODE/2.json)
        echo '{"first": 0, "flags": 1, "colors": []}' | user tee mnt/new.json; fails user mv mnt/new.json $S/tPAL/1.json
        fails user cp mnt/new.json $S/tPAL/1.json; fails user cp node $S/NODE/2.json; fails user truncate -s 0 $S/NODE/1000.json
        # An archive that anyone could write, if they could reach it.
        relicfs mount home/shut/open other -o allow_other
        user cat other/SCENE.MHK/NODE/1000.json; fails user cp edits/sprite-indexed.png other/SCENE.MHK/tBMP/1100/0001.png
        test -z "$(find home -name '*.orig')"

        chmod 664 home/game/SCENE.MHK; sleep 1.1; fails user cp edits/sprite-indexed.png $F; member cp edits/sprite-indexed.png $F
        test $(stat -c %u:%g:%a $F) = 0:4242:664; test $(stat -c %u:%g:%a home/game/SCENE.MHK) = 0:4242:664"#,
    );
    assert_eq!(sandbox.digest("home/game/SCENE.MHK"), EDITED_SCENE);
}

#[test]
fn shells_complete_every_commands_options() {
    Sandbox::new().sh(r#"relicfs completions zsh > zsh; zsh -n zsh
        relicfs completions bash > completions
        source ./completions
        for command in $(relicfs --help | awk '/^  [a-z]/ && $1 != "help" {print $1}'); do
            relicfs $command -h | grep -oP '^ +(-., )?\K--[a-z-]+' > flags
            (set +u; COMP_WORDS=(relicfs $command --); COMP_CWORD=2; _relicfs relicfs -- $command; printf '%s\n' "${COMPREPLY[@]}") > bash
            XDG_DATA_HOME=$PWD fish --no-config -c "relicfs completions fish | source; complete -C 'relicfs $command --'" | cut -f1 > words
            for flag in $(< flags); do grep -qxe $flag bash; grep -qxe $flag words; grep -qe "[')]$flag[=[]" zsh; done
        done; test $command = completions"#);
}
