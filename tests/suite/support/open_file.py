"""Holds one file open for a test, and does what each line of standard input says.

It answers each line with "ok" and the bytes that it read in hex, or with the text of the error.
"""

import mmap
import os
import sys

FLAGS = {"read": os.O_RDONLY, "update": os.O_RDWR, "replace": os.O_WRONLY | os.O_TRUNC}


def carry_out(action, argument):
    if action == "read":
        return os.read(descriptor, int(argument))
    if action == "read-mapped":
        return bytes(mmap.mmap(descriptor, 0, mmap.MAP_SHARED, mmap.PROT_READ))
    if action == "write":
        os.write(descriptor, bytes.fromhex(argument))
    if action == "close":
        os.close(descriptor)
    return b""


descriptor = os.open(sys.argv[1], FLAGS[sys.argv[2]])
print("ok ", flush=True)
for line in sys.stdin:
    try:
        print("ok " + carry_out(*line.rstrip("\n").split(" ")).hex(), flush=True)
    except OSError as error:
        print(error.strerror, flush=True)
