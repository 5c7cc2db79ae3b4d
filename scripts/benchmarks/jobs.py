"""What is timed, and against what."""

import random
import shlex
from pathlib import Path

from . import inputs
from .timing import Job

FFMPEG = "ffmpeg -v quiet -i movie.smk"
MOUNT = "relicfs mount movie.smk mnt"
ALL_FRAMES = "cat mnt/frames/*.png"


def for_movie(folder: Path) -> list[Job]:
    """Jobs on `movie.smk` in the folder."""
    frames = inputs.frame_count(folder / "movie.smk")
    digits = max(5, len(str(frames - 1)))
    names = [f"mnt/frames/{n:0{digits}}.png\n" for n in range(frames)]
    (folder / "backwards").write_text("".join(reversed(names)))
    (folder / "shuffled").write_text("".join(random.Random(1).sample(names, frames)))

    def one_of(numbers: str) -> tuple[str, str]:
        choose = f"numbers=({numbers}); N=${{numbers[RUN % ${{#numbers[@]}}]}}; "
        select = f'{FFMPEG} -an -vf "select=eq(n\\,$N)" -frames:v 1 -c:v png -compression_level 0 -f image2pipe -'
        return choose + f"printf -v N %0{digits}d $N; cat mnt/frames/$N.png", choose + select

    late, select_late = one_of(" ".join(str(max(0, frames - back)) for back in (58, 1, 23, 41, 77)))
    anywhere = one_of(" ".join(str(frames * share // 100) for share in (51, 13, 88, 34, 69)))
    pngs = f"{FFMPEG} -an -fps_mode passthrough -c:v png -compression_level 0 -f image2pipe -"
    jobs = [
        Job("all frames as PNG", f"{MOUNT}; {ALL_FRAMES}", pngs),
        Job("all frames, --cache-size 32M", f"{MOUNT} --cache-size 32M; {ALL_FRAMES}", pngs),
        Job("all frames backwards", f"{MOUNT}; xargs cat < backwards", pngs),
        Job("all frames shuffled", f"{MOUNT}; xargs cat < shuffled", pngs),
        Job("decoding, no mount", "relicfs verify movie.smk || test $? = 1", f"{FFMPEG} -an -f null -"),
        Job("one late frame, fresh mount", f"{MOUNT}; {late}", select_late),
        Job("any frame, once through", *anywhere, before=f"{MOUNT}; {ALL_FRAMES}"),
    ]
    middle = names[frames // 2].strip()
    copy = "cp movie.smk edited.smk; relicfs mount edited.smk mnt"
    paint = f"{copy}; convert {middle} -flip frame.png; sync"
    jobs.append(Job("saving one frame", f"cp frame.png {middle}", f"{FFMPEG} -an -f null -", paint, "rm edited.smk*"))
    count = min(500, frames)
    batch = "cp movie.smk edited.smk; relicfs extract edited.smk batch " + " ".join(
        name.strip().removeprefix("mnt/") for name in names[:: frames // count][:count]
    )
    batch += "; mogrify -flip batch/frames/*.png; sync"
    jobs.append(
        Job(
            f"importing {count} frames",
            "relicfs import batch edited.smk",
            f"{FFMPEG} -an -f null -",
            batch,
            "rm -r batch edited.smk*",
        )
    )
    with (folder / "movie.smk").open("rb") as file:
        has_sound = any(file.read(100)[72:])
    if has_sound:
        jobs.append(Job("soundtrack.wav", f"{MOUNT}; cat mnt/soundtrack.wav", f"{FFMPEG} -vn -f wav -"))
    return jobs


def for_bank(folder: Path, archive: Path) -> list[Job]:
    """Saving a sprite in the archive's largest compressed bank."""
    pictures = [(number, data) for tag, number, data in inputs.resources(archive) if tag == b"tBMP"]
    compressed = [(number, data) for number, data in pictures if data[6:8] == b"\x01\x02"]
    for number, data in sorted(compressed, key=lambda picture: picture[1][8:12], reverse=True):
        expanded, count = inputs.expand(data), int.from_bytes(data[:2], "big")
        if int.from_bytes(expanded[:4], "big") == 8 + 4 * count:
            (folder / "expanded").write_bytes(expanded)
            sprite = f"mnt/tBMP/{number}*/{count // 2 + 1:04}.png"
            prepare = f"install -m 644 {shlex.quote(str(archive))} bank.mhk; relicfs mount bank.mhk mnt"
            edit = f"{prepare}; convert {sprite} -flop sprite.png; sync"
            return [Job("saving a sprite", f"cp sprite.png {sprite}", "gzip -6 < expanded", edit, "rm bank.mhk*")]
    return []


def for_game(game: Path) -> list[Job]:
    archives = [shlex.quote(str(path)) for path in sorted(game.rglob("*")) if path.suffix.upper() == ".MHK"]
    extract = f'for a in {" ".join(archives)}; do mkdir -p out/$((++n)); (cd out/$n; extract_mohawk "$a" 2>&1); done'
    mount = f"relicfs mount {shlex.quote(str(game))} mnt"
    return [
        Job("mounting and listing the top", f"{mount}; ls -l mnt", extract, after="rm -r out"),
        Job("reading every file", f"{mount}; find mnt -type f -exec cat {{}} +", extract, after="rm -r out"),
    ]
