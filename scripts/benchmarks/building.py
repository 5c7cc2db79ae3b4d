"""Times mounting a disc image, and building a game from an image and from a complete tree."""

import shutil

from . import inputs
from .timing import Bench, Job, folder_size

ARCHIVES_OF_ZOOMBINIS = 21
MEGABYTES_PER_ARCHIVE = 3.15


def peak_memory(bench: Bench, name: str, command: str) -> None:
    if bench.begin(name):
        bench.shell(f"/usr/bin/time -f %M -o peak {command}; rm -r ours")
        print(f"  {name:42} peak {int((bench.folder / 'peak').read_text()) // 1024} MiB", flush=True)


def time_image(bench: Bench, megabytes: int) -> None:
    def prepare() -> str:
        inputs.make_game(bench.folder / "disc", round(megabytes / MEGABYTES_PER_ARCHIVE), 1)
        bench.shell("genisoimage -quiet -J -R -o disc.iso disc; sync")
        return f"A disc image of {(bench.folder / 'disc.iso').stat().st_size / 1e6:.0f} MB"

    bench.section(prepare)
    bench.compare(
        Job(
            "mounting an image, against its folder",
            "relicfs mount disc.iso mnt --read-only; ls -l mnt",
            "relicfs mount disc peer --read-only; ls -l peer",
            after="relicfs unmount peer",
        )
    )
    bench.compare(
        Job(
            "building from an image, against xorriso",
            "relicfs build disc.iso ours; sync",
            "xorriso -osirrox on -indev disc.iso -extract / peer 2> /dev/null; sync",
            after="rm -rf ours peer; sync",
        )
    )
    peak_memory(bench, "building from an image, memory", "relicfs build disc.iso ours")
    bench.shell("rm -rf disc disc.iso")


def time_tree(bench: Bench, scale: int) -> None:
    game = bench.folder / "whole"

    def prepare() -> str:
        inputs.make_game(game, ARCHIVES_OF_ZOOMBINIS * scale, 1)
        bench.shell("relicfs extract --complete whole tree; sync")
        return f"The complete tree of a game of {folder_size(game) / 1e6:.0f} MB"

    bench.section(prepare)
    bench.compare(
        Job(
            "building from a tree, against verify",
            "relicfs build tree ours",
            "relicfs verify whole",
            after="diff -r whole ours; rm -r ours",
        )
    )
    peak_memory(bench, "building from a tree, memory", "relicfs build tree ours")
    for folder in [game, bench.folder / "tree"]:
        if folder.exists():
            shutil.rmtree(folder)
