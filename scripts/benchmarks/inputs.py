"""Makes long movies and large games out of small ones."""

import random
import struct
from pathlib import Path

Resource = tuple[bytes, int, bytes]

TEST_GAME = Path(__file__).parents[2] / "tests/data/game"
TEST_MOVIES = TEST_GAME.with_name("movies")


def frame_count(movie: Path) -> int:
    with movie.open("rb") as file:
        return int.from_bytes(file.read(16)[12:], "little")


def has_sound(movie: Path) -> bool:
    with movie.open("rb") as file:
        return any(file.read(100)[72:])


def frame_names(frames: int) -> list[str]:
    """Returns the path of each frame inside a movie of that length."""
    digits = max(5, len(str(frames - 1)))
    return [f"frames/{number:0{digits}}.png" for number in range(frames)]


def lengthen(movie: Path, frames: int, out: Path) -> None:
    """Repeats the movie's packets until it has that many frames."""
    data = movie.read_bytes()
    header = bytearray(data[:104])
    own, flags, tree_bytes = frame_count(movie), data[20], int.from_bytes(data[52:56], "little")
    count = own + (flags & 1)
    sizes = struct.unpack_from(f"<{count}I", data, 104)
    trees_at = 104 + 5 * count
    packets, at = [], trees_at + tree_bytes
    for size, mask in zip(sizes[:own], data[104 + 4 * count :], strict=False):
        packets.append((size, mask, data[at : at + (size & ~3)]))
        at += size & ~3
    chosen = [packets[n % own] for n in range(frames)]
    struct.pack_into("<I", header, 12, frames)
    header[20] &= ~1
    with out.open("wb") as file:
        file.write(header + struct.pack(f"<{frames}I", *(size for size, _, _ in chosen)))
        file.write(bytes(mask for _, mask, _ in chosen) + data[trees_at : trees_at + tree_bytes])
        file.writelines(packet for _, _, packet in chosen)


def resources(archive: Path) -> list[Resource]:
    data = archive.read_bytes()
    directory, table = struct.unpack_from(">IH", data, 20)
    found = []
    for kind in range(struct.unpack_from(">H", data, directory + 2)[0]):
        tag, ids = struct.unpack_from(">4sH", data, directory + 4 + 8 * kind)
        for row in range(struct.unpack_from(">H", data, directory + ids)[0]):
            number, slot = struct.unpack_from(">HH", data, directory + ids + 2 + 4 * row)
            offset, low, high = struct.unpack_from(">IHB", data, directory + table + 4 + 10 * (slot - 1))
            found.append((tag, number, data[offset : offset + low + (high << 16)]))
    return found


def write_archive(content: list[Resource], out: Path) -> None:
    content = sorted(content, key=lambda resource: resource[:2])
    tags = sorted({tag for tag, _, _ in content})
    types, tables = b"", b""
    for tag in tags:
        rows = [struct.pack(">HH", number, slot) for slot, (own, number, _) in enumerate(content, 1) if own == tag]
        at = 4 + 8 * len(tags) + len(tables)
        types += struct.pack(">4sHH", tag, at, at + 2 + 4 * len(rows))
        tables += struct.pack(">H", len(rows)) + b"".join(rows) + b"\0\0"
    table, at = bytearray(struct.pack(">I", len(content))), 28
    for _, _, data in content:
        table += struct.pack(">IHBBH", at, len(data) & 0xFFFF, len(data) >> 16, 0, 0)
        at += len(data)
    table_at = 4 + len(types) + len(tables)
    size = at + table_at + len(table)
    header = struct.pack(">4sI4sHHIIHH", b"MHWK", size - 8, b"RSRC", 0x100, 1, size, at, table_at, len(table))
    directory = struct.pack(">HH", table_at, len(tags)) + types + tables + table
    out.write_bytes(header + b"".join(data for _, _, data in content) + directory)


def make_game(folder: Path, archives: int, fullness: int) -> None:
    """With 21 archives of fullness 1, it has the bytes and the files of Zoombinis."""
    scene = {(tag, number): data for tag, number, data in resources(TEST_GAME / "SCENE.MHK")}
    mixture = [(b"\0SND", 2000, 127), (b"tBMP", 1100, 5), (b"tBMP", 1000, 5), (b"SCRB", 1101, 80), (b"SHPL", 1000, 1)]
    chosen = [(tag, scene[tag, number]) for tag, number, count in mixture for _ in range(count * fullness)]
    folder.mkdir()
    for archive in range(archives):
        write_archive([(tag, n, data) for n, (tag, data) in enumerate(chosen)], folder / f"{archive:03}.MHK")


def make_large_archive(out: Path, megabytes: int) -> None:
    """Writes the test scene, with enough resources of a megabyte each to reach that size."""
    scene = resources(TEST_GAME / "SCENE.MHK")
    filler = random.Random(1).randbytes(1_000_000)
    write_archive(scene + [(b"FILL", number, filler) for number in range(megabytes)], out)


def expand(stored: bytes) -> bytes:
    """What an LZSS-compressed tBMP holds."""
    size, _, ring = struct.unpack_from(">IIH", stored, 8)
    bits = ring.bit_length() - 1
    longest = (1 << (16 - bits)) + 2
    out, at, flags = bytearray(ring), 18, 1
    while len(out) < ring + size:
        if flags == 1:
            flags, at = stored[at] | 0x100, at + 1
        if flags & 1:
            out.append(stored[at])
        else:
            word = stored[at] << 8 | stored[at + 1]
            distance = (len(out) - longest - word - 1) % ring + 1
            for _ in range((word >> bits) + 3):
                out.append(out[-distance])
        at, flags = at + 2 - (flags & 1), flags >> 1
    return bytes(out[ring : ring + size])
