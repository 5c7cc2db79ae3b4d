# shellcheck shell=bash disable=SC2154
# Holds the checks of relicfs.exe. scripts/test-windows sets up Wine, and then sources this.
# The folders `linux` and `windows` start with the same game, and must stay the same.

data=$project/tests/data
cd "$work" || exit
set -E
trap 'echo "failed at line $LINENO of ${BASH_SOURCE[0]}: $BASH_COMMAND" >&2' ERR

on_linux() { (cd "$work/linux" && "$linux_binary" "$@"); }
on_windows() { (cd "$work/windows" && "$wine" ../bin/relicfs.exe "$@"); }

# Compares the two folders. A hidden `.relicfs` notes where its extract came from, so it differs.
same_files() { diff --recursive --exclude=.relicfs linux windows; }

# Runs a command on both systems, and compares what it prints and the files that it leaves.
on_both() {
    on_linux "$@" > linux.out
    on_windows "$@" > windows.out
    diff linux.out windows.out
    same_files
}

# `fails_with WORDS COMMAND...` checks that the command exits 1, and says those words.
fails_with() {
    local words=$1 status=0
    shift
    "$@" > failure.out 2>&1 || status=$?
    if [ $status != 1 ] || ! grep -qF -- "$words" failure.out; then
        echo "expected status 1 and \"$words\", but got $status and: $(cat failure.out)" >&2
        return 1
    fi
}

# `add_edit FILE PATH` puts a file of tests/data/edits in the folder `edits`.
add_edit() { install -D -m 644 "$data/edits/$1" "edits/$2"; }

echo "The README has Windows' line endings"
test "$(grep -c $'\r$' bin/README.txt)" = "$(wc -l < "$project/packaging/README-windows.txt")"

echo "It verifies, lists and extracts the game"
mkdir linux
cp -r "$data/game" linux/game
install -D -m 644 "$data/movies/ring.smk" "linux/game/Vidéo clips/ring.smk"
cp -r linux windows
cp -r linux/game original
on_both verify game
on_both ls --json game
on_both extract game tree
test -s windows/tree/SCENE.MHK/tBMP/1100/0001.png

echo "It imports edits"
add_edit sprite-resized.png SCENE.MHK/tBMP/1100/0001.png
add_edit backdrop-rgb.png SCENE.MHK/tBMP/1000.png
add_edit extra-frame.json SCENE.MHK/SCRB/1101.json
add_edit new-program.mid MUSIC.MHK/tMID/30000.mid
frames="Vidéo clips/ring.smk/frames"
install -D -m 644 "linux/tree/$frames/00002.png" "edits/$frames/00001.png"
on_both import ../edits game
test "$(wc -l < windows.out)" = 5
on_both diff --json game
cp -r linux/game edited
on_linux mod create game ../mod.zip

echo "It makes a mod with the same bytes"
on_windows mod create game ../same/mod.zip
cmp mod.zip same/mod.zip

echo "It reverts a path that is typed with backslashes, and then everything"
on_linux revert game SCENE.MHK/tBMP/1100 > linux.out
on_windows revert game 'SCENE.MHK\tBMP\1100' > windows.out
diff linux.out windows.out
same_files
on_linux revert game
on_windows revert game
diff --recursive --exclude='*.orig' original windows/game
compgen -G "$WINEPREFIX/drive_c/users/*/AppData/Local/relicfs/SCENE.MHK-*/reverted/*-SCENE.MHK"

echo "It installs and removes a mod that was made on Linux"
rm -r {linux,windows}/game
cp -r original linux/game
cp -r original windows/game
on_both mod install ../mod.zip game
diff --recursive --exclude=.relicfs-mods edited windows/game
on_both mod remove ../mod.zip game
diff --recursive --exclude='*.orig' original windows/game

echo "It lists, upgrades and merges mods, and removes them by name"
cp -r original author
"$linux_binary" extract author first SCENE.MHK/REGS/9000.json "$frames/00003.png"
cp -r first other
mogrify -fill white -draw 'rectangle 0,0 3,3' "first/$frames/00003.png"
sed -i 's/\[[-0-9]*/[77/' first/SCENE.MHK/REGS/9000.json
"$linux_binary" import first author
"$linux_binary" mod create author first.zip --name Défi --version 1
"$linux_binary" mod create author packed/mod SCENE.MHK --name Défi --version 2
7z a -mm=Deflate64 second.zip packed > /dev/null
sed -i 's/[-0-9]*\]/88]/' other/SCENE.MHK/REGS/9000.json
"$linux_binary" import other author
"$linux_binary" mod create author other.zip --name Other
unzip -l first.zip | grep -q 00003.patch.png
on_both mod install ../first.zip game
on_both mod install ../other.zip game
on_both mod install ../second.zip game
on_both mod list game
test "$(grep -c whole windows.out)" = 2
on_both mod remove Other game
on_both mod remove Défi game
diff --recursive --exclude='*.orig' original windows/game
chmod a-w windows/game/SCENE.MHK
fails_with "clear Read-only" on_windows mod install ../first.zip game
chmod u+w windows/game/SCENE.MHK

echo "It changes nothing while the game is running"
while_playing() {
    (cd windows && "$wine" ../bin/running_game.exe game/SCENE.MHK "..\\bin\\relicfs.exe $*")
}
fails_with "close the game" while_playing import ../edits game
fails_with "close the game" while_playing mod install ../mod.zip game
same_files

echo "Two at once lose none of each other's edits"
mkdir -p one/SCENE.MHK two/SCENE.MHK
cp -r edits/SCENE.MHK/tBMP one/SCENE.MHK
cp -r edits/SCENE.MHK/SCRB two/SCENE.MHK
on_windows import ../one game &
on_windows import ../two game
wait $!
test "$(on_windows diff game | wc -l)" = 3

echo "It refuses mounts, drives in a path, and the names of devices"
fails_with "needs Linux" on_windows mount game mnt
fails_with "from the root" on_windows ls game 'SCENE.MHK\C:\windows'
mkdir -p device/NUL
echo bytes > device/NUL/1.bin
cp original/MUSIC.MHK windows/device.mhk
on_linux import ../device ../windows/device.mhk
fails_with "for a device" on_windows extract device.mhk device-tree
test -s windows/device-tree/tMID/30000.mid
test ! -e windows/device-tree/NUL
fails_with "for a device" on_windows mod create device.mhk device-mod
test ! -e windows/device-mod

echo "Ctrl-C removes the temporary file"
# An archive may have bytes after its end. So many of them make a save last long enough.
mkdir big
cp original/SCENE.MHK big
truncate --size 1G big/SCENE.MHK
"$wine" bin/relicfs.exe import two big &
until compgen -G 'big/.relicfs-tmp-*' > /dev/null; do
    kill -0 $!
    sleep 0.01
done
kill -INT $!
status=0
wait $! || status=$?
# This is the low byte of STATUS_CONTROL_C_EXIT.
test $status = 58
"$wineserver" --kill
"$wineserver" --wait
test "$(ls -A big)" = SCENE.MHK

echo "All checks of relicfs.exe passed"
