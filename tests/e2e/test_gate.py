"""The sampling gate sees what uprobes would, in front of any allocator."""

import math
import signal

import pytest
from gate_checks import INJECT, is_gated, wait_until_gated
from harness import WORKLOADS, memwatch
from report import Report, in_order
from test_accounting import FAMILY, JEMALLOC, MIMALLOC, PRELOADED, TCMALLOC

SIZES = (16, 250, 4000, 64_000, 800_000, 16_000_000)
KEPT_OF_EACH = 32_000_000


@pytest.fixture
def run(tmp_path):
    """Plays a scenario under `memwatch run`. Returns the report and the workload's PID."""

    def run_scenario(program, *arguments, flags=(), env=None):
        settings = [f"{name}={value}" for name, value in (env or {}).items()]
        command = ["env", *settings, WORKLOADS / program, *arguments]
        result = memwatch("run", "-o", tmp_path / "r.json", *flags, "--", *command, input="\n" * 9)
        assert result.returncode == 0, result.stderr
        report = Report.read(tmp_path / "r.json")
        return report, int(result.stdout.split()[1])

    return run_scenario


@pytest.fixture
def hooked(start, watch):
    """Leaves the gate in a workload, so that `--mode exact` then takes every block through it."""

    def start_hooked(program, *arguments, **options):
        job = start(program, *arguments, **options)
        first = watch(job.pid, *INJECT)
        wait_until_gated(first, job.pid)
        first.process.send_signal(signal.SIGKILL)
        first.process.wait()
        watching = watch(job.pid)
        wait_until_gated(watching, job.pid)
        return job, watching

    return start_hooked


@pytest.mark.parametrize(
    ("program", "env"),
    [
        ("accounting", {}),
        ("accounting-static", {}),
        ("accounting-musl", {}),
        ("accounting-musl-static", {}),
        ("accounting", JEMALLOC),
        ("accounting-jemalloc-static", {}),
        ("accounting", TCMALLOC),
        ("accounting-tcmalloc-static", {}),
        ("accounting", MIMALLOC),
    ],
)
def test_a_quiet_command_is_counted_exactly(run, program, env):
    report, pid = run(program, "family", env=env)

    assert is_gated(report, pid)
    assert {name: report.live(pid, name) for name in FAMILY} == {
        name: (size, 1) for name, size in FAMILY.items()
    }
    site = report.site(pid, "use_calloc")
    assert report.functions(site)[:2] == ["use_calloc", "family"]
    assert report.blind_kinds() == set()


@PRELOADED
def test_operator_new(hooked, env):
    job, watching = hooked("operator_new", "allocate", env=env)
    job.advance("done")

    report = watching.stop()
    site = report.site(job.pid, "model::Cache::remember(int)")
    assert (site["live_bytes"], site["live_count"]) == (100_000, 25)
    assert in_order(["allocate(char**)", "main"], report.functions(site))
    assert report.live(job.pid, "model::use_every_form()") == (589_000 + 3_000_000, 3001)


@pytest.mark.parametrize("env", [{}, JEMALLOC, TCMALLOC], ids=["glibc", "jemalloc", "tcmalloc"])
def test_bad_alloc_is_caught_as_usual(hooked, env):
    job, watching = hooked("operator_new", "throw", env=env)
    job.advance("done")

    assert watching.stop().live(job.pid, "model::retry_smaller()") == (100 * 900, 100)
    assert job.end() == 0


def test_failed_calls(hooked):
    job, watching = hooked("accounting", "failures")

    job.advance("failed")
    heap = watching.sync().worker(job.pid)["heap"]
    assert (heap["live_bytes"], heap["failed_allocations"]) == (4000, 5)
    job.advance("done")
    assert watching.stop().ledger(job.pid) == []


@PRELOADED
def test_realloc_chains_freed_by_other_threads(hooked, env):
    job, watching = hooked("accounting", "realloc-chains", env=env)

    job.advance("handed-over")
    assert watching.sync().live(job.pid, "grow_and_hand_over") == (4 * 16 * 3**9, 4)
    job.advance("done")
    assert watching.stop().live(job.pid, "grow_and_hand_over") == (0, 0)


def test_more_blocks_than_the_gate_can_remember(hooked):
    job, watching = hooked("accounting", "many-blocks", 100_000)

    job.advance("full")
    assert watching.sync().live(job.pid, "keep_small_blocks") == (3_200_000, 100_000)
    job.advance("done")
    assert watching.stop().live(job.pid, "keep_small_blocks") == (0, 0)


def test_200_threads(hooked):
    job, watching = hooked("accounting", "threads")
    job.advance("done")

    assert watching.stop().live(job.pid, "keep_100_kb") == (20_000_000, 20_000)


def test_address_sanitizer_does_not_mind(run):
    env = {"ASAN_OPTIONS": "detect_leaks=0"}
    report, pid = run("accounting-asan", "steady-leak", 5, env=env)

    assert report.live(pid, "steady_leak") == (100_000, 5)


def estimate_of(report, pid, size):
    """The bytes that `keep_SIZE` holds, and their error."""
    sites = report.sites(pid, f"keep_{size}")
    return sum(s["live_bytes"] for s in sites), math.hypot(*(s["error_bytes"] for s in sites))


@pytest.mark.parametrize("flags", [(), ("--sample-bytes", 100_000)], ids=["adaptive", "fixed"])
def test_estimates_lie_within_their_bounds(run, flags):
    report, pid = run("gated", "sizes", flags=flags)

    tracing = report.worker(pid)["tracing"]
    assert tracing["state"] == "sampled"
    assert tracing["sample_bytes"] >= (100_000 if flags else 32)
    assert report.blind("heap-sampled", pid)
    for size in SIZES[:-1]:
        estimate, error = estimate_of(report, pid, size)
        # An error is two standard deviations, so this allows eight, and some for few samples.
        assert abs(estimate - KEPT_OF_EACH) <= 4 * max(error, tracing["sample_bytes"] * 4)
    assert report.live(pid, "keep_16000000") == (KEPT_OF_EACH, 2)
    assert all(site["estimated"] for site in report.sites(pid, "keep_16"))


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["-p", 2**22 + 1, "--inject", "--mode", "exact"], "--mode exact takes no samples"),
        (["run", "--sample-bytes", 99, "--mode", "light", "true"], "--mode light takes no"),
        (["-p", 2**22 + 1, "--sample-bytes", 4096], "add --inject"),
        (["run", "--sample-bytes", 3, "true"], "from 16 to 32000000"),
    ],
)
def test_options_that_contradict_each_other(arguments, complaint):
    result = memwatch(*arguments)

    assert result.returncode == 2
    assert complaint in result.stderr
