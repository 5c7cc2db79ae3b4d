# Sets up a private mount namespace for `Sandbox::sh_as_root`.

source "$PRELUDE"

# Runs a command as nobody, who owns the folder `home`.
user() {
    setpriv --reuid 65534 --regid 65534 --clear-groups env XDG_STATE_HOME="$PWD/home/state" "$@"
}

# Prints the process id of the daemon of a mount that belongs to nobody.
daemon_of() {
    user relicfs status "$1" --json | awk '/"pid"/ {print $2 + 0}'
}

# Detaches every mount of relicfs from this namespace.
detach_mounts() {
    awk '$3 == "fuse.relicfs" {print $2}' /proc/self/mounts | xargs -r -n1 umount -cl 2> /dev/null || true
}

# The namespace starts with copies of the other tests' mounts, which would keep their daemons alive.
detach_mounts
trap 'detach_mounts; chown -R --reference=script home' EXIT

# Anyone may open this namespace's /dev/fuse.
mkdir -p devices
mount -t tmpfs none devices
mknod -m 666 devices/fuse c 10 229
mount --bind devices/fuse /dev/fuse

# Nobody needs a home, and a copy of relicfs that it can reach.
mkdir -p bin home
cp "$(command -v relicfs)" bin
PATH=$PWD/bin:$PATH
chmod 755 .
chown 65534:65534 home
