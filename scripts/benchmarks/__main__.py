"""Prints how many times as fast as its peer relicfs is: the median of alternating runs, and their range."""

import argparse
import shutil
import tempfile
from pathlib import Path

from . import inputs, jobs
from .timing import Bench, Job


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument(
        "sources", nargs="*", type=Path, help="movies, archives and game folders; without any, made-up ones"
    )
    parser.add_argument("--frames", type=int, help="lengthen each movie to this many by repeating its packets")
    parser.add_argument(
        "--scale", type=int, default=1, help="multiply the made-up game's archives, and then its resources"
    )
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", default="", help="a regular expression that picks jobs by name")
    return parser.parse_args()


def section(bench: Bench, title: str, work: list[Job]) -> None:
    print(title, flush=True)
    for job in work:
        bench.compare(job)


def time_movie(bench: Bench, movie: Path, frames: int | None) -> None:
    copy = bench.folder / "movie.smk"
    if frames:
        inputs.lengthen(movie, frames, copy)
    else:
        shutil.copyfile(movie, copy)
    title = f"{movie.name}, {inputs.frame_count(copy)} frames, {copy.stat().st_size / 1e6:.0f} MB, against FFmpeg"
    section(bench, title, jobs.for_movie(bench.folder))


def time_game(bench: Bench, game: Path) -> None:
    size = sum(path.stat().st_size for path in game.rglob("*"))
    section(bench, f"{game.name}, {size / 1e6:.0f} MB, against extract_mohawk", jobs.for_game(game))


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
        bench.shell("relicfs demo demo; relicfs unmount demo/mnt")
        time_movie(bench, folder / "demo/game/INTRO.SMK", arguments.frames or 4058)

    archives = [path for path in sources if path.is_file() and path not in movies]
    for archive in archives or [inputs.TEST_GAME / "BIGBANK.MHK"]:
        section(bench, f"{archive.name}, against gzip -6", jobs.for_bank(folder, archive))

    games = [path for path in sources if path.is_dir()]
    for game in games:
        time_game(bench, game)
    if not games:
        for count, fullness in sorted({(21, 1), (21 * arguments.scale, 1), (21, arguments.scale)}):
            game = folder / f"{count} archives of {218 * fullness} resources"
            inputs.make_game(game, count, fullness)
            time_game(bench, game)
            shutil.rmtree(game)


with tempfile.TemporaryDirectory(prefix="relicfs-bench-") as scratch:
    main(Path(scratch))
