"""Measures how much of a save goes to checking the new file."""

import filecmp
import re
import statistics

from .timing import Bench


def report(bench: Bench, name: str, source: str, prepare: str, path: str) -> None:
    """Saves `new` at `path` in a copy of `source`, and reads the check's time from the mount's log.

    The check runs while the disk syncs, so this is the most that it can add.
    """
    if not bench.begin(f"the check of {name}"):
        return
    shares, saves = [], []
    for _ in range(bench.runs):
        try:
            bench.shell(f"install -m 644 {source} checked; RELICFS_LOG=relicfs=debug relicfs mount checked mnt")
            bench.shell(f"{prepare}; cp checked checked.orig; sync")
            save = bench.shell(f"cp new {path}")
        finally:
            bench.unmount()
        # A save that changes nothing is not checked, and the log would give an earlier save's time.
        if filecmp.cmp(bench.folder / "checked", bench.folder / "checked.orig", shallow=False):
            raise RuntimeError(f"saving {name} changed nothing, so there is no check to time")
        logs = (bench.folder / "state/relicfs").glob("mnt-*/log")
        log = max(logs, key=lambda path: path.stat().st_mtime).read_text()
        check = int(re.findall(r"the check took (\d+) us", log)[-1]) / 1e6
        shares.append(100 * check / (save - check))
        saves.append(save)
        bench.shell("rm checked checked.orig new")
    print(
        f"  the check of {name:29} {statistics.median(shares):6.1f} % ({min(shares):.1f} to {max(shares):.1f})"
        f"  on a save of {statistics.median(saves):.3f} s",
        flush=True,
    )
