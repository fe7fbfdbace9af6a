"""Keeps blocks by many call paths, and writes down each path as Python itself tells it.

Usage: python_frames.py SCENARIO TRUTH_FILE. It runs on Python 3.7 and later.
"""

import asyncio
import ctypes
import functools
import gc
import json
import mmap
import os
import sys
import threading
import types

FIRST_SIZE = 70_001

without_gil = ctypes.CDLL(None).malloc
with_gil = ctypes.PyDLL(None).malloc
truth = {}
sizes = iter(range(FIRST_SIZE, 2 * FIRST_SIZE))


def checkpoint(word):
    os.write(1, f"{word} {os.getpid()}\n".encode())
    if not os.read(0, 1):
        sys.exit(0)


@functools.lru_cache(None)
def name_from_function(code):
    return next(
        user.__qualname__ for user in gc.get_referrers(code) if isinstance(user, types.FunctionType)
    )


def qualified_name(code):
    """Before 3.11 only a function has one, and memwatch needs its definition in a file."""
    if hasattr(code, "co_qualname"):
        return code.co_qualname
    has_definition = os.path.exists(code.co_filename) and not code.co_name.startswith("<")
    return name_from_function(code) if has_definition else code.co_name


def note(size):
    frames, frame = [], sys._getframe(1)
    while frame:
        code = frame.f_code
        name = qualified_name(code)
        frames.append([name, os.path.basename(code.co_filename), frame.f_lineno])
        frame = frame.f_back
    truth[size] = frames
    return size


def keep(malloc=without_gil):
    return malloc(note(next(sizes)))


class Batch:
    def __init__(self):
        keep()

    def __getitem__(self, index):
        return keep(with_gil)

    def __imatmul__(self, other):
        """So rare that a compiler moves the code for it out of the evaluation loop."""
        return keep() and self

    @property
    def größe(self):
        return keep()

    def 读取(self):
        return keep()

    def 𠀀(self):
        return keep()


def batches():
    keep()
    yield
    yield keep()


def all_batches():
    yield from batches()


async def fetch():
    await asyncio.sleep(0)
    keep()


async def serve():
    await fetch()


def recurse(depth):
    return recurse(depth - 1) if depth else keep()


def through_c():
    return sorted([1], key=lambda _: keep())


def far_apart():
    """Steps between lines that are too long for one entry of a line table, in both directions."""
    source = "def far():\n for _ in range(1):\n" + "  x = [1, 2]; y = x\n" * 400
    source += "\n" * 700 + "  max(keep()," + "\n" * 300 + "   keep(), key=lambda _: keep())\n"
    source += " sorted([1]," + "\n" * 300 + "  key=lambda _: keep())\nfar()"
    exec(compile(source, "far.py", "exec"), {"keep": keep})


def in_handler():
    try:
        raise KeyError
    except KeyError:
        keep()
    finally:
        keep()


def in_threads():
    """One that Python starts, and one that C starts, which has no state until it calls back."""
    thread = threading.Thread(target=through_c)
    thread.start()
    thread.join()

    libc, handle = ctypes.CDLL(None), ctypes.c_ulong()
    callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: keep() and None)
    libc.pthread_create(ctypes.byref(handle), None, callback, None)
    libc.pthread_join(handle, None)


def paths():
    for _ in range(40):  # often enough for the interpreter to specialize
        batch = Batch()
        batch[0]
    batch.größe, batch.读取(), batch.𠀀()  # noqa: B018
    batch @= 1
    list(all_batches())
    asyncio.run(serve())
    [keep() for _ in range(1)]
    recurse(30)
    through_c()
    far_apart()
    in_handler()
    in_threads()


def reuse():
    """Each function is freed before the next is made, and differs from the last in one respect."""
    addresses = []
    for number in range(150):
        name, file, gap = (number + 2) // 3, (number + 1) // 3, number // 3 % 2
        source = f"def f{name:03}():\n" + "\n" * gap + f" keep()\nf{name:03}()"
        scope = {"keep": keep}
        exec(compile(source, f"cell{file:03}.py", "exec"), scope)
        addresses.append(id(scope[f"f{name:03}"].__code__))
        scope.clear()
        for frame in truth[max(truth)]:  # or these would keep the strings' addresses in use
            frame[:2] = [text.encode().decode() for text in frame[:2]]
    assert len(set(addresses)) < len(addresses) / 2


def hot_line():
    blocks = [None] * 5000
    for index in range(len(blocks)):
        blocks[index] = bytearray(999)  # mark: hot
    truth["blocks"] = blocks


def other_domains():
    """With the stand-ins for CUDA's runtime and for PyTorch's allocator."""
    cuda = ctypes.CDLL(os.path.join(os.environ["BUILD"], "cuda/libcudart.so.13"))
    c10 = ctypes.CDLL(os.path.join(os.environ["BUILD"], "workloads/pools/libc10.so"))
    checkpoint("loaded")
    cuda.cudaMalloc(ctypes.byref(ctypes.c_void_p()), 1 << 20)  # mark: cuda-device
    c10._ZN3c109alloc_cpuEm(1 << 20)  # mark: pool
    truth["mapping"] = mmap.mmap(-1, 4 << 20, mmap.MAP_PRIVATE)  # mark: mmap
    truth["mapping"].write(bytes(4 << 20))
    truth["rows"] = [bytes(479) for _ in range(1 << 17)]  # mark: pages


def deep():
    recurse(400)


def dive(depth):
    return next(map(dive, [depth - 1])) if depth else keep()


def deep_through_c():
    dive(100)


def main(scenario, truth_path):
    checkpoint("ready")
    globals()[scenario]()
    with open(truth_path, "w") as file:
        json.dump({size: truth[size] for size in truth if isinstance(size, int)}, file)
    checkpoint("done")


if __name__ == "__main__":
    main(*sys.argv[1:])
