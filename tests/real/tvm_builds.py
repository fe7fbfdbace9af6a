"""PopenPoolExecutor builds small operators for ever.

Arguments: the bytes to leak in each build; the builds for each worker, or 0 for no restarts.
"""

import ctypes
import itertools
import sys

from protocol import checkpoint
from tvm.support.popen_pool import PopenPoolExecutor


def remember_build(size):
    libc = ctypes.CDLL(None)
    libc.malloc.restype = ctypes.c_void_p
    ctypes.memset(libc.malloc(size), 1, size)


def build(number, leaked_bytes):
    import tvm
    from tvm import te

    left = te.placeholder((16 + number % 8,), name="left")
    result = te.compute(left.shape, lambda i: left[i] * 2 + 1, name="result")
    tvm.compile(te.create_prim_func([left, result]), target="llvm")
    if leaked_bytes:
        remember_build(leaked_bytes)


def main():
    leaked_bytes, uses = map(int, sys.argv[1:])
    pool = PopenPoolExecutor(max_workers=1, maximum_process_uses=uses or None)
    pool.submit(build, 0, 0).result()
    checkpoint("ready")
    for number in itertools.count():
        pool.submit(build, number, leaked_bytes).result()


main()
