"""Times the gallery's first screen in Chromium, from a cold mount."""

import shlex
import shutil
import time

from . import inputs
from .browser import Browser
from .timing import Bench, print_times

# A page is complete when it has pictures, and all those on the screen have been loaded.
IS_COMPLETE = """document.querySelector('h1') && document.images.length > 0 &&
    [...document.images].every((it) => it.naturalWidth || it.getBoundingClientRect().top > innerHeight)"""


def first_screen(bench: Bench, browser: Browser, page: str, source: str = "") -> float:
    """Returns the seconds until a page is complete. They include mounting `source`, if there is one."""
    started = time.perf_counter()
    if source:
        bench.shell(f"relicfs mount {shlex.quote(source)} mnt --previews")
    browser.call("Page.navigate", url=f"file://{bench.folder}/{page}")
    browser.wait_for(IS_COMPLETE)
    seconds = time.perf_counter() - started
    browser.call("Page.navigate", url="about:blank")
    browser.wait_for("!document.querySelector('h1')")
    bench.unmount()
    return seconds


def report(bench: Bench) -> None:
    def prepare() -> str:
        inputs.make_game(bench.folder / "shown", 21, 1)
        bench.shell("relicfs extract shown site --previews; relicfs demo sample; relicfs unmount sample/mnt")
        for frames in (40, 4058):
            inputs.lengthen(bench.folder / "sample/game/INTRO.SMK", frames, bench.folder / f"{frames}.smk")
        return "The gallery of 14,000 files on a cold mount, against its extract"

    bench.section(prepare)
    if not bench.begin("the gallery"):
        return
    browser = Browser(bench.folder)
    # The first page that a browser opens also pays for its start.
    first_screen(bench, browser, "site/index.html")
    for name, ours, peer in [
        ("the first page", ("mnt/index.html", "shown"), ("site/index.html", "")),
        ("an archive's page", ("mnt/index.html#/020.MHK", "shown"), ("site/index.html#/020.MHK", "")),
        ("a movie of 4,058 frames, against 40", ("mnt/index.html", "4058.smk"), ("mnt/index.html", "40.smk")),
    ]:
        own_times = []
        peer_times = []
        for _ in range(bench.runs):
            own_times.append(first_screen(bench, browser, *ours))
            peer_times.append(first_screen(bench, browser, *peer))
        print_times(name, own_times, peer_times)
    browser.close()
    for folder in ("shown", "site", "sample"):
        shutil.rmtree(bench.folder / folder)
