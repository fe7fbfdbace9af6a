"""Fixtures that start processes and always end them. These tests need root, and fail without."""

import contextlib
import itertools

import pytest
from harness import EXACT, MEMWATCH, WORKLOADS, Job, Watch
from terminal import Terminal


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def start(cleanup):
    """Starts a workload, and waits until it is ready."""

    def start_job(program, *arguments, **options):
        job = Job([WORKLOADS / program, *arguments], **options)
        cleanup.callback(job.close)
        job.expect("ready")
        return job

    return start_job


@pytest.fixture
def watch(cleanup, tmp_path):
    """Attaches to a PID, and waits until the probes are live."""
    numbers = itertools.count()

    def start_watch(pids, *arguments, **options):
        folder = tmp_path / f"watch{next(numbers)}"
        watching = Watch(folder, ["-p", pids, *arguments], **options)
        cleanup.callback(watching.close)
        watching.wait_until_watching()
        return watching

    return start_watch


@pytest.fixture
def play(start, watch):
    """Watches one scenario from start to end. Returns the report and the workload's PID."""

    def play_scenario(program, *arguments, flags=(), memwatch_env=None, **options):
        job = start(program, *arguments, **options)
        watching = watch(job.pid, *flags, env=memwatch_env)
        # On a busy machine memwatch attaches without waiting for the last unwind table.
        watching.wait_for(lambda report: not report.blind("tables-pending"))
        job.advance("done")
        report = watching.stop()
        assert job.end() == 0
        return report, job.pid

    return play_scenario


@pytest.fixture(params=["uprobe_multi", "perf"])
def probes(request):
    """memwatch's environment for each way of attaching."""
    return {"MEMWATCH_PERF_PROBES": "1"} if request.param == "perf" else {}


@pytest.fixture
def terminal(cleanup, tmp_path):
    """Starts memwatch on a terminal, in the test's own directory."""

    def open_terminal(*arguments, program=(MEMWATCH, "-i", "0.05"), **options):
        opened = Terminal([*program, *arguments], cwd=tmp_path, **options)
        cleanup.callback(opened.close)
        return opened

    return open_terminal


@pytest.fixture
def dashboard(terminal):
    """Watches these jobs exactly, and waits until they are on the screen."""

    def open_dashboard(*jobs, flags=EXACT, **options):
        screen = terminal("-p", ",".join(str(job.pid) for job in jobs), *flags, **options)
        screen.wait_for(f"{len(jobs)} running")
        return screen

    return open_dashboard
