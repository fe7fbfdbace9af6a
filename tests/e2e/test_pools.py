"""Pools: what is in use, what is held, and who asked for it, to the byte."""

import re
import subprocess
import time

import pytest
from harness import MEMWATCH, WORKLOADS, memwatch, wait_until
from pool_report import add_up, asked_by, events_of, flushed, grown_by, pool_of, totals
from terminal import Terminal

POOLS = WORKLOADS / "pools"
PAGE, MIB = 4096, 2**20


def spec(alloc="BufferPool::acquire", size="arg2", free="Pool::release", more=""):
    return f"name=mine,alloc={alloc},size={size},free={free},ptr=arg2{more}"


# By the workload's name for each kind of pool.
SPECS = {
    "plain": spec(),
    "mangled": spec("_ZN10BufferPool7acquireEm", free="_ZN4Pool7releaseEPvm"),
    "out": spec("OutPool::acquire_into", "arg3", more=",out=arg2"),
    "malloc": spec("MallocPool::acquire"),
    "new": spec("NewPool::acquire"),
}

# What serve_requests() leaves. The idle buffers are in the order of their last use.
IN_USE = 3 * 1_000_000 + 2 * 3000
IDLE = [3000] * 18 + list(range(10_000, 100_001, 10_000))
HELD = IN_USE + sum(IDLE)


def pick(pool, *fields):
    return tuple(pool[field] for field in fields)


def summaries(report, kind):
    return [spot["summary"] for spot in report.data["blind_spots"] if spot["kind"] == kind]


@pytest.fixture
def serve(start, watch):
    """Watches pool_user until it has served its requests."""

    def start_serving(scenario="flush", kind="plain", env=None):
        job = start("pools/pool_user", scenario, kind)
        watching = watch(job.pid, "--pool", SPECS[kind], env=env)
        job.advance("served")
        return job, watching

    return start_serving


# The user's own pools


@pytest.mark.parametrize("kind", SPECS)
def test_in_use_held_and_misses(serve, kind, probes):
    job, watching = serve(kind=kind, env=probes)

    report = watching.stop()
    pool = pool_of(report, job.pid, "mine")
    assert totals(pool) == (IN_USE, HELD)
    assert pick(pool, "in_use_count", "requests", "misses") == (5, 115, 33)
    assert pick(pool, "idle_buffers", "idle_buffer_bytes") == (len(IDLE), sum(IDLE))
    askers = ["load_weights()", "decode_batches()", "resize_images()", "hold_frame()"]
    in_use = [asked_by(report, job.pid, "mine", asker) for asker in askers]
    assert in_use == [(3_000_000, 3), (0, 0), (0, 0), (6000, 2)]
    grown = [grown_by(report, pool, asker) for asker in askers]
    assert grown == [(3_000_000, 3), (60_000, 20), (550_000, 10), (0, 0)]
    assert report.blind_kinds() == {"late-attach"}


@pytest.mark.parametrize(
    ("function", "target"),
    [("_ZN10MallocPool7acquireEm", "malloc"), ("_ZN7NewPool7acquireEm", "_Znwm")],
)
def test_the_compiler_made_the_tail_calls_that_are_under_test(function, target):
    command = ["objdump", f"--disassemble={function}", POOLS / "pool_user"]
    assert re.search(rf"jmp .*<{target}@", subprocess.check_output(command, text=True))


def test_pool_bytes_are_not_added_to_the_heap(serve):
    job, watching = serve()

    worker = watching.stop().worker(job.pid)
    heap = sum(site["live_bytes"] for site in worker["sites"] if site["domain"] == "heap")
    assert worker["heap"]["live_bytes"] == heap
    assert HELD < heap < HELD + 15_000  # the rest is the pool's bookkeeping


def test_idle_buffers_by_size(serve):
    job, watching = serve()

    classes = pool_of(watching.stop(), job.pid, "mine")["idle_by_size"]
    assert [pick(row, "up_to_bytes", "count", "bytes") for row in classes] == [
        (4096, 18, 54_000),
        (16_384, 1, 10_000),
        (32_768, 2, 50_000),
        (65_536, 3, 150_000),
        (131_072, 4, 340_000),
    ]


def test_idle_buffers_age_until_they_are_used_again(serve):
    job, watching = serve("reuse")
    at_least = {1: 0, 10: 1, 60: 10, 600: 60, 3600: 600, None: 3600}

    def ages():
        rows = pool_of(watching.sync(), job.pid, "mine")["idle_by_age"]
        assert add_up(rows, "count", "bytes") == (len(IDLE), sum(IDLE))
        return [(at_least[row["up_to_seconds"]], row["bytes"]) for row in rows]

    wait_until(lambda: ages()[0][0] >= 1, "every buffer to be a second old")
    before_reuse = time.monotonic()
    job.advance("done")

    after = ages()
    assert after[0][0] <= time.monotonic() - before_reuse
    assert sum(size for age, size in after if age >= 1) >= sum(IDLE) - 10_000


def test_caps_keep_the_most_recently_used(serve):
    job, watching = serve("reuse")

    def caps():
        rows = pool_of(watching.sync(), job.pid, "mine")["caps"]
        return {row["keep_buffers"]: row["frees_bytes"] for row in rows}

    assert caps() == {0: sum(IDLE), 4: sum(IDLE[:-4]), 16: sum(IDLE[:-16])}
    job.advance("done")
    assert caps()[4] == sum(IDLE[:-3]) - 10_000


@pytest.mark.parametrize("kind", ["plain", "new"])
def test_flush_is_an_event(serve, kind):
    job, watching = serve(kind=kind)
    assert watching.sync().data["events"] == []
    job.advance("done")

    report = watching.stop()
    pool = pool_of(report, job.pid, "mine")
    assert flushed(report, job.pid, "mine") == (sum(IDLE), len(IDLE))
    assert totals(pool) == (IN_USE, IN_USE)
    assert pick(pool, "idle_buffers", "idle_by_size", "idle_by_age", "caps") == (0, [], [], [])
    assert grown_by(report, pool, "resize_images()") == (0, 0)
    assert grown_by(report, pool, "decode_batches()") == (6000, 2)


@pytest.mark.parametrize("header", [0, 64])
def test_arena_that_carves_slabs(start, watch, header):
    job = start("pools/pool_user", "carve", header)
    watching = watch(job.pid, "--pool", spec("Arena::carve", free="Arena::put_back"))
    job.advance("carved")

    pool, slab = pool_of(watching.sync(), job.pid, "mine"), 1_000_000 + header
    assert totals(pool) == (120 * 10_000, 3 * slab)
    assert pick(pool, "in_use_count", "requests", "misses") == (120, 250, 3)
    assert pick(pool, "idle_buffers", "idle_buffer_bytes") == (1, slab)

    job.advance("done")  # the blocks that were never put back go with their slabs
    report = watching.stop()
    assert totals(pool_of(report, job.pid, "mine")) == (0, 0)
    assert flushed(report, job.pid, "mine") == (3 * slab, 3)


@pytest.mark.parametrize("kind", ["plain", "malloc"])
def test_blocks_returned_by_other_threads(play, kind):
    report, pid = play("pools/pool_user", "threads", kind, flags=["--pool", SPECS[kind]])

    pool = pool_of(report, pid, "mine")
    assert totals(pool) == (2000, 4000)
    assert pick(pool, "requests", "misses") == (8 * 250, 2)


def test_leak_inside_a_pool(start, watch):
    job = start("pools/pool_user", "leak", "plain")
    watching = watch(job.pid, "--pool", spec())
    job.advance("warm")
    before = watching.sync()
    job.advance("done")

    report = watching.stop()
    pool = pool_of(report, job.pid, "mine")
    assert totals(pool_of(before, job.pid, "mine")) == (0, 500_000)
    assert totals(pool) == (300_000, 500_000)
    scratch, site = sorted(report.sites(job.pid, "handle_request()"), key=lambda s: s["domain"])
    assert pick(scratch, "domain", "live_bytes") == ("heap", 4000)  # all that malloc knows of it
    assert pick(site, "domain", "pool", "device") == ("pool", "mine", "host")
    assert pick(site, "live_bytes", "live_count") == (300_000, 60)
    assert report.functions(site)[0] == "handle_request()"
    assert report.stack(site)["complete"]
    assert grown_by(report, pool, "warm_up()") == (500_000, 100)


def test_late_attach_counts_since_then(start, watch):
    job = start("pools/pool_user", "go-on", "plain")
    job.advance("served")
    watching = watch(job.pid, "--pool", spec())
    job.advance("done")

    report = watching.stop()
    pool = pool_of(report, job.pid, "mine")
    assert pool["since_attach"]
    assert totals(pool) == (3000 + 7000, 3000 + 7000)
    assert pick(pool, "requests", "misses") == (2, 1)
    assert asked_by(report, job.pid, "mine", "hold_frame()") == (3000, 1)
    assert "since attach" in watching.out.read_text()


def test_worker_started_later_is_counted_in_full(start, watch):
    job = start("tree", "spawn", POOLS / "pool_user", "flush", "plain")
    watching = watch(job.pid, "--pool", spec())
    child = job.advance("ready")
    watching.sync()
    job.advance("served")

    report = watching.stop()
    assert totals(pool_of(report, child, "mine")) == (IN_USE, HELD)
    assert not pool_of(report, child, "mine")["since_attach"]
    assert report.worker(job.pid)["pools"] == []
    assert not report.blind("pool-not-found")


@pytest.mark.parametrize(("kind", "idle"), [("plain", 0), ("new", 1_300_000)])
def test_pool_that_throws_and_retries(start, watch, probes, kind, idle):
    job = start("pools/pool_user", "throw", kind)
    watching = watch(job.pid, "--pool", SPECS[kind], env=probes)
    child = job.advance("forked")
    watching.sync()
    job.advance("survived")
    reports = {child: watching.sync()}
    job.advance("done")
    reports[job.pid] = watching.stop()

    assert job.end() == 0
    for pid, report in reports.items():
        assert totals(pool_of(report, pid, "mine")) == (801_000, 801_000 + idle)
        assert asked_by(report, pid, "mine", "hold_after_retry()") == (800_000, 1)
        assert asked_by(report, pid, "mine", "hold_after_throw()") == (1000, 1)
        assert asked_by(report, pid, "mine", "ask_too_much()") == (0, 0)
        assert 4242 in [site["live_bytes"] for site in report.sites(pid, "hold_after_throw()")]


# Wrong specs


@pytest.mark.parametrize(
    ("wrong", "named"),
    [
        ("", "--pool"),
        ("BufferPool", "BufferPool"),
        ("alloc=a,size=arg1,free=f,ptr=arg1", "name"),
        ("name=n,size=arg1,free=f,ptr=arg1", "alloc"),
        ("name=n,alloc=a,free=f,ptr=arg1", "size"),
        ("name=n,alloc=a,size=arg1,ptr=arg1", "free"),
        ("name=n,alloc=a,size=arg1,free=f", "ptr"),
        (spec(alloc=""), "alloc"),
        (spec(size="2"), "size"),
        (spec(size="arg0"), "arg0"),
        (spec(size="arg99"), "arg99"),
        (spec(size="arg2x"), "arg2x"),
        (spec(more=",out=result"), "result"),
        (spec(more=",colour=red"), "colour"),
    ],
)
def test_malformed_spec_is_refused(start, wrong, named):
    result = memwatch("-p", start("tree", "hold", 1).pid, "-d", "1", "--pool", wrong)

    assert (result.returncode, result.stdout) == (2, "")
    assert re.fullmatch(r"memwatch: [^\n]+; [^\n]+\n", result.stderr), result.stderr
    assert named in result.stderr


@pytest.mark.parametrize(
    ("wrong", "meant"),
    [
        (spec("BufferPool::aquire"), "BufferPool::acquire"),
        (spec("Buffers::acquire"), "BufferPool::acquire"),
        (spec(free="BufferPool::release"), " Pool::release"),
    ],
    ids=["misspelt", "wrong-class", "inherited-free"],
)
def test_missing_symbol_gets_near_matches(start, watch, wrong, meant):
    job = start("pools/pool_user", "flush", "plain")
    watching = watch(job.pid, "--pool", wrong)
    job.advance("served")
    watching.sync()

    report = watching.stop()
    (summary,) = summaries(report, "pool-not-found")
    assert meant in summary
    assert meant in watching.err.read_text()
    assert report.worker(job.pid)["pools"] == []
    assert report.worker(job.pid)["heap"]["live_bytes"] > HELD


def test_spec_with_the_wrong_arguments_does_no_harm(start, watch):
    job = start("pools/pool_user", "flush", "plain")
    watching = watch(job.pid, "--pool", spec(size="arg1"))  # that is `this`
    job.advance("served")

    report = watching.stop()
    assert report.blind("pool-implausible") == 115
    assert report.worker(job.pid)["pools"] == []
    assert report.worker(job.pid)["heap"]["live_bytes"] > HELD
    job.advance("done")
    assert job.end() == 0


# Stand-ins for TVM and PyTorch


@pytest.fixture
def load_tvm(start, watch):
    """Watches tvm_user until it has loaded one build of the stand-in."""

    def load(build, env=None):
        job = start("pools/tvm_user", "serve", POOLS / f"tvm-{build}" / "libtvm_runtime.so")
        watching = watch(job.pid, env=env)
        job.advance("loaded")
        watching.sync()
        return job, watching

    return load


@pytest.mark.parametrize("build", ["symbols", "no-device", "stripped"])
def test_tvm_stand_in(load_tvm, build, probes):
    job, watching = load_tvm(build, probes)
    held = job.advance("held")
    job.expect("served")

    report = watching.sync()
    pool = pool_of(report, job.pid, "tvm.pooled")
    assert totals(pool) == (10 * PAGE, held) == (10 * PAGE, 820 * PAGE)
    assert pick(pool, "requests", "misses", "idle_buffers") == (41, 40, 39)
    assert asked_by(report, job.pid, "tvm.pooled", "hold_output()") == (10 * PAGE, 1)
    assert grown_by(report, pool, "run_new_shapes()") == (held, 40)

    held = job.advance("held")
    job.expect("done")
    report = watching.stop()
    assert totals(pool_of(report, job.pid, "tvm.pooled")) == (4010 * PAGE, held)
    assert flushed(report, job.pid, "tvm.pooled") == (810 * PAGE, 39)
    assert not any("tvm.pooled" in summary for summary in summaries(report, "pool-not-hooked"))
    assert job.end() == 0


@pytest.mark.parametrize("build", ["extra-slot", "moved-slot"])
def test_tvm_stand_in_with_another_vtable_is_a_blind_spot(load_tvm, build):
    job, watching = load_tvm(build)
    assert job.advance("held") == 820 * PAGE
    job.expect("served")
    assert job.advance("held") == 4010 * PAGE
    job.expect("done")

    report = watching.stop()
    assert any("tvm.pooled" in summary for summary in summaries(report, "pool-not-hooked"))
    assert report.worker(job.pid)["pools"] == []
    assert report.worker(job.pid)["heap"]["live_bytes"] > 4010 * PAGE
    assert job.end() == 0


def test_torch_cuda_stand_in(start, watch, probes):
    job = start("pools/c10_user", "train")
    watching = watch(job.pid, env=probes)
    job.advance("loaded")
    job.advance("done")

    report = watching.stop()
    assert {pick(p, "name", "device"): totals(p) for p in report.worker(job.pid)["pools"]} == {
        ("torch.cuda", "cuda:0"): (6 * MIB, 60 * MIB),
        ("torch.cuda", "cuda:1"): (512, 20 * MIB),
    }
    assert asked_by(report, job.pid, "torch.cuda", "load_model()") == (6 * MIB, 3)
    assert asked_by(report, job.pid, "torch.cuda", "run_forward()") == (0, 0)
    assert pick(report.site(job.pid, "keep_loss()"), "device", "live_bytes") == ("cuda:1", 512)
    (failure,) = events_of(report, job.pid, "torch.cuda", "allocation-failed")
    assert pick(failure, "device", "bytes", "count") == ("cuda:1", 90_000 * MIB, 1)
    assert "ask_too_much()" in report.functions(failure)


def test_torch_cuda_stand_in_has_whole_totals_after_a_late_attach(start, watch):
    job = start("pools/c10_user", "train")
    job.advance("loaded")
    watching = watch(job.pid)
    job.advance("done")

    report = watching.stop()
    assert totals(pool_of(report, job.pid, "torch.cuda", "cuda:0")) == (6 * MIB, 60 * MIB)
    assert asked_by(report, job.pid, "torch.cuda", "load_model()") == (0, 0)


def test_torch_cpu_stand_in(play):
    report, pid = play("pools/c10_user", "cpu")

    assert totals(pool_of(report, pid, "torch.cpu")) == (300_000, 300_000)
    assert asked_by(report, pid, "torch.cpu", "make_tensors()") == (300_000, 10)
    assert report.data["events"] == []  # it caches nothing, so a free is no flush


# On the screen


def check_pool_line(lines):
    (line,) = (line for line in lines if "mine" in line and "in use" in line)
    assert re.search(r"3\.0\d? MB in use|in use 3\.0\d? MB", line), line
    assert re.search(r"604(\.0)? kB idle|idle 604(\.0)? kB", line), line


def test_pool_in_the_summary(serve):
    _, watching = serve()
    watching.stop()

    text = watching.out.read_text()
    check_pool_line(text.splitlines())
    assert re.search(r"\[mine\].*load_weights|load_weights.*\[mine\]", text)


def test_pool_in_the_dashboard(start, cleanup):
    job = start("pools/pool_user", "flush", "plain")
    screen = Terminal([MEMWATCH, "-i", "0.05", "-p", job.pid, "--pool", spec()], lines=40)
    cleanup.callback(screen.close)
    screen.wait_for("1 running")
    job.advance("served")

    screen.type("3")
    screen.wait_for("3.0 MB in use", "604 kB idle", "idle buffers by size")
    check_pool_line(screen.lines())
    screen.type("\r")
    screen.wait_for("[mine]", "hold_frame")
