"""Under each strain the target must be unharmed, and the numbers right or flagged.

Times are printed, never asserted. STRESS_SECONDS shortens the ten minutes of forks.
"""

import contextlib
import os
import re
import signal
import time
from pathlib import Path

import pytest
from breakpoints import patched_bytes
from harness import PATIENCE, PYTHON, WORKLOADS, Watch, wait_until
from kernel_tables import fill_table
from report import Report
from runtime_checks import managed_frames

FORK_SECONDS = float(os.environ.get("STRESS_SECONDS", 600))
EACH_SECOND = ("-i", "1")
UNSEEN = ("probe-failed", "unreadable-file", "attach-gap", "worker-missed")
POOL = "name=mine,alloc=pool_take,size=arg1,free=pool_give,ptr=arg1"


def heap_of(report, pid):
    return report.worker(pid)["heap"]["live_bytes"]


def footprint(watching):
    """memwatch's own memory and that of its BPF maps, in MB, and its descriptors."""
    folder = Path(f"/proc/{watching.process.pid}")
    own = int(re.search(r"RssAnon:\s+(\d+)", (folder / "status").read_text())[1]) * 1024
    maps, descriptors = {}, list((folder / "fdinfo").iterdir())
    for descriptor in descriptors:
        with contextlib.suppress(OSError):
            if found := re.search(r"memlock:\s+(\d+)\nmap_id:\s+(\d+)", descriptor.read_text()):
                maps[found[2]] = int(found[1])
    return own / 1e6, sum(maps.values()) / 1e6, len(descriptors)


def finish(job, watching):
    report = watching.stop()
    assert patched_bytes(job.pid) == []
    assert job.end() == 0
    return report


def test_256_workers(start, watch, record):
    job = start("crowd", "workers", 256)
    job.advance("forked")
    began = time.monotonic()
    watching = watch(job.pid, *EACH_SECOND)
    took, (memory, _, descriptors) = time.monotonic() - began, footprint(watching)
    job.advance("done")

    report = finish(job, watching)
    held = sorted(report.live(worker["pid"], "hold")[0] for worker in report.workers)
    assert held == list(range(0, 257_000, 1000))
    record(
        "256 workers", f"All exact. {took:.1f} s to attach, {memory:.0f} MB, {descriptors} files"
    )


def test_1000_threads(play, record):
    report, pid = play("crowd", "threads", 1000, 200, flags=EACH_SECOND)

    assert report.live(pid, "hold") == (200_000_000, 200_000)
    record("1,000 threads, 600,000 calls", "Exact")


def test_100_forks_a_second(start, watch, record):
    job = start("crowd", "forks")
    watching = watch(job.pid, *EACH_SECOND)
    job.go()
    samples = []
    for _ in range(100):
        time.sleep(FORK_SECONDS / 100)
        samples.append(footprint(watching))
    forks = job.advance("forks")
    job.expect("done")

    report = finish(job, watching)
    children = [worker for worker in report.workers if worker["pid"] != job.pid]
    assert len(children) + report.blind("workers-forgotten") == forks
    exact = [worker for worker in children if worker["heap"]["live_bytes"] == 1000]
    for pid in {worker["pid"] for worker in children if worker not in exact}:
        assert report.blind("worker-missed", pid) or report.blind("attach-gap", pid)

    # Medians of the second fifth and of the last. The first fills the list of exited workers.
    early, late = (
        [sorted(column)[10] for column in zip(*part, strict=True)]
        for part in (samples[20:40], samples[80:])
    )
    for before, after, slack in zip(early, late, (5, 5, 50), strict=True):
        assert after <= before * 1.1 + slack, (early, late)
    record(
        f"{forks:,} forks in {FORK_SECONDS:.0f} s",
        f"Each is listed or counted; {len(exact):,} of the {len(children):,} listed are exact. "
        f"From early to late: {early[0]:.0f} to {late[0]:.0f} MB, "
        f"BPF maps {early[1]:.0f} to {late[1]:.0f} MB, {early[2]} to {late[2]} files",
    )


def test_dlopen_loop(start, watch, record):
    job = start("crowd", "reload", WORKLOADS / "libcodec.so", 20_000)
    watching = watch(job.pid, *EACH_SECOND)
    before = footprint(watching)
    job.advance("done")
    watching.sync()
    after = footprint(watching)

    report = finish(job, watching)
    heap = [site for site in report.worker(job.pid)["sites"] if site["domain"] == "heap"]
    ours = [site for site in heap if site["live_bytes"] == 12345 * site["live_count"]]
    assert sum(site["live_count"] for site in ours) == 20_000
    whole = [site for site in ours if report.stack(site)["complete"]]
    assert all(report.functions(site)[:2] == ["codec_scratch", "reload"] for site in whole)
    assert whole == ours or report.blind("incomplete-stacks", job.pid)
    assert after[2] <= before[2] + 5
    record(
        "20,000 rounds of `dlopen` and `dlclose`",
        f"Bytes exact. {sum(site['live_count'] for site in whole):,} stacks whole, the rest marked "
        f"as cut. {before[0]:.0f} to {after[0]:.0f} MB",
    )


def test_two_memwatches(start, watch, record):
    job = start("crowd", "drip")
    first, second, doomed = (watch(job.pid, *EACH_SECOND) for _ in range(3))
    job.go()
    first.sync()
    doomed.close()
    second.sync()
    count = job.advance("blocks")
    job.expect("done")

    for report in (first.stop(), finish(job, second)):
        assert report.live(job.pid, "hold") == (count * 1000, count)
    record("Three memwatches on one target, one of them killed", "The other two are exact")


def test_target_dies_during_attach(start, watch, cleanup, tmp_path, record):
    """The moment of death is swept from before memwatch's start to after it has attached."""
    began = time.monotonic()
    watch(start("crowd", "workers", 1).pid).close()
    step = (time.monotonic() - began) / 25
    outcomes = []
    while outcomes.count(0) < 8:
        job = start("crowd", "workers", 20)
        job.advance("forked")
        watching = Watch(tmp_path / str(len(outcomes)), ["-p", job.pid, *EACH_SECOND])
        cleanup.callback(watching.close)
        time.sleep(len(outcomes) * step)
        os.killpg(job.pid, signal.SIGKILL)
        outcomes.append(watching.process.wait(PATIENCE))
        if outcomes[-1] == 0:
            assert all(worker["exit"] for worker in Report.read(watching.path).workers)
        else:
            assert outcomes[-1] == 1
            assert re.fullmatch(
                r"memwatch: .*(exited|no process).*; .*\n", watching.err.read_text()
            )
    record(
        f"The job is killed at {len(outcomes)} moments of the attach",
        f"{outcomes.count(1)} one-line errors, {outcomes.count(0)} reports, no hang or crash",
    )


def outcome_with_few_descriptors(start, folder, cleanup, limit, forks_first):
    job = start("crowd", "workers", 100)
    if forks_first:
        job.advance("forked")
    watching = Watch(folder, ["-p", job.pid, *EACH_SECOND], prefix=["prlimit", f"--nofile={limit}"])
    cleanup.callback(watching.close)
    wait_until(
        lambda: "memwatch: watching" in watching.err.read_text() or watching.process.poll(),
        "memwatch to attach or refuse",
    )
    if not forks_first:
        job.advance("forked")
        time.sleep(2)  # not sync(), since there may be no descriptor left to write a report with
    job.advance("done")
    watching.process.send_signal(signal.SIGINT)
    status = watching.process.wait(PATIENCE)
    assert job.end() == 0
    if status != 0:
        assert status == 1
        assert re.search("open files.*; .*ulimit", watching.err.read_text().splitlines()[-1])
        return "refused"
    report = Report.read(watching.path)
    if sorted(heap_of(report, w["pid"]) for w in report.workers) == list(range(0, 101_000, 1000)):
        return "exact"
    assert len(report.workers) == 101
    for worker in report.workers:
        if worker["pid"] != job.pid and worker["heap"]["live_bytes"] == 0:
            assert any(report.blind(kind, worker["pid"]) for kind in UNSEEN), worker
    if report.blind("probe-failed") or report.blind("unreadable-file"):
        assert "open files" in watching.err.read_text()
        return "flagged"
    return "flagged as late"


@pytest.mark.parametrize("when", ["before", "after"])
def test_low_descriptor_limit(start, cleanup, tmp_path, record, when):
    limits = [8, 16, 64, *range(127, 400, 23), 1024]
    outcomes = [
        outcome_with_few_descriptors(start, tmp_path / str(n), cleanup, n, when == "before")
        for n in limits
    ]

    assert outcomes[-1] in ("exact", "flagged as late")
    counts = ", ".join(f"{outcomes.count(kind)} {kind}" for kind in dict.fromkeys(outcomes))
    record(f"{len(limits)} descriptor limits from 8 to 1,024; 100 forks {when} the attach", counts)


def test_stopped_for_a_minute(start, watch, record):
    job = start("crowd", "drip")
    watching = watch(job.pid, *EACH_SECOND)
    job.go()
    with watching.stopped():
        time.sleep(FORK_SECONDS / 10)
    watching.sync()
    count = job.advance("blocks")
    job.expect("done")

    assert finish(job, watching).live(job.pid, "hold") == (count * 1000, count)
    record(f"memwatch is stopped for {FORK_SECONDS / 10:.0f} s", f"All {count:,} blocks exact")


def test_full_block_table(play, record):
    report, pid = play("crowd", "blocks", 5000, 70_000, flags=(*EACH_SECOND, "--max-blocks", 1000))

    lost = report.blind("block-table-full", pid)
    assert lost > 0
    assert heap_of(report, pid) == (5000 - lost) * 70_000
    record("The table of blocks is full", f"{lost:,} of 5,000 counted as `block-table-full`")


@pytest.mark.parametrize("full", ["table", "ring"])
def test_full_table_or_ring_of_stacks(start, watch, record, full):
    job = start("stacks", "many-stacks", 250_000)
    watching = watch(
        job.pid, *EACH_SECOND, "-i", "1h", "--max-stacks", 1000 if full == "table" else 10**6
    )
    with watching.stopped():
        job.advance("done")

    report = finish(job, watching)
    lost = report.blind("stack-table-full", job.pid)
    assert lost > 0
    assert heap_of(report, job.pid) == 250_000 * 10 + 1_000_000
    record(f"The {full} of stacks is full", f"Bytes exact; {lost:,} counted as `stack-table-full`")


def test_full_ring_of_events(start, watch, record):
    job = start("crowd", "map-code", 100_000)
    watching = watch(job.pid, *EACH_SECOND)
    with watching.stopped():
        job.advance("forked")
    watching.sync()
    job.advance("done")

    report = finish(job, watching)
    assert sorted(heap_of(report, worker["pid"]) for worker in report.workers) == [0, 1000]
    lost = report.blind("events-lost")
    assert lost > 0
    record(
        "The ring of events is full",
        f"{lost:,} counted as `events-lost`; a worker whose fork was lost is found, and exact",
    )


@pytest.mark.parametrize(("full", "count"), [("ring", 500_000), ("table", 2_200_000)])
def test_full_ring_or_table_of_pool_calls(start, watch, record, full, count):
    job = start("crowd", "pool", count)
    watching = watch(job.pid, *EACH_SECOND, "--pool", POOL)
    with watching.stopped() if full == "ring" else contextlib.nullcontext():
        job.advance("done")

    report = finish(job, watching)
    (pool,) = report.worker(job.pid)["pools"]
    lost = report.blind("calls-lost", job.pid)
    assert lost > 0
    assert pool["in_use_count"] + lost == count
    record(f"The {full} of pool calls is full", f"{lost:,} of {count:,} counted as `calls-lost`")


def test_full_table_of_workers(start, watch, record):
    """In light mode, since the strain is on the table and not on attaching."""
    job = start("crowd", "workers", 16_500)
    watching = watch(job.pid, "--mode", "light", "-i", "1h")
    job.advance("forked")
    job.advance("done")

    report = finish(job, watching)
    assert report.blind("worker-table-full") == 16_501 - 16_384
    record("The table of workers is full", "The 117 too many are counted as `worker-table-full`")


def test_full_table_of_threads(start, watch, record):
    job = start("crowd", "threads", 10, 100)
    watching = watch(job.pid, *EACH_SECOND)
    fill_table(watching.process.pid, "threads")
    job.advance("done")

    report = finish(job, watching)
    lost = report.blind("calls-unreadable", job.pid)
    assert lost >= 2000
    assert report.live(job.pid, "hold") == (0, 0)
    record("The table of threads is full", f"{lost:,} counted as `calls-unreadable`")


@pytest.mark.parametrize(
    ("table", "contents"),
    [
        ("unwind_pages", "unwind rows"),
        ("unwind_tables", "files"),
        ("regions", "mapped code"),
        ("layouts", "address spaces"),
    ],
)
def test_full_table_for_unwinding(start, watch, record, table, contents):
    job = start("crowd", "child-loads", WORKLOADS / "libcodec.so")
    watching = watch(job.pid, *EACH_SECOND)
    fill_table(watching.process.pid, table)
    child = job.advance("loaded")
    watching.sync()
    job.advance("done")

    report = finish(job, watching)
    (site,) = (site for site in report.ledger(child) if site["live_bytes"] == 12345)
    assert not report.stack(site)["complete"]
    assert report.blind("incomplete-stacks", child)
    cut = report.stack(site)["cut"]
    record(f"The table of {contents} is full", f"Bytes exact; the stack is cut with `{cut}`")


def watch_functions(start, watch, count):
    job = start(PYTHON, "-B", Path(__file__).with_name("functions.py"), count)
    return job, watch(job.pid, *EACH_SECOND)


def count_named_functions(report, pid, count):
    """Each kept block has its own function's name, or a stack that is marked as cut."""
    sites = [site for site in report.ledger(pid) if "ffi_call" in report.functions(site)[:4]]
    assert sum(site["live_count"] for site in sites) == count // 100
    named = [site for site in sites if report.stack(site)["complete"]]
    for site in named:
        assert managed_frames(report, site, "python")[0][0] == f"keeps_{site['live_bytes']}"
    assert named == sites or report.blind("incomplete-stacks", pid)
    return len(named)


def test_full_ring_of_functions(start, watch, record):
    job, watching = watch_functions(start, watch, 50_000)
    with watching.stopped():
        job.advance("done")

    named = count_named_functions(finish(job, watching), job.pid, 50_000)
    assert 0 < named < 500
    record("The ring of functions is full", f"{named} of 500 blocks named rightly, the rest cut")


def test_more_functions_than_their_table_holds(start, watch, record):
    job, watching = watch_functions(start, watch, 200_000)
    job.advance("done")

    named = count_named_functions(finish(job, watching), job.pid, 200_000)
    assert named > 0
    record("200,000 Python functions", f"{named:,} of 2,000 blocks named rightly, any others cut")


def test_full_table_of_functions(start, watch, record):
    job, watching = watch_functions(start, watch, 1000)
    fill_table(watching.process.pid, "code_numbers")
    job.advance("done")

    assert count_named_functions(finish(job, watching), job.pid, 1000) == 10
    record("The table of functions is full", "Bytes and names exact")


def test_full_table_of_runtimes(start, watch, record):
    job = start("crowd", "become", PYTHON, "-B", Path(__file__).with_name("functions.py"), 1000)
    watching = watch(job.pid, *EACH_SECOND)
    fill_table(watching.process.pid, "runtimes")
    job.advance("ready")
    watching.sync()
    job.advance("done")

    report = finish(job, watching)
    assert report.blind("runtime-unknown", job.pid)
    assert not any(managed_frames(report, site, "python") for site in report.ledger(job.pid))
    record("The table of runtimes is full", "Native frames only, and `runtime-unknown`")
