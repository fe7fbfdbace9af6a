"""Measures the modes' figures in docs/performance.md. Arguments name parts; the default is all."""

import contextlib
import itertools
import statistics
import sys
import tempfile
import time
from pathlib import Path

from figures import spread
from harness import WORKLOADS, Job
from observer import GROWTH, age, observe, with_findings
from own_cost import watching
from report import Report

METER = WORKLOADS / "meter"
SECONDS = 80
ROUNDS = 15
SYSCALLS, FAULTS = 3_000_000, 250_000

# The machine's own noise slows a slice by up to this much, and a probe by far more.
NOISE = 1.5


@contextlib.contextmanager
def started(*command):
    with contextlib.closing(Job(command)) as job:
        job.expect("ready")
        yield job


def read_slices(job):
    numbers = [int(line.split()[1]) for line in iter(job.process.stdout.readline, b"") if line]
    return list(zip(numbers[:-1:2], numbers[1:-1:2], strict=True))


def worst_minute(slices):
    """The largest share of 60 s that went to slices slower than the noise can explain."""
    usual = statistics.median(spent / batches for batches, spent in slices)
    losses = [(spent - usual * n) * (spent > NOISE * usual * n) for n, spent in slices]
    times = list(itertools.accumulate(spent for _, spent in slices))
    worst = max(
        sum(loss for loss, end in zip(losses, times, strict=True) if start <= end < start + 60e6)
        for start in range(0, max(times[-1] - 59_000_000, 1), 1_000_000)
    )
    return worst / 60e6, 1000 / usual


def measure_auto():
    for kind, is_watched in (("healthy", False), ("healthy", True), ("leaky", True)):
        with (
            tempfile.TemporaryDirectory() as folder,
            started(METER, "allocate", SECONDS, kind) as job,
        ):
            path = Path(folder) / "report.json"
            with watching(job, "-o", path) if is_watched else contextlib.nullcontext():
                job.go()
                job.process.stdin.close()
                share, millions = worst_minute(read_slices(job))
            found = [f["summary"] for f in Report.read(path).data["findings"]] if is_watched else []
        name = f"auto, busy and {kind}" if is_watched else "unwatched"
        print(
            f"{name}: worst minute {share:.1%} at {millions:.1f}M allocations/s", *found, flush=True
        )


def measure_delay():
    for name in ("leak", "builds"):
        with tempfile.TemporaryDirectory() as folder:
            runs = [
                observe(Path(folder) / str(run), [GROWTH / "growing", name], with_findings)[1]
                for run in range(3)
            ]
        print(
            f"{name}: called after {spread([age(reports[-1]) for reports in runs], ' s')}",
            flush=True,
        )


def pairs_of(measure):
    """Bare and watched, in an order that alternates."""
    for number in range(ROUNDS):
        times = {
            is_watched: measure(is_watched) for is_watched in (number % 2 == 0, number % 2 == 1)
        }
        yield times[False], times[True]


def time_loop(job):
    """Leaves memwatch's own start-up out, since the two cores may be halves of one."""
    time.sleep(0.3)
    start = time.monotonic()
    job.advance("done")
    return time.monotonic() - start


def time_faults(is_watched):
    with (
        started(METER, "faults", FAULTS // 2) as job,
        watching(job, "--mode", "light") if is_watched else contextlib.nullcontext(),
    ):
        return time_loop(job)


def measure_faults():
    ratios = [on / off for off, on in pairs_of(time_faults)]
    print(f"light, nothing but page faults: {spread(ratios, 'x')}", flush=True)


def time_bystander(command, is_watched):
    with (
        started(WORKLOADS / "tree", "hold", 1) as other,
        watching(other) if is_watched else contextlib.nullcontext(),
        started(*command) as job,
    ):
        return time_loop(job)


def measure_bystanders():
    for name, count in (("syscalls", SYSCALLS), ("faults", FAULTS)):
        times = list(
            pairs_of(lambda is_on, command=(METER, name, count): time_bystander(command, is_on))
        )
        bare = statistics.median(off for off, _ in times) / count * 1e9
        more = spread([(on - off) / count * 1e9 for off, on in times], " ns")
        print(f"unwatched {name}: {bare:.0f} ns each, and {more} more", flush=True)


PARTS = {
    "auto": measure_auto,
    "delay": measure_delay,
    "faults": measure_faults,
    "bystanders": measure_bystanders,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
