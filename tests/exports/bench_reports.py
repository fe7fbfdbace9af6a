"""Measures how long reports take to open, and fails if that is too long or not linear."""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import made_reports as made
from harness import MEMWATCH

ROUNDS = 5

# The arguments of long_run() that give about 20 MB, by what most of the file is.
SHAPES = {
    "stacks": lambda scale: {"workers": 100 * scale, "sites": 150, "stacks": 4500 * scale},
    "sites": lambda scale: {"workers": 100 * scale, "sites": 1150, "stacks": 1200, "depth": 4},
    "histories": lambda scale: {"workers": 4400 * scale, "sites": 2, "stacks": 10},
}


def run(*arguments):
    start = time.monotonic()
    subprocess.run([MEMWATCH, "report", *arguments], stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - start


def measure(folder, shape, scale):
    source, path = folder / "made.json", folder / "report.json"
    source.write_text(json.dumps(made.long_run(**SHAPES[shape](scale))))
    run(source, "-o", path)
    seconds = statistics.median(run(path) for _ in range(ROUNDS))
    megabytes = path.stat().st_size / made.MB
    print(f"opening {megabytes:.0f} MB, mostly {shape}: {seconds:.2f} s", flush=True)
    return seconds / megabytes


def main():
    with tempfile.TemporaryDirectory() as folder:
        for shape in SHAPES:
            small, large = (measure(Path(folder), shape, scale) for scale in (1, 10))
            assert small * 20 < 2, "20 MB take over 2 s"
            assert large < small * 1.5, "ten times the size takes over 15 times as long"


if __name__ == "__main__":
    main()
