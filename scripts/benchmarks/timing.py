"""Runs two commands in turn, and prints how their times compare."""

import json
import re
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Job:
    """Shell commands. `before` and `after` are not timed, and `$RUN` counts the runs from 0."""

    name: str
    ours: str
    peer: str
    before: str = ""
    after: str = ""


class Bench:
    def __init__(self, folder: Path, runs: int, only: str) -> None:
        self.folder, self.runs, self.only = folder, runs, only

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

    def unmount(self) -> int:
        """Returns the daemon's peak memory in MiB, or 0 if there is none."""
        point = self.folder / "mnt"
        if not point.is_mount():
            return 0
        pid = json.loads(subprocess.check_output(["relicfs", "status", point, "--json"]))["pid"]
        peak = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
        self.shell("relicfs unmount mnt")
        return int(peak) // 1024

    def compare(self, job: Job) -> None:
        if not re.search(self.only, job.name):
            return
        ours, peer, memory = [], [], 0
        for run in range(self.runs):
            try:
                self.shell(job.before, run)
                ours.append(self.shell(job.ours, run))
                peer.append(self.shell(job.peer, run))
            finally:
                memory = max(memory, self.unmount())
            self.shell(job.after, run)
        ratios = [theirs / own for own, theirs in zip(ours, peer, strict=True)]
        print(
            f"  {job.name:34} {statistics.median(ratios):7.2f}x ({min(ratios):.2f} to {max(ratios):.2f})"
            f"  {statistics.median(ours):.3f} s against {statistics.median(peer):.3f} s"
            + (f", peak {memory} MiB" if memory else ""),
            flush=True,
        )
