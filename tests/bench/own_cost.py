"""Measures what memwatch itself uses. Arguments name parts; the default is all."""

import contextlib
import dataclasses
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import usage
from figures import print_table, spread
from harness import MEMWATCH, WORKLOADS, Job, wait_until
from loops import BUILT, SOURCES, TORCH_PYTHON
from report import Report

ROUNDS = 3

# Long enough to take in the governor's first retrial of probes, which comes after 15 s.
TORCH_SECONDS = 45
CROWD_SECONDS = 4


@dataclasses.dataclass
class Use:
    core_share: float
    sizes: list  # in bytes, BPF's included, once a second
    bpf_bytes: int


@contextlib.contextmanager
def watching(job, *flags):
    """A session of its own, as from another terminal: the scheduler may share out by session."""
    command = [MEMWATCH, "-p", str(job.pid), *flags]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, start_new_session=True
    ) as process:
        try:
            said = (line for line in process.stderr if line.startswith(b"memwatch: watching"))
            assert next(said, None), "memwatch did not attach"
            yield process
        finally:
            process.terminate()
            process.communicate()


def steady_use(pid, settling_seconds, seconds):
    time.sleep(settling_seconds)
    start, spent, sizes = time.monotonic(), usage.cpu_seconds([pid]), []
    while time.monotonic() < start + seconds:
        time.sleep(1)
        sizes.append(usage.memory_bytes([pid]))
    share = (usage.cpu_seconds([pid]) - spent) / (time.monotonic() - start)
    return Use(share, sizes, usage.bpf_bytes(pid))


def has_torch_stack(path):
    """Whether the report has a whole stack that leads from Python through PyTorch."""
    return any(
        stack["complete"]
        and any(frame["language"] == "python" for frame in stack["frames"])
        and any("libtorch_cpu" in (frame["module"] or "") for frame in stack["frames"])
        for stack in Report.read(path).data["stacks"]
    )


def time_first_stacks(job):
    """From the start of memwatch: the time, its CPU time, and its peak of memory."""
    with tempfile.TemporaryDirectory() as folder:
        path, start = Path(folder) / "report.json", time.monotonic()
        with watching(job, "-o", path, "--mode", "exact", "-i", "0.2") as process:
            wait_until(lambda: has_torch_stack(path), "a stack through PyTorch")
            pids = [process.pid]
            return time.monotonic() - start, usage.cpu_seconds(pids), usage.peak_bytes(process.pid)


def megabytes(sizes):
    low, middle, high = (pick(sizes) / usage.MB for pick in (min, statistics.median, max))
    return f"{middle:.0f} MB" + (f" ({low:.0f} to {high:.0f})" if len(sizes) > 1 else "")


def measure_torch():
    with contextlib.closing(Job([TORCH_PYTHON, "-B", SOURCES / "torch_pool.py", 16])) as job:
        job.expect("ready")
        wall, cpu, peaks = zip(*(time_first_stacks(job) for _ in range(ROUNDS)), strict=True)
        with watching(job) as process:
            use = steady_use(process.pid, 5, TORCH_SECONDS)
    rows = [
        ["Until the first whole stacks", spread(wall, " s")],
        ["CPU time until then", spread(cpu, " s")],
        ["Peak memory until then", megabytes(peaks)],
        ["Share of a core, after the first 5 s", f"{use.core_share:.2%}"],
        ["Memory, after the first 5 s", megabytes(use.sizes)],
        ["Of that, BPF maps and programs", megabytes([use.bpf_bytes])],
    ]
    print_table("Watching 16 busy PyTorch workers", ["", "memwatch"], rows)


def watch_crowd(workers):
    with contextlib.closing(Job([WORKLOADS / "tree", "idle-workers", workers - 1])) as job:
        job.expect("ready")
        job.advance("done")
        start = time.monotonic()
        with watching(job) as process:
            attach = time.monotonic() - start
            use = steady_use(process.pid, 1, CROWD_SECONDS)
            start = time.monotonic()
        return attach, time.monotonic() - start, use


def crowd_row(workers):
    attaches, exits, uses = zip(*(watch_crowd(workers) for _ in range(ROUNDS)), strict=True)
    memory = megabytes([use.sizes[-1] for use in uses])
    share = spread([100 * use.core_share for use in uses], "%")
    return [workers, spread(attaches, " s"), share, memory, spread(exits, " s")]


def measure_workers():
    heads = ["Workers", "Until watching", "Share of a core", "Memory", "From the signal to exit"]
    print_table("Watching idle workers", heads, map(crowd_row, (26, 256)))


def measure_day():
    print("\nThe model's memory, in simulated time\n", flush=True)
    subprocess.run([BUILT / "day"], check=True)


PARTS = {"torch": measure_torch, "workers": measure_workers, "day": measure_day}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(f"usage: own_cost.py [{' | '.join(PARTS)}]...")
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
