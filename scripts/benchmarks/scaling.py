"""Measures the costs that must stay in proportion to their jobs."""

import random
import shlex
import shutil
import struct
from pathlib import Path

from . import inputs
from .timing import Bench, Job

SCENE = inputs.TEST_GAME / "SCENE.MHK"
SPRITE = "tBMP/1200/0003.png"


def write_sprites(bench: Bench, folder: str, banks: int, sprites: int) -> None:
    """Writes a folder to import, which holds new banks of copies of one small sprite."""
    if not (bench.folder / "sprite").exists():
        bench.shell(f"relicfs extract {shlex.quote(str(SCENE))} sprite {SPRITE}")
    for bank in range(banks):
        out = bench.folder / folder / f"tBMP/{2000 + bank}"
        out.mkdir(parents=True)
        for number in range(1, sprites + 1):
            shutil.copyfile(bench.folder / "sprite" / SPRITE, out / f"{number:04}.png")


def write_archives(bench: Bench, count: int) -> None:
    """Writes a game of that many tiny archives, and a folder with an edit for each."""
    game = bench.folder / f"archives{count}"
    game.mkdir()
    for number in range(count):
        inputs.write_archive([(b"DATA", 1, b"old")], game / f"{number}.MHK")
        edits = bench.folder / f"edits{count}/{number}.MHK/DATA"
        edits.mkdir(parents=True)
        (edits / "1.bin").write_bytes(b"new")


def tenfold(name: str, command: str, before: str, small: int) -> Job:
    """Compares a command at two sizes. `$N` in it and in `before` stands for the size."""

    def at(text: str, size: int) -> str:
        return text.replace("$N", str(size))

    prepare = f"{at(before, small)}; {at(before, 10 * small)}; sync"
    return Job(f"ten times the {name}", at(command, 10 * small), at(command, small), prepare)


def time_tenfold(bench: Bench) -> None:
    def prepare() -> str:
        for count in (400, 4000):
            write_archives(bench, count)
            write_sprites(bench, f"bank{count}", 1, count)
            write_sprites(bench, f"banks{count}", count // 100, 100)
            bench.shell(
                f"cp {shlex.quote(str(SCENE))} modded{count}.mhk; relicfs import banks{count} modded{count}.mhk"
                f" 2> warnings; relicfs mod create modded{count}.mhk mod{count}.zip"
            )
        return "4,000 of something, against 400"

    bench.section(prepare)
    scene = f"rm -rf work$N; mkdir work$N; cp {shlex.quote(str(SCENE))} work$N/modded$N.mhk"
    game = "rm -rf work$N; cp -r archives$N work$N"
    for name, command, before in [
        ("sprites, imported", "relicfs import bank$N work$N/modded$N.mhk 2> warnings", scene),
        ("archives, imported", "relicfs import edits$N work$N", game),
        ("files of a mod, created", "relicfs mod create modded$N.mhk new$N.zip", "rm -f new$N.zip"),
        ("files of a mod, installed", "relicfs mod install mod$N.zip work$N/modded$N.mhk 2> warnings", scene),
        (
            "files of a mod, removed",
            "relicfs mod remove mod$N.zip work$N/modded$N.mhk 2> warnings",
            f"{scene}; relicfs mod install mod$N.zip work$N/modded$N.mhk 2> warnings",
        ),
    ]:
        bench.compare(tenfold(name, command, before, 400))


def peak_megabytes(bench: Bench, command: str) -> float:
    bench.shell(f"/usr/bin/time --output peak --format %M {command}")
    return int((bench.folder / "peak").read_text()) * 1024 / 1e6


def report_memory(bench: Bench) -> None:
    def prepare() -> str:
        for count in (400, 4000):
            write_sprites(bench, f"tiny{count}", count // 100, 100)
            archive = f"tiny{count}.mhk"
            bench.shell(f"cp {shlex.quote(str(SCENE))} {archive}; relicfs import tiny{count} {archive} 2> warnings")
        return "Memory for 4,000 tiny sprites, against 400"

    bench.section(prepare)
    for name, command in [("extract", "extract tiny$N.mhk out$N"), ("mod create", "mod create tiny$N.mhk out$N.zip")]:
        if bench.begin(f"memory of {name}"):
            few = peak_megabytes(bench, "relicfs " + command.replace("$N", "400"))
            many = peak_megabytes(bench, "relicfs " + command.replace("$N", "4000"))
            print(f"  {'memory of ' + name:42} {many / few:7.2f}x  {many:.0f} MB against {few:.0f} MB")


def report_listing(bench: Bench, movie: Path) -> None:
    """Lists eight movies of 60,000 frames, and compares the daemon's peak with its cache."""
    bench.section(lambda: "A mount with --cache-size 32M")
    name = "memory of listing 480,000 frames"
    if not bench.begin(name):
        return
    (bench.folder / "long").mkdir()
    inputs.lengthen(movie, 60_000, bench.folder / "long/0.smk")
    bench.shell("for n in 1 2 3 4 5 6 7; do ln long/0.smk long/$n.smk; done")
    bench.shell("relicfs mount long mnt --cache-size 32M; find mnt -name '*.png'")
    peak = bench.unmount()
    print(f"  {name:42} {peak / 32:7.2f}x the cache  {peak} MiB")
    bench.shell("rm -r long")


def report_repainting(bench: Bench, movie: Path) -> None:
    """Saves new noise over one corner of a frame again and again, and watches the movie's size."""
    bench.section(lambda: f"{movie.name}, against its size after the first save")
    name = "largest size in 150 saves of one patch"
    if not bench.begin(name):
        return
    shutil.copyfile(movie, bench.folder / "patched.smk")
    bench.shell("relicfs mount patched.smk mnt; cp mnt/frames/00002.png frame.png")
    bench.shell("ffmpeg -v error -y -i frame.png -f rawvideo frame.raw")
    width, height = struct.unpack_from("<II", movie.read_bytes(), 4)
    pixels = bytearray((bench.folder / "frame.raw").read_bytes())
    noise = random.Random(1)
    sizes = []
    for _ in range(150):
        for row in range(16):
            pixels[row * width : row * width + 16] = noise.randbytes(16)
        (bench.folder / "frame.raw").write_bytes(pixels)
        raw = f"-f rawvideo -pix_fmt pal8 -s {width}x{height} -i frame.raw"
        bench.shell(f"ffmpeg -v error -y {raw} frame.png; cp frame.png mnt/frames/00002.png")
        sizes.append((bench.folder / "patched.smk").stat().st_size)
    bench.unmount()
    print(f"  {name:42} {max(sizes) / sizes[0]:7.2f}x  {max(sizes)} bytes against {sizes[0]}")
    bench.shell("rm patched.smk* frame.png frame.raw")
