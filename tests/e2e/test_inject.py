"""Putting the gate into a running process, and taking it out, does that process no harm."""

import ctypes
import os
import re
import signal
from pathlib import Path

import pytest
from breakpoints import patched_bytes
from gate_checks import INJECT, gates_in, is_gated, refusals, wait_until_gated
from harness import WORKLOADS, memwatch, wait_until

PTRACE_SEIZE = 0x4206


@pytest.fixture
def inject(watch):
    def watch_through_gate(job, **options):
        watching = watch(job.pid, *INJECT, **options)
        wait_until_gated(watching, job.pid)
        return watching

    return watch_through_gate


def test_nothing_is_injected_unless_asked(start, watch):
    job = start("gated", "hold", 5)
    report = watch(job.pid, "--mode", "auto").sync()

    assert "--inject can load it" in memwatch("doctor", "-p", job.pid).stdout
    assert not is_gated(report, job.pid)
    assert gates_in(job.pid) == 0


def test_a_free_through_a_saved_pointer_is_seen(start, inject, probes):
    job = start("gated", "saved-free")
    job.advance("ready")
    watching = inject(job, env=probes)

    job.advance("taken")
    assert watching.sync().live(job.pid, "take") == (3_000_500, 2)
    job.advance("done")
    assert watching.stop().live(job.pid, "take") == (0, 0)


def blocked_signals(pid):
    return re.search(r"SigBlk:\s+(\w+)", Path(f"/proc/{pid}/status").read_text())[1]


def test_interrupted_system_calls_resume(start, inject):
    job = start("gated", "sleepers")
    job.advance("ready")
    inject(job).stop()

    job.advance("done")
    assert job.end() == 0


def test_present_and_future_workers_are_covered(start, inject):
    job = start("gated", "family")
    elder = job.advance("elder")
    watching = inject(job)
    wait_until_gated(watching, elder)
    younger = job.advance("younger")
    wait_until_gated(watching, younger)
    job.advance("taken")
    report = watching.sync()
    assert report.live(elder, "take") == (2_000_001, 1)
    assert report.live(younger, "take") == (2_000_002, 1)

    job.advance("ready")
    watching.sync()
    wait_until_gated(watching, younger)
    job.advance("done")
    assert watching.stop().live(younger, "take") == (2_000_003, 1)
    assert patched_bytes(younger) == patched_bytes(job.pid) == []


def test_a_clean_exit_unhooks_and_a_second_attach_reuses_the_gate(start, inject):
    job = start("gated", "hold", 7_000_000)
    descriptors, blocked = os.listdir(f"/proc/{job.pid}/fd"), blocked_signals(job.pid)
    first = inject(job)
    assert patched_bytes(job.pid) != []
    first.stop()
    assert patched_bytes(job.pid) == []

    second = inject(job)
    job.advance("done")
    assert second.stop().live(job.pid, "take") == (7_000_000, 1)
    assert gates_in(job.pid) == 1
    assert os.listdir(f"/proc/{job.pid}/fd") == descriptors
    assert blocked_signals(job.pid) == blocked
    assert job.end() == 0


def test_the_last_of_two_watchers_unhooks(start, inject):
    job = start("gated", "hold", 7_000_000)
    first, second = inject(job), inject(job)
    first.stop()
    job.advance("done")

    assert second.stop().live(job.pid, "take") == (7_000_000, 1)
    assert patched_bytes(job.pid) == []


def test_busy_threads_survive_injection_and_kill_9(start, inject):
    job = start("gated", "storm", 4)
    job.advance("storming")
    for number in (signal.SIGINT, signal.SIGKILL, signal.SIGINT):
        watching = inject(job)
        job.advance("alive")
        watching.process.send_signal(number)
        watching.process.wait()
        job.advance("alive")

    assert patched_bytes(job.pid) == []
    job.process.stdin.write(b".")
    job.expect("done")
    assert job.end() == 0


def test_threads_that_exec_while_they_are_being_stopped():
    result = memwatch("run", "--", WORKLOADS / "gated", "exec-often", 400)

    assert result.returncode == 0, result.stderr


def test_what_lies_beneath_a_small_stack_is_put_back(start, inject):
    job = start("gated", "small-stack")
    job.advance("spinning")
    inject(job).stop()
    job.process.send_signal(signal.SIGUSR1)

    job.expect("done")


def test_an_exact_watcher_gives_the_pace_back(start, inject, watch):
    job = start("gated", "sizes")
    sampling = inject(job)
    exact = watch(job.pid)
    wait_until_gated(exact, job.pid)
    exact.stop()
    job.advance("done")

    assert sampling.stop().worker(job.pid)["tracing"]["state"] == "sampled"


def check_refusal(job, watching, reason, resume=lambda: None):
    """It says why, and uprobes take over."""
    (detail,) = refusals(watching.wait_for(refusals))
    assert reason in detail
    watching.sync()
    resume()
    job.advance("done")
    assert watching.stop().live(job.pid, "take") == (5000, 1)
    assert reason in watching.err.read_text()


def test_a_stopped_process_is_refused(start, watch):
    job = start("gated", "hold", 5000)
    job.process.send_signal(signal.SIGSTOP)
    os.waitpid(job.pid, os.WUNTRACED)

    watching = watch(job.pid, *INJECT)
    check_refusal(job, watching, "it is stopped", lambda: job.process.send_signal(signal.SIGCONT))
    assert gates_in(job.pid) == 0


def test_a_traced_process_is_refused(start, watch):
    job = start("gated", "hold", 5000)
    assert ctypes.CDLL(None).ptrace(PTRACE_SEIZE, job.pid, None, None) == 0

    check_refusal(job, watch(job.pid, *INJECT), "traces it")
    assert gates_in(job.pid) == 0


def test_a_prologue_without_room_is_refused(start, watch):
    job = start("gated", "hold", 5000, env={"LD_PRELOAD": str(WORKLOADS / "liblooping_malloc.so")})

    assert "jumps back into its own prologue" in memwatch("doctor", "-p", job.pid).stdout
    check_refusal(job, watch(job.pid, *INJECT), "liblooping_malloc.so: malloc")


def test_another_tools_probes_are_left_alone(start, watch):
    job = start("gated", "hold", 5000)
    exact = watch(job.pid)
    watching = watch(job.pid, *INJECT)
    watching.wait_for(lambda now: refusals(now) or is_gated(now, job.pid))
    watching.sync()
    job.advance("done")

    assert watching.stop().live(job.pid, "take") == (5000, 1)
    assert exact.stop().live(job.pid, "take") == (5000, 1)
    assert job.end() == 0


def test_a_wait_for_the_gate_is_a_blind_spot(start, watch):
    job = start("gated", "hold", 5000)
    watch(job.pid)
    report = watch(job.pid, *INJECT, "-d", 0.3).wait()

    assert report.blind("attach-gap", job.pid) or refusals(report) or is_gated(report, job.pid)


def test_the_dashboard_asks_first(start, dashboard):
    job = start("gated", "hold", 7_000_000)
    screen = dashboard(job, flags=["-o", "r.json"])

    screen.type("i")
    screen.wait_for("Load the sampling gate into every worker?")
    screen.type("n")
    screen.type("i")
    screen.wait_for("y Inject")
    assert gates_in(job.pid) == 0
    screen.type("y")
    wait_until(lambda: gates_in(job.pid) == 1, "the gate")
    screen.type("q")
    assert screen.wait_for_exit() == 0
    assert patched_bytes(job.pid) == []
