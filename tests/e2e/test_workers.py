"""The whole tree is followed from one PID."""

import signal

import pytest
from harness import LIBRARIES, PYTHON, SOURCES, WORKLOADS, line_of
from report import in_order

TREE = WORKLOADS / "tree"
CODEC = WORKLOADS / "libcodec.so"


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_leaking_worker_of_a_python_pool_comes_first(start, watch, method):
    options = ["--wait", "--start-method", method, "--seconds", 8, "--job-seconds", 1]
    job = start(PYTHON, SOURCES / "leaky_pool.py", CODEC, *options)
    watching = watch(job.pid, "-i", "0.5")
    leaker = job.advance("leaker")
    job.expect("done")

    report = watching.stop()
    worker = report.workers[0]
    assert worker["pid"] == leaker
    assert sum(other["exit"] is not None for other in report.workers) >= 5
    assert sum(bool(report.sites(other["pid"], "decode_frame")) for other in report.workers) == 1

    site = worker["sites"][0]
    frames = report.stack(site)["frames"]
    assert site["live_bytes"] == site["live_count"] * 50_000
    assert site["bytes_per_second"] > 0
    assert [frames[0][key] for key in ("function", "file", "line", "module")] == [
        "decode_frame",
        "codec.c",
        line_of("codec.c", "leak"),
        "libcodec.so",
    ]
    callers = ["codec_decode", "ffi_call", "_PyEval_EvalFrameDefault", "Py_BytesMain", "_start"]
    assert in_order(callers, report.functions(site))
    assert report.stack(site)["complete"]


@pytest.mark.parametrize("attach", ["before", "after"])
def test_three_generations(start, watch, attach):
    job = start("tree", "generations")
    if attach == "before":
        watching = watch(job.pid)
    grandchild = job.advance("waiting")
    if attach == "after":
        watching = watch(job.pid)
    watching.sync()
    child = job.advance("waiting")
    job.advance("waiting")
    job.advance("done")

    report = watching.stop()
    assert [(w["pid"], w["exit"]) for w in report.workers if w["pid"] != job.pid] == [
        (grandchild, {"reason": "exit", "code": 3}),
        (child, {"reason": "exit", "code": 2}),
    ]
    assert report.worker(job.pid)["exit"] is None
    assert report.worker(grandchild)["ppid"] == child
    for pid, size in [(job.pid, 1000), (child, 2000), (grandchild, 3000)]:
        assert report.live(pid, "hold_bytes") == (size, 1)
        assert report.worker(pid)["command"] == f"{TREE} generations"
    assert report.blind("attach-gap") == (2 if attach == "before" else 0)
    assert report.blind("late-attach") == (1 if attach == "before" else 3)


def test_forked_workers_with_the_same_address_are_counted_apart(start, watch, probes):
    job = start("tree", "same-address")
    watching = watch(job.pid, env=probes)
    pids, addresses = [], []
    job.go()
    for outcome in ("kept", "freed"):
        pids.append(job.expect("forked"))
        watching.sync()
        job.advance(outcome)
        addresses.append(job.advance("address"))
    job.expect("done")

    report = watching.stop()
    assert addresses[0] == addresses[1]
    assert [report.live(pid, "hold_bytes") for pid in pids] == [(5000, 1), (0, 0)]


def test_orphan_is_followed_and_watching_ends_with_it(start, watch):
    job = start("tree", "orphan")
    watching = watch(job.pid)
    orphan = job.advance("orphaned")
    assert watching.sync().worker(job.pid)["exit"] == {"reason": "exit", "code": 0}
    job.advance("done")
    job.go()

    report = watching.wait()
    assert len(report.workers) == 3
    assert report.live(orphan, "hold_bytes") == (6000, 1)


def test_vfork_and_exec_of_a_program_with_another_allocator(start, watch, probes):
    job = start("tree", "spawn", WORKLOADS / "accounting-musl", "steady-leak", 2)
    watching = watch(job.pid, env=probes)
    child = job.advance("ready")
    watching.sync()
    job.advance("done")

    report = watching.stop()
    assert report.live(child, "steady_leak") == (40_000, 2)
    assert report.worker(child)["command"].endswith("accounting-musl steady-leak 2")
    assert report.worker(child)["heap"]["allocators"] == ["musl"]


@pytest.mark.parametrize("scenario", ["exec", "exec-from-thread"])
def test_exec_replaces_the_picture(start, watch, scenario, probes):
    job = start("tree", scenario, TREE, "hold", 4242)
    watching = watch(job.pid, env=probes)
    job.advance("before-exec")
    assert watching.sync().live(job.pid, "hold_bytes") == (999, 1)
    job.advance("ready")
    watching.sync()
    job.advance("done")

    report = watching.stop()
    assert len(report.workers) == 1
    assert report.live(job.pid, "hold_bytes") == (4242, 1)


@pytest.mark.parametrize("attach", ["before", "after"])
def test_main_thread_exits_and_others_go_on(start, watch, attach, probes):
    job = start("tree", "leader-exits")
    if attach == "before":
        watching = watch(job.pid, env=probes)
    job.advance("alone")
    if attach == "after":
        watching = watch(job.pid, env=probes)

    for generation in (1, 2, 3):
        watching.sync()
        job.advance("held")
        report = watching.sync()
        assert report.live(job.pid, "hold_bytes") == (8000 * generation, generation)
        job.advance("alone")
    assert report.worker(job.pid)["exit"] is None
    assert report.worker(job.pid)["resident"]["rss_bytes"] > 0
    assert report.complete_share(job.pid) == 1


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_killed_worker_keeps_its_last_picture(start, watch, number):
    job = start("tree", "killed", int(number))
    watching = watch(job.pid)
    job.go()

    report = watching.wait()
    assert report.worker(job.pid)["exit"] == {"reason": "signal", "code": number}
    assert report.live(job.pid, "hold_bytes") == (7000, 1)
    assert report.worker(job.pid)["resident"]["rss_bytes"] > 0
    assert number.name in watching.out.read_text()


def test_several_pids_and_no_strangers(start, watch):
    small, large, stranger = (start("tree", "hold", size) for size in (10**6, 10**7, 10**8))
    watching = watch(f"{small.pid},{large.pid},{small.pid}")
    for job in (small, large, stranger):
        job.advance("done")

    report = watching.stop()
    assert [(w["pid"], w["heap"]["live_bytes"]) for w in report.workers] == [
        (large.pid, 10**7),
        (small.pid, 10**6),
    ]


def use_libraries(start, watch, *pairs):
    job = start("tree", "load", *pairs)
    watching = watch(job.pid)
    for _ in pairs[::2]:
        job.advance("loaded")
        watching.sync()
        job.advance("used")
    job.advance("done")
    return watching.stop(), job.pid


def test_libraries_loaded_in_turn_at_one_address_keep_their_names(start, watch, tmp_path):
    other = tmp_path / "libother.so"
    other.write_bytes(CODEC.read_bytes() + b"\0")  # an exact copy would share the first's name
    report, pid = use_libraries(start, watch, CODEC, "codec_scratch", other, "codec_scratch")

    stacks = [report.stack(site) for site in report.sites(pid, "codec_scratch")]
    assert sorted(s["frames"][0]["module"] for s in stacks) == ["libcodec.so", "libother.so"]
    assert all(stack["complete"] for stack in stacks)


def test_allocator_loaded_after_attach(start, watch):
    report, pid = use_libraries(start, watch, LIBRARIES / "libmimalloc.so.2", "mi_malloc")

    assert [
        s["live_bytes"] for s in report.sites(pid, "load") if report.functions(s)[0] == "load"
    ] == [12345]
    assert report.blind("attach-gap", pid) == 1


def test_fork_storm_is_harmless_bounded_and_counted(start, watch):
    job = start("tree", "fork-storm", 1300, 4000)
    watching = watch(job.pid, "-i", "1")
    job.advance("done")

    report = watching.stop()
    assert job.end() == 0
    assert len(report.workers) == 1 + 1000
    assert report.blind("workers-forgotten") == 300
    assert report.blind("worker-missed") + report.blind("attach-gap") == 1300
    assert all(
        w["exit"] == {"reason": "exit", "code": 0} for w in report.workers if w["pid"] != job.pid
    )
