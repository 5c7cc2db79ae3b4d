"""Runs two commands in turn, and prints how their times compare."""

import json
import re
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Job:
    """Shell commands. Only `ours` and `peer` are timed, and `$RUN` counts the runs from 0."""

    name: str
    ours: str
    peer: str
    before: str = ""
    after: str = ""
    # This runs once, ahead of all the runs.
    setup: str = ""
    # These are the folders that we and the peer write, if their sizes are to be compared.
    outputs: tuple[str, str] | None = None


def folder_size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def print_times(name: str, ours: list[float], peer: list[float], notes: str = "") -> None:
    """Prints the median of our time over the peer's and its range, and then the median seconds of both."""
    ratios = [own / theirs for own, theirs in zip(ours, peer, strict=True)]
    print(
        f"  {name:42} {statistics.median(ratios):7.3g}x the time"
        f" ({min(ratios):.3g} to {max(ratios):.3g})"
        f"  {statistics.median(ours):.3f} s against {statistics.median(peer):.3f} s{notes}",
        flush=True,
    )


class Bench:
    def __init__(self, folder: Path, runs: int, only: str) -> None:
        self.folder, self.runs, self.only = folder, runs, only
        self.pending_section: Callable[[], str] | None = None

    def section(self, prepare: Callable[[], str]) -> None:
        """Starts a group of jobs. `prepare` makes their input and returns a title, once one is chosen."""
        self.pending_section = prepare

    def begin(self, name: str) -> bool:
        """Returns whether a job is chosen, and if so prepares its section."""
        if not re.search(self.only, name):
            return False
        if self.pending_section:
            print(self.pending_section(), flush=True)
            self.pending_section = None
        return True

    def shell(self, command: str, run: int = 0) -> float:
        script = f"export RUN={run} XDG_STATE_HOME=$PWD/state\n{command}"
        started = time.perf_counter()
        subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            check=True,
        )
        return time.perf_counter() - started

    def status_number(self, field: str, point: str = "mnt") -> int:
        """Returns a numeric field of a mount's status."""
        return int(json.loads(subprocess.check_output(["relicfs", "status", self.folder / point, "--json"]))[field])

    def unmount(self, point: str = "mnt") -> int:
        """Returns the daemon's peak memory in MiB, or 0 if there is none."""
        if not (self.folder / point).is_mount():
            return 0
        pid = self.status_number("pid", point)
        peak = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
        self.shell(f"relicfs unmount {point}")
        return int(peak) // 1024

    def compare(self, job: Job) -> None:
        if not self.begin(job.name):
            return
        self.shell(job.setup)
        ours, peer, memory, sizes = [], [], 0, ""
        for run in range(self.runs):
            try:
                self.shell(job.before, run)
                ours.append(self.shell(job.ours, run))
                peer.append(self.shell(job.peer, run))
            finally:
                if (self.folder / "idle").is_mount():
                    self.shell("fusermount3 -u idle")
                memory = max(memory, self.unmount())
            if job.outputs:
                own, theirs = (folder_size(self.folder / name) for name in job.outputs)
                sizes = f", {own / theirs:.2f}x the bytes ({own / 1e6:.1f} MB against {theirs / 1e6:.1f} MB)"
            self.shell(job.after, run)
        print_times(job.name, ours, peer, sizes + (f", peak {memory} MiB" if memory else ""))
