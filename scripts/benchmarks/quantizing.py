"""Compares a movie made from an H.264 video with one made through FFmpeg's palette filters."""

import re
import subprocess

from .timing import Bench, Job

NAME = "a movie from H.264, against palettegen"
# Both sides, and the reference, convert from YUV in this way.
TO_RGB = "scale=flags=bicubic+accurate_rnd+full_chroma_int"
MOST_FRAMES = 200


def psnr(bench: Bench, movie: str) -> float:
    aligned = "settb=1,setpts=N,format=gbrp"
    graph = f"[0:v]{aligned}[ours];[1:v]{TO_RGB},{aligned}[video];[ours][video]psnr"
    command = ["ffmpeg", "-nostdin", "-i", movie, "-i", "video.mp4", "-lavfi", graph, "-f", "null", "-"]
    report = subprocess.run(command, cwd=bench.folder, capture_output=True, text=True, check=True).stderr
    return float(re.findall(r"average:(\S+)", report)[-1])


def report(bench: Bench, frames: int) -> None:
    """Uses the first frames of `movie.smk`. The peer does not dither, which suits it best in PSNR and size."""
    if not bench.begin(NAME):
        return
    to_rgb = f"{TO_RGB},format=bgra"
    bench.compare(
        Job(
            NAME,
            "relicfs encode-movie video.mp4 ours.smk",
            f"ffmpeg -v error -i video.mp4 -vf {to_rgb},palettegen=reserve_transparent=0 palette.png"
            f"; ffmpeg -v error -i video.mp4 -i palette.png -lavfi '[0]{to_rgb}[rgb];[rgb][1]paletteuse=dither=none'"
            " -compression_level 0 indexed/%05d.png; relicfs encode-movie indexed peer.smk 2> /dev/null",
            setup=f"ffmpeg -v error -y -i movie.smk -an -frames:v {min(frames, MOST_FRAMES)} -pix_fmt yuv420p video.mp4",
            before="rm -rf ours.smk peer.smk palette.png indexed; mkdir indexed",
        )
    )
    for movie in ["ours.smk", "peer.smk"]:
        size = (bench.folder / movie).stat().st_size
        print(f"    {movie}: PSNR {psnr(bench, movie):.2f} dB, {size / 1e3:.0f} kB", flush=True)
    bench.shell("rm -r ours.smk peer.smk palette.png indexed video.mp4")
