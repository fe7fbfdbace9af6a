"""Live bytes are right to the byte, whichever allocator hands them out."""

import subprocess

import pytest
from harness import LIBRARIES, WORKLOADS
from report import in_order

JEMALLOC = {"LD_PRELOAD": str(LIBRARIES / "libjemalloc.so.2")}
TCMALLOC = {"LD_PRELOAD": str(LIBRARIES / "libtcmalloc_minimal.so.4")}
MIMALLOC = {"LD_PRELOAD": str(LIBRARIES / "libmimalloc.so.2")}
PRELOADED = pytest.mark.parametrize(
    "env", [{}, JEMALLOC, TCMALLOC, MIMALLOC], ids=["glibc", "jemalloc", "tcmalloc", "mimalloc"]
)

FAMILY = {
    "use_malloc": 1001,
    "use_large_malloc": 5_000_002,
    "use_calloc": 17 * 59,
    "use_realloc": 100_004,
    "use_realloc_of_null": 1005,
    "use_reallocarray": 2 * 503,
    "use_posix_memalign": 1007,
    "use_aligned_alloc": 1024,
    "use_memalign": 1009,
    "use_valloc": 1010,
}


def check_family(report, pid, truth):
    assert {name: report.live(pid, name) for name in truth} == {
        name: (size, 1) for name, size in truth.items()
    }
    assert report.worker(pid)["heap"]["live_bytes"] == sum(truth.values())
    assert report.blind_kinds() == {"late-attach"}


@pytest.mark.parametrize(
    ("program", "env", "allocator"),
    [
        ("accounting", {}, "glibc"),
        ("accounting-static", {}, "glibc"),
        ("accounting-musl", {}, "musl"),
        ("accounting-musl-static", {}, "musl"),
        ("accounting", JEMALLOC, "jemalloc"),
        ("accounting-jemalloc", {}, "jemalloc"),
        ("accounting-jemalloc-static", {}, "jemalloc"),
        ("accounting", TCMALLOC, "tcmalloc"),
        ("accounting-tcmalloc-static", {}, "tcmalloc"),
        ("accounting", MIMALLOC, "mimalloc"),
    ],
)
def test_malloc_family(play, program, env, allocator):
    has_pvalloc = allocator not in ("musl", "jemalloc")
    report, pid = play(program, "family", *["pvalloc"] * has_pvalloc, env=env)

    assert allocator in report.worker(pid)["heap"]["allocators"]
    check_family(report, pid, FAMILY | ({"use_pvalloc": 1011} if has_pvalloc else {}))


def test_malloc_family_through_perf_events(play):
    check_family(*play("accounting", "family", memwatch_env={"MEMWATCH_PERF_PROBES": "1"}), FAMILY)


@pytest.mark.parametrize(
    ("allocator", "truth"),
    [("jemalloc", (4326, 5)), ("tcmalloc", (4321, 4)), ("mimalloc", (4321, 4))],
)
def test_allocators_own_functions(play, allocator, truth):
    report, pid = play("extensions", allocator)

    assert report.live(pid, f"use_{allocator}") == truth
    assert set(report.worker(pid)["heap"]["allocators"]) >= {"jemalloc", "tcmalloc", "mimalloc"}
    assert report.worker(pid)["heap"]["failed_allocations"] == 0
    assert not report.blind("unknown-frees")


def test_prefixed_jemalloc_is_found_when_the_linker_drops_mallctl(play, tmp_path):
    program = tmp_path / "trimmed"
    subprocess.run(["objcopy", "-N", "acme_mallctl", WORKLOADS / "extensions", program], check=True)
    report, pid = play(program, "jemalloc")

    assert report.live(pid, "use_jemalloc") == (4326, 5)


def test_unknown_allocator_in_front_of_glibc_counts_once(play):
    env = {"LD_PRELOAD": str(WORKLOADS / "libinterposer.so")}
    report, pid = play("accounting", "steady-leak", 5, env=env)

    assert "other" in report.worker(pid)["heap"]["allocators"]
    assert report.live(pid, "steady_leak") == (100_000, 5)


@PRELOADED
def test_operator_new(play, env):
    report, pid = play("operator_new", "allocate", env=env)

    site = report.site(pid, "model::Cache::remember(int)")
    assert (site["live_bytes"], site["live_count"]) == (100_000, 25)
    assert in_order(
        ["model::Cache::remember(int)", "allocate(char**)", "main"], report.functions(site)
    )
    assert report.stack(site)["complete"]
    assert report.live(pid, "model::use_every_form()") == (1000 * (7 + 70 + 512) + 3_000_000, 3001)
    assert report.blind_kinds() == {"late-attach"}


@pytest.mark.parametrize("env", [{}, JEMALLOC, TCMALLOC], ids=["glibc", "jemalloc", "tcmalloc"])
def test_bad_alloc_is_caught_as_usual(play, env, probes):
    report, pid = play("operator_new", "throw", env=env, memwatch_env=probes)

    assert report.live(pid, "model::retry_smaller()") == (100 * 900, 100)


@PRELOADED
def test_200_threads_keep_20_mb(play, env):
    report, pid = play("accounting", "threads", env=env)

    assert report.live(pid, "keep_100_kb") == (20_000_000, 20_000)
    assert report.worker(pid)["heap"]["live_bytes"] < 20_200_000
    assert report.complete_share(pid) == 1


@PRELOADED
def test_realloc_chains_freed_by_other_threads(start, watch, env):
    job = start("accounting", "realloc-chains", env=env)
    watching = watch(job.pid)

    job.advance("handed-over")
    assert watching.sync().live(job.pid, "grow_and_hand_over") == (4 * 16 * 3**9, 4)
    job.advance("done")
    report = watching.stop()
    assert report.live(job.pid, "grow_and_hand_over") == (0, 0)
    # glibc makes each thread's cache internally, but hands it to free() when the thread ends.
    assert report.blind("unknown-frees") == (0 if env else 4)


def test_failed_calls(start, watch):
    job = start("accounting", "failures")
    watching = watch(job.pid)

    job.advance("failed")
    report = watching.sync()
    assert report.live(job.pid, "allocate_survivor") == (4000, 1)
    assert report.worker(job.pid)["heap"]["live_bytes"] == 4000
    assert report.worker(job.pid)["heap"]["failed_allocations"] == 5

    job.advance("done")
    report = watching.stop()
    assert report.ledger(job.pid) == []
    assert not report.blind("unknown-frees")


def test_frees_of_older_blocks_are_counted(start, watch):
    job = start("accounting", "free-older-blocks")
    job.advance("ready")
    watching = watch(job.pid)
    job.advance("done")

    report = watching.stop()
    assert report.blind("unknown-frees", job.pid) == 10
    assert report.worker(job.pid)["heap"]["live_bytes"] == 0


def test_two_watchers_agree(start, watch):
    job = start("accounting", "family")
    watchers = [watch(job.pid), watch(job.pid)]
    job.advance("done")

    for watching in watchers:
        check_family(watching.stop(), job.pid, FAMILY)


def test_blocks_age_with_the_clock(start, watch):
    job = start("tree", "hold", 777)
    watching = watch(job.pid)
    job.advance("done")
    first, later = watching.sync(), watching.sync()

    def birth(report):
        age = report.site(job.pid, "hold_bytes")["mean_age_ms"] / 1000
        return report.worker(job.pid)["last_seen_seconds"] - age

    assert 0 <= birth(first) < first.data["duration_seconds"] < later.data["duration_seconds"]
    assert birth(later) == pytest.approx(birth(first), abs=0.005)
