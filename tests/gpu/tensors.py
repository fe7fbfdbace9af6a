"""A PyTorch workload for a real GPU. It tells its own counters at each checkpoint."""

import os
import sys

import torch

MIB = 1 << 20


def checkpoint(word):
    print(word, os.getpid(), flush=True)
    if not sys.stdin.readline():
        sys.exit()


def tell_counters(word):
    torch.cuda.synchronize()
    print("allocated", torch.cuda.memory_allocated())
    print("reserved", torch.cuda.memory_reserved())
    checkpoint(word)


def tensor(size):
    return torch.empty(size, dtype=torch.uint8, device="cuda:0")


def main():
    torch.cuda.is_available()  # loads the driver
    checkpoint("ready")

    small = [tensor(1000 * n) for n in range(1, 200)]
    large = [tensor(7 * MIB * n) for n in range(1, 12)]
    tell_counters("grown")

    del small[::2], large[3:]
    tell_counters("shrunk")

    torch.cuda.empty_cache()
    tell_counters("emptied")

    try:
        tensor(1 << 44)
    except torch.cuda.OutOfMemoryError:
        tell_counters("refused")


main()
