"""The benchmark's side of a loop in Python; slices.h describes the exchange."""

import os
import sys
import time


def serve_slices(unit):
    driver = int(sys.argv[1])
    os.write(driver, b"%d\n" % os.getpid())
    while line := os.read(driver, 32):
        wall, cpu = time.monotonic_ns(), time.process_time_ns()
        for _ in range(int(line)):
            unit()
        cpu, wall = time.process_time_ns() - cpu, time.monotonic_ns() - wall
        os.write(driver, b"%d %d\n" % (cpu, wall))
