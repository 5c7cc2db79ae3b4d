"""Measures whether a random frame takes longer in a longer movie, when the cache is small."""

import random

from . import inputs
from .timing import Bench, print_times

NAME = "random frames at ten times the length"
FRAMES_PER_RUN = 200


def report(bench: Bench, frames: int) -> None:
    """Reads `movie.smk` and one of ten times its length once through, and then random frames of each."""
    if not bench.begin(NAME):
        return
    inputs.lengthen(bench.folder / "movie.smk", 10 * frames, bench.folder / "long.smk")
    names = {"long": inputs.frame_names(10 * frames), "movie": inputs.frame_names(frames)}
    times: dict[str, list[float]] = {"long": [], "movie": []}

    def read(point: str, chosen: list[str]) -> float:
        (bench.folder / "chosen").write_text("".join(f"{point}/{name}\n" for name in chosen))
        return bench.shell("xargs cat < chosen")

    try:
        for point, paths in names.items():
            bench.shell(f"relicfs mount {point}.smk {point} --cache-size 32M")
            read(point, paths)
        for run in range(bench.runs):
            for point, paths in names.items():
                times[point].append(read(point, random.Random(run).choices(paths, k=FRAMES_PER_RUN)))
    finally:
        peaks = [bench.unmount(point) for point in names]
    bench.shell("rm long.smk chosen")
    notes = f" for {FRAMES_PER_RUN}, peak {peaks[0]} MiB against {peaks[1]} MiB"
    print_times(NAME, times["long"], times["movie"], notes=notes)
