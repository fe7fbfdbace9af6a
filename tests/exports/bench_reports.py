"""Measures how long reports take to open, and fails if that is too long or not linear."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import made_reports as made
from harness import MEMWATCH

ROUNDS = 3

# The arguments of long_run() that give about 20 MB, by what most of the file is.
SHAPES = {
    "stacks": lambda scale: {"workers": 100 * scale, "sites": 150, "stacks": 4500 * scale},
    "sites": lambda scale: {"workers": 100 * scale, "sites": 1150, "stacks": 1200, "depth": 4},
    "histories": lambda scale: {"workers": 4400 * scale, "sites": 2, "stacks": 10},
}


def cpu_of_children():
    return os.times().children_user + os.times().children_system


def run(*arguments):
    """Returns the seconds on the clock, and those on a CPU, which other work disturbs less."""
    start, cpu_start = time.monotonic(), cpu_of_children()
    subprocess.run([MEMWATCH, "report", *arguments], stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - start, cpu_of_children() - cpu_start


def measure(folder, shape, scale):
    source, path = folder / "made.json", folder / "report.json"
    source.write_text(json.dumps(made.long_run(**SHAPES[shape](scale))))
    run(source, "-o", path)
    seconds, cpu = map(statistics.median, zip(*(run(path) for _ in range(ROUNDS)), strict=True))
    megabytes = path.stat().st_size / made.MB
    print(
        f"opening {megabytes:.0f} MB, mostly {shape}: {seconds:.2f} s, {cpu:.2f} s of CPU",
        flush=True,
    )
    return seconds / megabytes, cpu / megabytes


def main():
    with tempfile.TemporaryDirectory() as folder:
        results = [[measure(Path(folder), shape, n) for n in (1, 10)] for shape in SHAPES]
    for (seconds, small), (_, large) in results:
        assert large < small * 1.5, "ten times the size takes over 15 times as long"
        assert seconds * 20 < 2, "20 MB take over 2 s"


if __name__ == "__main__":
    main()
