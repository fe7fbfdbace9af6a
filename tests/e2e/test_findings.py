"""In the default mode each way of growing gets its kind and its rate, and a healthy job nothing.

Trends take time, so all the jobs of a table run at once.
"""

import collections
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import PYTHON, memwatch
from observer import (
    GROWTH,
    GROWTH_SOURCES,
    has_settled,
    is_long_healthy,
    observe,
    summaries,
    with_findings,
)

pytestmark = pytest.mark.xdist_group("findings")

STEP = 40960 * 50
POOL_STEP = 100_000 * 50
HOST_POOL = "name=mine,alloc=BufferPool::acquire,size=arg2,free=Pool::release,ptr=arg2"
DEVICE_POOL = "name=mine,alloc=device_take,size=arg1,free=device_give_back,ptr=arg1"

Case = collections.namedtuple("Case", "command kind domain function rate flags", defaults=[()])


def growing(*words):
    return [GROWTH / "growing", *words]


def pooled(word):
    return [GROWTH / "pooled", word]


SMALL_OBJECTS = [PYTHON, GROWTH_SOURCES / "small_objects.py"]
GROWING = {
    "leak": Case(growing("leak"), "leak", "heap", "keep_frame", STEP),
    "light": Case(growing("leak"), "leak", "pages", "keep_frame", STEP, ["--mode", "light"]),
    "odd-sibling": Case(growing("odd-sibling"), "leak", "heap", "keep_frame", STEP),
    "recycled": Case(growing("recycled", "quiet"), "leak", "heap", "keep_from_job", STEP),
    "recycled-busy": Case(growing("recycled", "busy"), "leak", "heap", "keep_from_job", STEP),
    "builds": Case(growing("builds"), "leak", "heap", "remember_build", 400_000),
    "sawtooth": Case(growing("sawtooth"), "delayed-free", "heap", "make_garbage", 4 * STEP),
    "copy": Case(growing("copy-on-write"), "copy-on-write", "pages", "count_references", STEP),
    "fragment": Case(growing("fragment"), "fragmentation", "heap", "leave_stub", STEP),
    "shared": Case(growing("shared", "1"), "shared-memory", "mmap", "keep_batch", STEP),
    "many-segments": Case(growing("shared", "5"), "shared-memory", "mmap", "keep_batch", STEP),
    "mappings": Case(growing("mappings"), "leak", "mmap", "keep_mapping", STEP),
    "unseen": Case(growing("unseen"), "unexplained", None, None, STEP),
    "small-objects": Case(SMALL_OBJECTS, "leak", "pages", "keep_rows", 408 * 100 * 50),
    "pool-cache": Case(
        pooled("new-sizes"),
        "pool-cache",
        "pool",
        "run_new_shape(long)",
        POOL_STEP,
        ["--pool", HOST_POOL],
    ),
    "leak-in-pool": Case(
        pooled("leak-in-pool"),
        "leak",
        "pool",
        "keep_output(long)",
        POOL_STEP,
        ["--pool", HOST_POOL],
    ),
    "beside-pool": Case(
        pooled("beside-pool"),
        "leak",
        "cuda-device",
        "open_communicator()",
        POOL_STEP,
        ["--pool", DEVICE_POOL],
    ),
}

HEALTHY = {
    **{
        name: [GROWTH / "healthy", name]
        for name in ("idle", "heavy-churn", "warm-up", "one-step", "full-cache", "recycled")
    },
    "python": [*SMALL_OBJECTS, "steady"],
    "jvm": ["java", "-cp", GROWTH, "Steady"],
}


def has_settled_on_the_heap(reports):
    """Pages name a busy worker's line until its window is over, and that takes what it takes."""
    findings = reports[-1].data["findings"]
    return has_settled(reports) and any(finding["domain"] == "heap" for finding in findings)


def observe_case(folder, name):
    is_enough = has_settled_on_the_heap if name == "builds" else has_settled
    return observe(folder / name, GROWING[name].command, is_enough, GROWING[name].flags)


@pytest.fixture(scope="module")
def grown(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grown")
    with ThreadPoolExecutor(len(GROWING)) as threads:
        runs = {name: threads.submit(observe_case, folder, name) for name in GROWING}
    return lambda name: runs[name].result()


@pytest.fixture(scope="module")
def stayed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stayed")
    with ThreadPoolExecutor(len(HEALTHY)) as threads:
        runs = {
            name: threads.submit(observe, folder / name, command, is_long_healthy)
            for name, command in HEALTHY.items()
        }
    return lambda name: runs[name].result()


def last_finding(grown, name):
    _, reports = grown(name)
    findings = reports[-1].data["findings"]
    (finding,) = (found for found in findings if found["kind"] == GROWING[name].kind)
    return reports[-1], finding


@pytest.mark.parametrize("name", GROWING)
def test_kind_place_and_rate(grown, name):
    case = GROWING[name]
    _, reports = grown(name)
    kinds = {found["kind"] for report in reports for found in report.data["findings"]}
    assert kinds == ({case.kind, "pool-cache"} if name == "beside-pool" else {case.kind})
    report, finding = last_finding(grown, name)

    assert finding["domain"] == case.domain
    assert finding["bytes_per_second"] == pytest.approx(case.rate, rel=0.15)
    assert finding["evidence"]
    assert finding["next_step"]
    assert finding["history"]
    if case.function:
        assert case.function in report.functions(finding)
        assert f" in {case.function} (" in finding["summary"]
    else:
        assert finding["stack"] is None


@pytest.mark.parametrize("name", GROWING)
def test_it_is_too_early_at_first_and_a_finding_then_stays(grown, name):
    _, reports = grown(name)
    verdicts = [report.data["verdict"] for report in reports]
    assert verdicts[0] == "too-early"
    assert "healthy" not in verdicts[verdicts.index("growing") :]


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("leak", "live_heap"),
        ("fragment", "freed_heap"),
        ("pool-cache", "idle_pool"),
        ("mappings", "mappings"),
        ("small-objects", "mappings"),
        ("copy", "copy_on_write"),
        ("shared", "shared"),
        ("unseen", "unexplained"),
    ],
)
def test_the_parts_add_up_and_the_cause_is_the_largest(grown, name, part):
    report, finding = last_finding(grown, name)
    parts = dict(report.worker(finding["pids"][0])["split"])
    total = parts.pop("total")
    del parts["heap_undivided"]

    assert sum(parts.values()) == total
    assert parts[part] > 0.85 * total > 0


def test_a_leak_says_who_where_how_fast_and_how_long(grown):
    report, finding = last_finding(grown, "leak")
    pid, limit = grown("leak")[0], finding["limit"]
    room = limit["bytes"] - limit["used_bytes"]

    assert finding["pids"] == [pid]
    assert finding["summary"].startswith(f"Worker {pid} leaks 2.")
    assert finding["summary"].endswith(" away.")
    assert finding["seconds_to_limit"] == pytest.approx(
        room / finding["bytes_per_second"], rel=0.01
    )
    assert len(report.sites(pid, "keep_frame")) >= 7
    assert report.worker(pid)["sites"][0]["domain"] == "heap"
    assert not finding["estimated"]


def test_the_odd_one_out_is_named(grown):
    report, finding = last_finding(grown, "odd-sibling")
    (role,) = (role for role in report.data["roles"] if role["id"] == finding["role"])

    assert (role["running"], [role["odd_one_out"]]) == (4, finding["pids"])


@pytest.mark.parametrize("name", ["recycled", "recycled-busy"])
def test_restarts_hide_a_leak(grown, name):
    report, finding = last_finding(grown, name)
    (role,) = (role for role in report.data["roles"] if role["id"] == finding["role"])
    exits = [report.worker(pid)["exit"] for pid in finding["pids"]]

    assert finding["hidden_by_restarts"]
    assert "restarts are hiding this" in finding["summary"]
    assert None in exits
    assert len(exits) >= 4
    assert role["growth_per_generation"] == pytest.approx(3 * STEP / 2, rel=0.3)


def test_a_busy_worker_is_named_through_a_window(grown):
    report, finding = last_finding(grown, "builds")
    worker = report.worker(finding["pids"][0])
    heap = [site for site in worker["sites"] if site["domain"] == "heap"]

    assert finding["estimated"]
    assert worker["tracing"]["state"] == "paused"
    assert heap
    assert all(site["estimated"] and site["as_of_seconds"] for site in heap)
    assert report.blind("heap-not-traced")


def test_a_sawtooth_has_its_peak_and_period(grown):
    _, finding = last_finding(grown, "sawtooth")

    assert finding["period_seconds"] == pytest.approx(3, rel=0.15)
    assert finding["bytes"] == pytest.approx(3 * 4 * STEP, rel=0.15)
    assert finding["seconds_to_limit"] is None


def test_copies_leave_rss_flat(grown):
    report, finding = last_finding(grown, "copy")
    resident = report.worker(finding["pids"][0])["resident"]

    assert abs(resident["bytes_per_second"]) < 0.1 * STEP
    assert resident["private_bytes"] > 8 * STEP


@pytest.mark.parametrize("name", ["shared", "many-segments"])
def test_segments_count_once_for_the_parent(grown, name):
    report, finding = last_finding(grown, name)

    assert finding["pids"] == [grown(name)[0]]
    assert report.data["memory"]["bytes_per_second"] == pytest.approx(STEP, rel=0.15)


def test_estimates_and_remedies_are_said(grown):
    assert last_finding(grown, "small-objects")[1]["estimated"]
    assert "malloc_trim" in last_finding(grown, "fragment")[1]["next_step"]
    assert "--mode exact" in last_finding(grown, "light")[1]["next_step"]


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_job_gets_no_finding(stayed, name):
    _, reports = stayed(name)

    assert not with_findings(reports), summaries(reports)
    assert reports[-1].data["verdict"] == "healthy"


@pytest.mark.parametrize(
    ("name", "shape"), [("idle", "flat"), ("one-step", "step"), ("warm-up", "warm-up")]
)
def test_a_healthy_job_has_its_shape(stayed, name, shape):
    pid, reports = stayed(name)

    assert reports[-1].worker(pid)["memory"]["shape"] == shape


def test_fail_over(start):
    job = start("growth/growing", "leak")
    job.go()
    with ThreadPoolExecutor() as threads:
        strict, lax, hasty = threads.map(
            lambda flags: memwatch("-p", job.pid, *flags),
            [
                ["-d", "20", "--fail-over", "60MB/min"],
                ["-d", "20", "--fail-over", "4MB/s"],
                ["-d", "1", "--fail-over", "0B/s"],
            ],
        )
    assert (strict.returncode, lax.returncode, hasty.returncode) == (3, 0, 0)
    assert "exceeds --fail-over 60.0 MB/min" in strict.stderr
    assert "too early" in hasty.stderr
    assert "too early" not in lax.stderr
