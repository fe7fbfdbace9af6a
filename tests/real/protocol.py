"""The workloads' side of workload.h's protocol, in Python."""

import os
import sys


def tell(word, number):
    os.write(1, f"{word} {number}\n".encode())


def checkpoint(word):
    tell(word, os.getpid())
    if not os.read(0, 1):
        sys.exit(0)
