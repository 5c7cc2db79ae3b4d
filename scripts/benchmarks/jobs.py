"""What is timed, and against what."""

import random
import shlex
from pathlib import Path

from . import inputs
from .timing import Job

FFMPEG = "ffmpeg -v quiet -i movie.smk"
MOUNT = "relicfs mount movie.smk mnt"
ALL_FRAMES = "cat mnt/frames/*.png"
EVERY_FRAME = "-an -fps_mode passthrough"
PNG_PIPE = f"{FFMPEG} {EVERY_FRAME} -c:v png -compression_level 0 -f image2pipe -"
SPRITE_JOB = "saving a sprite"
FONT = "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"
IMPORT_SUBTITLED = "relicfs import subtitled imported.smk 2> warnings || { cat warnings >&2; exit 1; }"
SUBTITLE = f"drawtext=fontfile={FONT}:text=A line of dialogue:fontcolor=white:fontsize=h/16:x=(w-tw)/2:y=h*7/8"


def write_orders(folder: Path, frames: int) -> None:
    """Writes the lists of frames that the jobs of `for_movie` read."""
    names = [f"mnt/{name}\n" for name in inputs.frame_names(frames)]
    (folder / "backwards").write_text("".join(reversed(names)))
    (folder / "shuffled").write_text("".join(random.Random(1).sample(names, frames)))


def for_movie(frames: int, has_sound: bool) -> list[Job]:
    """Jobs on `movie.smk`, which need not exist yet."""
    digits = max(5, len(str(frames - 1)))
    names = inputs.frame_names(frames)

    def one_of(numbers: str) -> tuple[str, str]:
        choose = f"numbers=({numbers}); N=${{numbers[RUN % ${{#numbers[@]}}]}}; "
        select = f'{FFMPEG} -an -vf "select=eq(n\\,$N)" -frames:v 1 -c:v png -compression_level 0 -f image2pipe -'
        return choose + f"printf -v N %0{digits}d $N; cat mnt/frames/$N.png", choose + select

    late, select_late = one_of(" ".join(str(max(0, frames - back)) for back in (58, 1, 23, 41, 77)))
    anywhere = one_of(" ".join(str(frames * share // 100) for share in (51, 13, 88, 34, 69)))
    jobs = [
        Job("all frames as PNG", f"{MOUNT}; {ALL_FRAMES}", PNG_PIPE),
        Job("all frames, --cache-size 32M", f"{MOUNT} --cache-size 32M; {ALL_FRAMES}", PNG_PIPE),
        Job("all frames backwards", f"{MOUNT}; xargs cat < backwards", PNG_PIPE),
        Job("all frames shuffled", f"{MOUNT}; xargs cat < shuffled", PNG_PIPE),
        Job("decoding, no mount", "decode movie.smk", f"{FFMPEG} -an -f null -"),
        Job("one late frame, fresh mount", f"{MOUNT}; {late}", select_late),
        Job("any frame, once through", *anywhere, before=f"{MOUNT}; {ALL_FRAMES}"),
    ]
    middle = f"mnt/{names[frames // 2]}"
    copy = "cp movie.smk edited.smk; relicfs mount edited.smk mnt"
    paint = f"{copy}; convert {middle} -flip frame.png; sync"
    jobs.append(Job("saving one frame", f"cp frame.png {middle}", f"{FFMPEG} -an -f null -", paint, "rm edited.smk*"))
    count = min(500, frames)
    chosen = " ".join(names[:: frames // count][:count])
    batch = f"cp movie.smk edited.smk; relicfs extract edited.smk batch {chosen}"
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
    if has_sound:
        jobs.append(Job("soundtrack.wav", f"{MOUNT}; cat mnt/soundtrack.wav", f"{FFMPEG} -vn -f wav -"))
    return [*jobs, *against_files(), later_save(names), batched_saves(names), subtitled_import(names)]


def against_files() -> list[Job]:
    """Compares with FFmpeg writing every frame as a file, which is what a user does without a mount."""
    write = f"mkdir peer; {FFMPEG} {EVERY_FRAME}"
    return [
        Job(
            "all frames, against files and cat",
            f"{MOUNT}; {ALL_FRAMES}",
            f"{write} peer/%05d.png; cat peer/*.png",
            after="rm -r peer",
        ),
        Job(
            "all frames, against uncompressed files",
            f"{MOUNT}; {ALL_FRAMES}",
            f"{write} -compression_level 0 peer/%05d.png; cat peer/*.png",
            after="rm -r peer",
        ),
        Job(
            "extracting every frame",
            "relicfs extract movie.smk ours frames",
            f"{write} peer/%05d.png",
            after="rm -r ours peer",
            outputs=("ours", "peer"),
        ),
    ]


def later_save(names: list[str]) -> Job:
    """Saves a frame once an earlier save has made the backup and coded the movie again."""
    first = f"mnt/{names[len(names) // 2]}"
    others = " ".join(f"mnt/{names[len(names) * share // 100]}" for share in (61, 13, 88, 34, 75))
    choose = f"others=({others}); frame=${{others[RUN % ${{#others[@]}}]}}"
    return Job(
        "saving a later frame, against cp and sync",
        f"{choose}; cp frame.png $frame",
        "cp movie.smk copy.smk; sync copy.smk",
        before=f"cp movie.smk edited.smk; relicfs mount edited.smk mnt; {choose}"
        f"; ffmpeg -v error -y -i {first} -vf '{SUBTITLE}' frame.png; cp frame.png {first}"
        f"; ffmpeg -v error -y -i $frame -vf '{SUBTITLE}' frame.png; sync",
        after="rm edited.smk* copy.smk frame.png",
    )


def subtitling(names: list[str], most: int) -> str:
    """Returns a command that writes the middle frames to `subtitled`, as RGB PNGs with a line of text."""
    count = min(most, len(names))
    start = (len(names) - count) // 2
    pattern = f"frames/%0{len(Path(names[0]).stem)}d.png"
    return (
        "rm -rf subtitled; mkdir -p subtitled/frames"
        f"; relicfs extract movie.smk plain {' '.join(names[start : start + count])}"
        f"; ffmpeg -v error -start_number {start} -i plain/{pattern} -vf '{SUBTITLE}' -pix_fmt rgb24"
        f" -start_number {start} subtitled/{pattern}; rm -r plain"
    )


def batched_saves(names: list[str]) -> Job:
    """Saves a run of subtitled frames with `--batch`, and imports the same files into another copy."""
    return Job(
        f"{min(300, len(names))} frames with --batch, against import",
        # The comparison fails the job if `sync` has returned with nothing packed.
        "cp subtitled/frames/*.png mnt/frames; sync mnt; if cmp -s movie.smk edited.smk; then exit 1; fi",
        IMPORT_SUBTITLED,
        setup=subtitling(names, 300),
        before="cp movie.smk edited.smk; cp movie.smk imported.smk; sync; relicfs mount --batch edited.smk mnt",
        after="rm edited.smk* imported.smk*",
    )


def subtitled_import(names: list[str]) -> Job:
    """Imports subtitled frames, while FFmpeg only reads the same PNGs."""
    return Job(
        f"importing {min(500, len(names))} subtitled frames",
        IMPORT_SUBTITLED,
        "ffmpeg -v error -pattern_type glob -i 'subtitled/frames/*.png' -f null -",
        setup=subtitling(names, 500),
        before="cp movie.smk imported.smk; sync",
        after="rm imported.smk*",
    )


def for_still_movie(frames: int) -> list[Job]:
    """Jobs on a `movie.smk` that takes little decoding, so that the kernel's share shows."""
    size = f"$(stat -c %s mnt/{inputs.frame_names(frames)[0]})"
    mount_both = f"{MOUNT}; mkdir -p idle; read -r < <(idle_mount idle {frames} {size})"
    return [
        Job("still frames, against an idle filesystem", ALL_FRAMES, "cat idle/*.png", mount_both),
        Job("still frames, against FFmpeg's pipe", f"{MOUNT}; {ALL_FRAMES}", PNG_PIPE),
        Job(
            "still frames, against files and cat",
            f"{MOUNT}; {ALL_FRAMES}",
            f"mkdir peer; {FFMPEG} {EVERY_FRAME} peer/%05d.png; cat peer/*.png",
            after="rm -r peer",
        ),
    ]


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
            return [Job(SPRITE_JOB, f"cp sprite.png {sprite}", "gzip -6 < expanded", edit, "rm bank.mhk*")]
    return []


def for_game(game: Path) -> list[Job]:
    """Jobs on a game's folder, which need not exist yet."""
    find = f"find {shlex.quote(str(game))} -iname '*.mhk' | sort"
    extract = f'{find} | while read -r a; do mkdir -p out/$((++n)); (cd out/$n; extract_mohawk "$a" 2>&1); done'
    mount = f"relicfs mount {shlex.quote(str(game))} mnt"
    return [
        Job("mounting and listing the top", f"{mount}; ls -l mnt", extract, after="rm -r out"),
        Job("reading every file", f"{mount}; find mnt -type f -exec cat {{}} +", extract, after="rm -r out"),
    ]
