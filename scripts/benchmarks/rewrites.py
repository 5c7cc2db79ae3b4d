"""Counts how often an archive is rewritten when many programs save into it at once."""

import statistics

from .timing import Bench

SPRITES = 90
NAME = f"{SPRITES} sprites by xargs -P16 mogrify"


def report(bench: Bench) -> None:
    """Flops sprites in a copy of `large.mhk`, and asks the mount how many commits that took."""
    if not bench.begin(NAME):
        return
    counts, times = [], []
    for _ in range(bench.runs):
        try:
            bench.shell("cp large.mhk edited.mhk; relicfs mount edited.mhk mnt; sync")
            bench.shell(f"find mnt/tBMP -mindepth 2 -name '*.png' | sort | sed -n 1,{SPRITES}p > sprites")
            bench.shell(f"test $(wc -l < sprites) = {SPRITES}")
            times.append(bench.shell("xargs -P16 -n1 mogrify -flop < sprites"))
            counts.append(bench.status_number("commits"))
        finally:
            bench.unmount()
        bench.shell("rm edited.mhk* sprites")
    print(
        f"  {NAME:42} {statistics.median(counts):7.0f}  rewrites ({min(counts)} to {max(counts)})"
        f"  {statistics.median(times):.3f} s",
        flush=True,
    )
