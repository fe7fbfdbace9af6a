"""Forks as many workers as its argument says, each of which trains without a pause."""

import os
import sys

from loop_torch import step

parent = os.getpid()
started, announce = os.pipe()
for _ in range(int(sys.argv[1])):
    if os.fork() == 0:
        step()
        os.write(announce, b".")
        while os.getppid() == parent:
            step()
        os._exit(0)
for _ in range(int(sys.argv[1])):
    os.read(started, 1)
print("ready", parent, flush=True)
sys.stdin.read()
