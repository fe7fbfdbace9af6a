"""However memwatch ends, the target runs on with its code as it was."""

import signal
import subprocess
from pathlib import Path

import pytest
from breakpoints import patched_bytes
from harness import MEMWATCH, PATIENCE, WORKLOADS, Job, wait_until

BREAKPOINT = 0xCC


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_no_breakpoint_outlives_memwatch(start, watch, probes, number):
    job = start("tree", "generations")
    watching = watch(job.pid, env=probes)
    grandchild = job.advance("waiting")
    watching.sync()
    assert set(patched_bytes(job.pid)) == set(patched_bytes(grandchild)) == {BREAKPOINT}

    watching.process.send_signal(number)
    watching.process.wait(PATIENCE)
    wait_until(lambda: patched_bytes(job.pid) == patched_bytes(grandchild) == [], "clean code")
    for word in ("waiting", "waiting", "done"):
        job.advance(word)
    assert job.end() == 0


def test_other_processes_are_not_probed(start, watch, probes):
    job, bystander = start("tree", "hold", 1), start("tree", "hold", 1)
    watch(job.pid, env=probes)
    latecomer = start("tree", "hold", 1)

    assert patched_bytes(job.pid) != []
    assert patched_bytes(bystander.pid) == patched_bytes(latecomer.pid) == []


def test_attaching_and_being_killed_in_mid_churn(start, watch):
    job = start("accounting", "churn-until-told")
    job.advance("churning")
    for _ in range(5):
        watching = watch(job.pid)
        # Two threads, two call sites; more would be a call misread while the probes went in.
        assert watching.sync().live(job.pid, "churn")[1] <= 4
        watching.close()
    job.advance("done")
    assert job.end() == 0


def test_command_survives_memwatch_being_killed_while_it_is_held(cleanup):
    """clang's libraries take long enough to index that it is certain to be caught paused."""
    job = Job([MEMWATCH, "run", "--", "clang", "--version"], stderr=subprocess.STDOUT)
    cleanup.callback(job.close)
    pid = int(job.process.stdout.readline().split()[3])
    wait_until(lambda: "libclang" in Path(f"/proc/{pid}/maps").read_text(), "the loader")
    job.process.kill()

    assert b"clang version" in job.process.stdout.read()


def test_workers_that_come_and_go_while_memwatch_is_stopped(start, watch):
    job = start("tree", "spawn", WORKLOADS / "tree", "hold", 321)
    watching = watch(job.pid)
    watching.process.send_signal(signal.SIGSTOP)
    status = Path(f"/proc/{watching.process.pid}/task")
    wait_until(
        lambda: all(") T " in (task / "stat").read_text() for task in status.iterdir()),
        "memwatch to stop",
    )
    child = job.advance("ready")
    job.advance("done")
    job.advance("done")
    watching.process.send_signal(signal.SIGCONT)

    report = watching.stop()
    assert report.worker(child)["exit"] == {"reason": "exit", "code": 0}
    assert report.worker(child)["command"] == "tree"
    assert report.blind("worker-missed", child) == 1
