"""Makes COUNT functions that allocate. Every hundredth keeps a block whose size is in its name.

Usage: functions.py COUNT
"""

import ctypes
import os
import sys

malloc = ctypes.CDLL(None).malloc


def checkpoint(word):
    os.write(1, f"{word} {os.getpid()}\n".encode())
    os.read(0, 1)


def keeps():
    malloc(size)


def drops():
    bytearray(1000)


checkpoint("ready")
for size in range(1, int(sys.argv[1]) + 1):
    code = (drops if size % 100 else keeps).__code__
    name = f"{code.co_name}_{size}"
    exec(code.replace(co_name=name, co_qualname=name))
checkpoint("done")
