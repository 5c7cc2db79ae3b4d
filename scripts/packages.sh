# shellcheck shell=bash
# Holds the functions that the scripts here share.

# These are the programs that the tests drive.
# shellcheck disable=SC2034
TEST_PACKAGES=(
    bchunk binutils chromium desktop-file-utils dpkg-dev exfat-fuse exfatprogs ffmpeg fish fonts-dejavu-core
    fuse3 gcc genisoimage git imagemagick libc6-dev libglib2.0-bin man-db ntfs-3g optipng p7zip-full python3
    python3-pil rsync scummvm scummvm-tools shared-mime-info sox strace unzip vim xdotool xorriso xvfb
    zip zsh
)
# These build relicfs.exe, and run it.
# shellcheck disable=SC2034
WINDOWS_PACKAGES=(gcc-mingw-w64-x86-64-win32 imagemagick p7zip-full unzip wine64)

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Runs apt-get, and waits up to ten minutes for another program to let go of apt's locks. apt's own
# option for that covers only one of them.
apt_get() {
    local output deadline=$((SECONDS + 600))
    until output=$(as_root env LC_ALL=C DEBIAN_FRONTEND=noninteractive apt-get -qq "$@" 2>&1); do
        if [[ $output != *"Could not get lock"* ]] || ((SECONDS > deadline)); then
            echo "$output" >&2
            return 1
        fi
        echo "Waiting for another program to finish with apt" >&2
        sleep 5
    done
}

# Installs those of the named Debian packages that are missing.
need_packages() {
    local package missing=()
    for package in "$@"; do
        dpkg-query -W -f '${Status}' "$package" 2> /dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing with apt: ${missing[*]}" >&2
    apt_get update
    apt_get install --yes --no-install-recommends "${missing[@]}"
}

# Builds the release binary, and puts it first on PATH.
build_release() {
    local project
    project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
    (cd "$project" && cargo build --release --locked "$@")
    binaries=$(cd "$project" && cd "${CARGO_TARGET_DIR:-target}/release" && pwd)
    PATH=$binaries:$PATH
}
