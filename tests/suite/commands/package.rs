//! Tests the Debian package, mount(8), fstab and the shells' completions.

use crate::support::{EDITED_SCENE, Sandbox, project};

/// Returns a sandbox in which the Debian package of the program is unpacked as `package`.
fn with_package() -> Sandbox {
    let sandbox = Sandbox::new();
    let script = project("scripts/package");
    let program = env!("CARGO_BIN_EXE_relicfs");
    // Compressing a program that is built for debugging would take most of the test's time.
    let make = format!("DPKG_DEB_COMPRESSOR_TYPE=none {} {program} .", script.display());
    let package = sandbox.sh(&make).stdout();
    sandbox.sh(&format!("dpkg-deb --field {package} Depends")).assert_says("fuse3");
    sandbox.sh(&format!("dpkg-deb --extract {package} package"));
    sandbox
}

#[test]
fn the_package_has_its_files_and_serves_mount_and_fstab() {
    let sandbox = with_package();
    sandbox.sh("man -l package/usr/share/man/man1/relicfs.1.gz").assert_says("relicfs mount");
    for folder in ["man/man8", "applications", "mime/packages", "bash*/*", "zsh/*", "fish/*"] {
        sandbox.sh(&format!("ls package/usr/share/{folder}/*relicfs*"));
    }
    let helper = sandbox.path("package/usr/sbin/mount.fuse.relicfs").canonicalize().unwrap();
    assert_eq!(helper, sandbox.path("package/usr/bin/relicfs"));

    let script = r#"
        # The helper is laid over /usr/sbin for this namespace alone.
        mkdir sbin mnt
        mount -t tmpfs -o mode=755 none sbin
        cp -a /usr/sbin/. sbin
        ln -sf $PWD/package/usr/bin/relicfs sbin/mount.fuse.relicfs
        mount --bind sbin /usr/sbin

        sprite=SCENE.MHK/tBMP/1100/0001.png
        mount --fake -t fuse.relicfs game mnt
        test ! -e mnt/$sprite
        fails mount -t fuse.relicfs game mnt -o colour
        mount -s -t fuse.relicfs game mnt -o ro,cache-size=64M,colour
        fails touch mnt/$sprite
        relicfs status mnt
        test "$(findmnt -rno SOURCE,FSTYPE mnt)" = "$PWD/game fuse.relicfs"
        df mnt | grep "^$PWD/game "
        test "$(relicfs status)" = "$PWD/game is mounted at $PWD/mnt"
        test "$(user relicfs status)" = "nothing is mounted"
        umount mnt

        mv game mnt home
        chown -R 65534:65534 home
        options=defaults,noauto,user,nofail,x-gvfs-show,previews
        echo "$PWD/home/game $PWD/home/mnt fuse.relicfs $options 0 0" > fstab
        mount --bind fstab /etc/fstab
        user mount $PWD/home/mnt
        grep home/mnt /proc/self/mounts
        user cp edits/sprite-indexed.png home/mnt/$sprite
        user test -d home/mnt/SCENE.MHK/previews
        user umount $PWD/home/mnt"#;
    sandbox
        .sh_as_root(script)
        .assert_says("'colour'")
        .assert_says("Read-only file system")
        .assert_says(" of 64 MiB")
        .assert_says("nosuid,nodev,noexec")
        .assert_says("user_id=65534");
    assert_eq!(sandbox.digest("home/game/SCENE.MHK"), EDITED_SCENE);
}

#[test]
fn mount_fuse3_needs_no_helper() {
    let script = "
        mkdir mnt
        mount.fuse3 game mnt -t fuse.relicfs -o ro,rw,raw
        test -w mnt/SCENE.MHK/SND/1100.bin
        cat /proc/self/mounts
        relicfs unmount mnt";
    Sandbox::new().sh_as_root(script).assert_says("mnt fuse.relicfs rw,nosuid,nodev");
}

/// Returns the names of the commands that `--help` lists.
fn commands(sandbox: &Sandbox) -> Vec<String> {
    let mut names = sandbox.sh(r"relicfs --help | grep -oP '^  \K[a-z][a-z-]*'").lines();
    names.retain(|name| name != "help");
    assert_eq!(names.last().unwrap(), "completions");
    names
}

#[test]
fn shells_complete_every_commands_options() {
    let sandbox = Sandbox::empty();
    for shell in ["bash", "zsh", "fish"] {
        sandbox.write(
            &format!("for-{shell}"),
            sandbox.relicfs(&format!("completions {shell}")).bytes(),
        );
    }
    sandbox.sh("zsh -n for-zsh");
    let for_zsh = sandbox.read_text("for-zsh");

    for command in commands(&sandbox) {
        let by_bash = sandbox.sh(&format!(
            r#"set +u
            source ./for-bash
            COMP_WORDS=(relicfs {command} --)
            COMP_CWORD=2
            _relicfs relicfs -- {command}
            printf '%s\n' "${{COMPREPLY[@]}}""#
        ));
        let ask_fish = format!("source ./for-fish; complete -C 'relicfs {command} --'");
        let by_fish =
            sandbox.sh(&format!("XDG_DATA_HOME=$PWD fish --no-config -c \"{ask_fish}\" | cut -f1"));
        let flags =
            sandbox.sh(&format!(r"relicfs {command} -h | grep -oP '^ +(-., )?\K--[a-z-]+'"));
        for flag in flags.lines() {
            assert!(by_bash.lines().contains(&flag), "bash lacks {command} {flag}");
            assert!(by_fish.lines().contains(&flag), "fish lacks {command} {flag}");
            let spellings = [format!("{flag}="), format!("{flag}[")];
            assert!(spellings.iter().any(|it| for_zsh.contains(it)), "zsh lacks {command} {flag}");
        }
    }
}
