"""Measures the figures in docs/performance.md. Bare and watched runs take turns."""

import contextlib
import signal
import statistics
import subprocess
import time

from harness import MEMWATCH, PYTHON, ROOT, WORKLOADS, Job

ROUNDS = 5
PAIRS = 300_000

JSON_LOOP = """
import json, sys
records = [{"id": i, "text": "x" * (i % 900), "tags": list(range(i % 90))} for i in range(2000)]
print("ready 0", flush=True); sys.stdin.read(1)
for _ in range(20): json.loads(json.dumps(records))
print("done 0", flush=True); sys.stdin.read(1)
"""

# The first compile is untimed, and lets memwatch build the unwind tables of clang's libraries.
COMPILE_LOOP = f"""
compile() {{ clang -O2 -c -I{ROOT} -D_GNU_SOURCE {ROOT}/tests/workloads/tree.c -o /dev/null; }}
echo ready 0; read go; compile; sleep 5; echo ready 0; read go
compile; compile; compile; echo done 0; read go
"""

LOOPS = {
    "malloc/free loop": ([WORKLOADS / "accounting", "pairs", PAIRS], 0),
    "Python JSON loop": ([PYTHON, "-c", JSON_LOOP], 0),
    "clang -O2 loop": (["sh", "-c", COMPILE_LOOP], 1),
}


@contextlib.contextmanager
def started(*command):
    with contextlib.closing(Job(command)) as job:
        job.expect("ready")
        yield job


@contextlib.contextmanager
def watched(job, *flags):
    command = [MEMWATCH, "-p", str(job.pid), "-i", "1h", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        yield
        process.send_signal(signal.SIGINT)
        process.stdout.read()


def time_loop(command, warm_ups, is_watched):
    with (
        started(*command) as job,
        watched(job, "--mode", "exact") if is_watched else contextlib.nullcontext(),
    ):
        for _ in range(warm_ups):
            job.advance("ready")
        start = time.monotonic()
        job.advance("done")
        return time.monotonic() - start


def time_attach_and_exit(workers):
    with started(WORKLOADS / "tree", "idle-workers", workers - 1) as job:
        job.advance("done")
        start = time.monotonic()
        with watched(job):
            shown = time.monotonic()
        return shown - start, time.monotonic() - shown


def spread(values, unit):
    return f"{statistics.median(values):.2f}{unit} ({min(values):.2f} to {max(values):.2f})"


def main():
    for workers in (1, 16, 256):
        first, last = zip(*(time_attach_and_exit(workers) for _ in range(ROUNDS)), strict=True)
        print(f"{workers} workers: first screen {spread(first, ' s')}, exit {spread(last, ' s')}")
    for name, loop in LOOPS.items():
        times = [(time_loop(*loop, False), time_loop(*loop, True)) for _ in range(ROUNDS)]
        print(f"{name}: {spread([slow / bare for bare, slow in times], 'x')}", flush=True)
        if name.startswith("malloc"):
            print(f"  each pair: {spread([slow / PAIRS * 1e6 for _, slow in times], ' us')}")


if __name__ == "__main__":
    main()
