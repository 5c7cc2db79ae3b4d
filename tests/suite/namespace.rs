//! For tests that need root, other users or mounts of their own.

use crate::sandbox::Sandbox;

/// Runs `script` as root with its own mounts and its own `/dev/fuse`, which anyone may open.
/// `user` runs a command as nobody.
#[track_caller]
pub fn in_private_namespace(sandbox: &Sandbox, script: &str) -> String {
    let prelude = r#"source "$PRELUDE"
        user() { setpriv --reuid 65534 --regid 65534 --clear-groups env XDG_STATE_HOME=$PWD/home/state "$@"; }
        release() { awk '$3 == "fuse.relicfs" {print $2}' /proc/self/mounts | xargs -r -n1 umount -cl 2> /dev/null || true; }
        release; trap 'release; chown -R --reference=script home' EXIT
        mkdir -p devices bin home; mount -t tmpfs none devices; mknod -m 666 devices/fuse c 10 229; mount --bind devices/fuse /dev/fuse
        cp $(command -v relicfs) bin; PATH=$PWD/bin:$PATH; chmod 755 .; chown 65534:65534 home
    "#;
    sandbox.write("script", format!("{prelude}\n{script}"));
    sandbox.sh("$(test $UID = 0 || echo sudo -E) env PATH=$PATH unshare --mount --propagation private bash script 2>&1")
}
