"""Round after round of --inject must leave a busy target alive, and stop it only briefly.

Pauses are printed, never asserted. STRESS_ROUNDS scales the rounds down from 1,000.
"""

import contextlib
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest
from breakpoints import patched_bytes
from gate_checks import INJECT
from harness import MEMWATCH, PATIENCE, PYTHON, WORKLOADS, Job, wait_until

ROUNDS = int(os.environ.get("STRESS_ROUNDS", 1000))
KILLS_EACH = 5
HERE = Path(__file__).parent

# After a kill, the code that mapped the gate may stay in the padding at the end of libc's.
ERRAND_BYTES = 112

TARGETS = {
    "64 threads": ([WORKLOADS / "gated", "storm", 64], ROUNDS),
    "python3": ([PYTHON, HERE / "storm.py"], ROUNDS // 10),
    "a JVM": (["java", HERE / "Storm.java"], ROUNDS // 10),
}


@pytest.fixture(params=TARGETS)
def target(request):
    command, rounds = TARGETS[request.param]
    with contextlib.closing(Job(command)) as job:
        job.expect("ready")
        job.advance("storming")
        yield request.param, job, rounds
        job.process.stdin.write(b".")
        job.expect("done")
        assert job.end() == 0


@contextlib.contextmanager
def injecting(job, folder):
    """Its priority is for the test's sake: among 64 busy threads, it would take long to start."""
    command = ["nice", "-n", "-19", MEMWATCH, "-p", str(job.pid), *INJECT, "--no-tui"]
    with (folder / "err").open("w") as errors:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors, cwd=folder)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def gate_is_probed(pid):
    """The gate's first instruction is where memwatch's breakpoint goes."""
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        if "memwatch-gate" in line:
            # The file is empty for a moment, or for good if memwatch was killed just then.
            with contextlib.suppress(OSError), open(f"/proc/{pid}/mem", "rb", 0) as memory:
                code = os.pread(memory.fileno(), 320, int(line.split("-")[0], 16))
                if b"\xcc\xc3\xcc\xc3" in code:
                    return True
    return False


def one_round(job, folder, leftover=0):
    with injecting(job, folder) as process:
        wait_until(lambda: gate_is_probed(job.pid) or process.poll() is not None, "the gate")
        wait_until(lambda: "watching" in (folder / "err").read_text(), "memwatch")
        pause = job.advance("alive")
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0
    assert "warning" not in (folder / "err").read_text()
    assert patched_bytes(job.pid, leftover) == []
    return max(pause, job.advance("alive")) / 1000


def test_attach_and_detach(target, tmp_path, record):
    name, job, rounds = target
    pauses = sorted(one_round(job, tmp_path) for _ in range(rounds))

    outcome = "Unharmed, and unhooked each time"
    if pauses[-1] > 0:
        outcome += (
            f". A round's longest pause: median {pauses[rounds // 2]:.1f} ms, "
            f"99% under {pauses[rounds * 99 // 100]:.1f} ms, longest {pauses[-1]:.1f} ms"
        )
    record(f"{rounds:,} rounds of `--inject` on {name}", outcome)


def await_freeze(process):
    """Spins until memwatch is stopping the target, which is when a kill can do most harm."""
    deadline = time.monotonic() + 5
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            newest = max(os.listdir(f"/proc/{process.pid}/task"), key=int)
            if Path(f"/proc/{process.pid}/task/{newest}/comm").read_text() == "mw-freeze\n":
                return True
        time.sleep(0.0001)
    return False


@contextlib.contextmanager
def real_time():
    os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(3))
    try:
        yield
    finally:
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))


def kill_once(job, folder, while_unhooking):
    """True if the kill was aimed at a stop."""
    with injecting(job, folder) as process:
        if while_unhooking:
            wait_until(lambda: "watching" in (folder / "err").read_text(), "memwatch")
            process.send_signal(signal.SIGINT)
        with real_time():
            is_aimed = await_freeze(process)
            time.sleep(random.random() ** 3 * 0.01)
            process.kill()
    job.advance("alive")
    return is_aimed


@pytest.mark.parametrize("name", TARGETS)
def test_kill_9(name, tmp_path, record):
    """Targets are renewed, since only the first injection has a thread map the gate."""
    command, rounds = TARGETS[name]
    aimed = 0
    for _ in range(targets := max(rounds // KILLS_EACH, 1)):
        with contextlib.closing(Job(command)) as job:
            job.expect("ready")
            job.advance("storming")
            for turn in range(KILLS_EACH):
                aimed += kill_once(job, tmp_path, while_unhooking=turn % 2 == 1)
            one_round(job, tmp_path, leftover=ERRAND_BYTES)
            job.process.stdin.write(b".")
            job.expect("done")
            assert job.end() == 0
    record(
        f"{targets * KILLS_EACH:,} times `kill -9` of `--inject` on {name}",
        f"Unharmed; {aimed} were within 10 ms of a stop. The next attach works, and unhooks",
    )
