"""Reads, makes and edits PNGs with Pillow. The first argument names what to do."""

import sys

from PIL import Image, ImageOps, PngImagePlugin


def dump():
    """Prints the 256 palette entries of the PNG on standard input, and then its indices."""
    image = Image.open(sys.stdin.buffer)
    palette = bytes(image.getpalette()).ljust(3 * 256, b"\0")
    sys.stdout.buffer.write(palette + image.tobytes())


def make_row(*indices):
    """Prints a PNG of one row with these indices, whose palette is all greys."""
    image = Image.frombytes("P", (len(indices), 1), bytes(map(int, indices)))
    image.putpalette([n // 3 for n in range(3 * 256)])
    image.save(sys.stdout.buffer, "PNG")


def make_transparent(index):
    """Prints the PNG on standard input with this entry as its only transparent one."""
    image = Image.open(sys.stdin.buffer)
    image.info["transparency"] = int(index)
    image.save(sys.stdout.buffer, "PNG")


def set_first_pixel(index):
    """Prints the PNG on standard input with this index at its top left."""
    image = Image.open(sys.stdin.buffer)
    image.putpixel((0, 0), int(index))
    image.save(sys.stdout.buffer, "PNG")


def mirror(*names):
    """Mirrors each file in place."""
    for name in names:
        ImageOps.mirror(Image.open(name)).save(name)


def mirror_as_rgba(*names):
    """Mirrors each file in place, and saves it without a palette."""
    for name in names:
        ImageOps.mirror(Image.open(name)).convert("RGBA").save(name)


def reverse_palette(name):
    """Reverses a file's palette but for entry 0, as an editor that keeps every other chunk."""
    image = Image.open(name)
    image.load()
    chunks = PngImagePlugin.PngInfo()
    for tag, body in image.private_chunks:
        chunks.add(tag, body)
    image.remap_palette([0, *range(255, 0, -1)]).save(
        name, pnginfo=chunks, transparency=0
    )


ACTIONS = {
    "reverse-palette": reverse_palette,
    "dump": dump,
    "make-row": make_row,
    "make-transparent": make_transparent,
    "set-first-pixel": set_first_pixel,
    "mirror": mirror,
    "mirror-as-rgba": mirror_as_rgba,
}
ACTIONS[sys.argv[1]](*sys.argv[2:])
