"""Prints how relicfs compares with a peer at each job: the median of alternating runs, and their range."""

import argparse
import shlex
import shutil
import tempfile
from pathlib import Path

from . import building, checks, gallery, inputs, jobs, quantizing, rewrites, scaling, seeking
from .timing import Bench, folder_size

USUAL_FRAMES = 4058


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument(
        "sources", nargs="*", type=Path, help="movies, archives and game folders; without any, made-up ones"
    )
    parser.add_argument("--frames", type=int, help="lengthen each movie to this many by repeating its packets")
    parser.add_argument(
        "--scale", type=int, default=1, help="multiply the made-up game's archives, and then its resources"
    )
    parser.add_argument("--megabytes", type=int, default=600, help="the size of the made-up large archive and image")
    parser.add_argument("--still", type=Path, help="a nearly still movie; without it, a made-up one")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", default="", help="a regular expression that picks jobs by name")
    return parser.parse_args()


def copy_movie(bench: Bench, movie: Path, frames: int) -> str:
    """Makes `movie.smk` with that many frames, and returns a title for its jobs."""
    copy = bench.folder / "movie.smk"
    if frames == inputs.frame_count(movie):
        shutil.copyfile(movie, copy)
    else:
        inputs.lengthen(movie, frames, copy)
    jobs.write_orders(bench.folder, frames)
    return f"{movie.name}, {frames} frames, {copy.stat().st_size / 1e6:.0f} MB, against FFmpeg unless another is named"


def time_movie(bench: Bench, movie: Path | None, length: int | None) -> None:
    """Times a movie, or the demo's if there is none."""
    frames = length or (inputs.frame_count(movie) if movie else USUAL_FRAMES)
    has_sound = movie is None or inputs.has_sound(movie)

    def prepare() -> str:
        if movie is None:
            bench.shell("relicfs demo demo; relicfs unmount demo/mnt")
        return copy_movie(bench, movie or bench.folder / "demo/game/INTRO.SMK", frames)

    bench.section(prepare)
    for job in jobs.for_movie(frames, has_sound):
        bench.compare(job)
    seeking.report(bench, frames)
    quantizing.report(bench, frames)
    frame = "mnt/" + inputs.frame_names(frames)[min(40, frames - 1)]
    # A frame may be blank, and then flipping it would change nothing.
    marked = f"convert {frame} -flip -fill white -draw 'rectangle 0,0 7,7' png:new"
    checks.report(bench, "a frame", "movie.smk", marked, frame)
    if has_sound:
        sound = "mnt/soundtrack.wav"
        quieter = f"ffmpeg -v error -i {sound} -af volume=0.9 -f wav new"
        checks.report(bench, "a soundtrack", "movie.smk", quieter, sound)


def time_still_movie(bench: Bench, movie: Path | None, length: int | None) -> None:
    """Times a nearly still movie, or one of a small square that crosses a plain ground."""
    frames = length or (inputs.frame_count(movie) if movie else USUAL_FRAMES)

    def prepare() -> str:
        if movie is None:
            scene = "color=navy:640x480[ground];color=white:16x16[square];[ground][square]overlay=x=4*n:y=232"
            bench.shell(f"mkdir still; ffmpeg -v error -filter_complex '{scene}' -frames:v 150 still/%03d.png")
            bench.shell("relicfs encode-movie still still.smk; rm -r still")
        return copy_movie(bench, movie or bench.folder / "still.smk", frames)

    bench.section(prepare)
    for job in jobs.for_still_movie(frames):
        bench.compare(job)


def time_bank(bench: Bench, archive: Path) -> None:
    bench.section(lambda: f"{archive.name}, against gzip -6")
    if bench.begin(jobs.SPRITE_JOB):
        for job in jobs.for_bank(bench.folder, archive):
            bench.compare(job)


def time_checks(bench: Bench) -> None:
    bench.section(lambda: "Archives, with and without the check")
    for name, source, sprite in [
        ("a 2 MB bank", inputs.TEST_GAME / "BIGBANK.MHK", "mnt/tBMP/11000/0002.png"),
        ("a small archive", inputs.TEST_GAME / "SCENE.MHK", "mnt/tBMP/1100/0002.png"),
    ]:
        checks.report(bench, name, shlex.quote(str(source)), f"convert {sprite} -flop png:new", sprite)


def time_large_archive(bench: Bench, megabytes: int) -> None:
    def prepare() -> str:
        inputs.make_large_archive(bench.folder / "large.mhk", megabytes)
        return f"An archive of {megabytes} MB"

    bench.section(prepare)
    sprite = "mnt/tBMP/1100/0002.png"
    checks.report(bench, f"a {megabytes} MB archive", "large.mhk", f"convert {sprite} -flop png:new", sprite)
    rewrites.report(bench)
    bench.shell("rm -f large.mhk")


def time_game(bench: Bench, game: Path, made_up: tuple[int, int] | None = None) -> None:
    """Times a game. A made-up one is first written there, with that many archives of that fullness."""

    def prepare() -> str:
        if made_up:
            inputs.make_game(game, *made_up)
        return f"{game.name}, {folder_size(game) / 1e6:.0f} MB, against extract_mohawk"

    bench.section(prepare)
    for job in jobs.for_game(game):
        bench.compare(job)
    if made_up and game.exists():
        shutil.rmtree(game)


def is_movie(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(3) == b"SMK"


def main(folder: Path) -> None:
    arguments = parse_arguments()
    bench = Bench(folder, arguments.runs, arguments.only)
    sources = [path.resolve() for path in arguments.sources]
    movies = [path for path in sources if is_movie(path)]
    for movie in movies:
        time_movie(bench, movie, arguments.frames)
    if not movies:
        time_movie(bench, None, arguments.frames)
    time_still_movie(bench, arguments.still, arguments.frames)

    archives = [path for path in sources if path.is_file() and path not in movies]
    for archive in archives or [inputs.TEST_GAME / "BIGBANK.MHK"]:
        time_bank(bench, archive)
    time_checks(bench)
    gallery.report(bench)
    scaling.time_tenfold(bench)
    scaling.report_memory(bench)
    scaling.report_listing(bench, inputs.TEST_MOVIES / "ring.smk")
    for movie in movies or [inputs.TEST_MOVIES / "ring.smk"]:
        scaling.report_repainting(bench, movie)
    time_large_archive(bench, arguments.megabytes)
    building.time_image(bench, arguments.megabytes)
    for scale in sorted({1, arguments.scale}):
        building.time_tree(bench, scale)

    games = [path for path in sources if path.is_dir()]
    for game in games:
        time_game(bench, game)
    if not games:
        for count, fullness in sorted({(21, 1), (21 * arguments.scale, 1), (21, arguments.scale)}):
            game = folder / f"{count} archives of {218 * fullness} resources"
            time_game(bench, game, (count, fullness))


with tempfile.TemporaryDirectory(prefix="relicfs-bench-") as scratch:
    main(Path(scratch))
