"""Where a pool is hard to follow, its figures are right or say that they may not be."""

import pytest
from pool_report import events_of, flushed, pool_of, totals

PROGRAM = "pools/awkward_user"
BLOCK = 100_000


def pool_flags(alloc, size="arg1", more=""):
    return "--pool", f"name=p,alloc={alloc},size={size},free=give_back,ptr=arg1{more}"


@pytest.mark.parametrize("attach", ["before", "after"])
@pytest.mark.parametrize("arena", ["on-heap", "mapped"])
def test_arena_that_was_not_seen_growing_is_an_estimate_until_it_goes(start, watch, arena, attach):
    job = start(PROGRAM, arena)
    if attach == "before":
        watching = watch(job.pid, *pool_flags("carve"))
    job.advance("ready")
    if attach == "after":
        watching = watch(job.pid, *pool_flags("carve"))
    job.advance("used")

    pool = pool_of(watching.sync(), job.pid, "p")
    assert pool["held_bytes"] == pool["estimated_bytes"] == 20 * BLOCK
    assert "~2.0 MB idle since attach; 0% to 100% of 20 requests" in watching.out.read_text()

    job.advance("done")
    report = watching.stop()
    assert totals(pool_of(report, job.pid, "p")) == (0, 0)
    assert flushed(report, job.pid, "p")[0] == 20 * BLOCK


def test_tail_call_of_malloc_through_a_pointer(play):
    report, pid = play(PROGRAM, "hooked", "malloc", flags=pool_flags("through_hook"))

    assert totals(pool_of(report, pid, "p")) == (5 * BLOCK, 5 * BLOCK)


def test_tail_call_of_unknown_code_is_a_blind_spot_and_no_leak(play):
    report, pid = play(PROGRAM, "hooked", "other", flags=pool_flags("through_hook"))

    assert report.worker(pid)["pools"] == []
    assert report.blind("pool-results-missed", pid) == 4  # the last may yet be running


def test_failed_call_that_leaves_its_out_parameter_alone(play):
    report, pid = play(PROGRAM, "refused", flags=pool_flags("fill", "arg2", more=",out=arg1"))

    assert totals(pool_of(report, pid, "p")) == (BLOCK, BLOCK)
    assert [e["bytes"] for e in events_of(report, pid, "p", "allocation-failed")] == [200 * BLOCK]


def test_wrong_ptr_gets_a_warning(start, watch):
    job = start("pools/pool_user", "flush", "plain")
    spec = "name=p,alloc=BufferPool::acquire,size=arg2,free=Pool::release,ptr=arg1"
    watching = watch(job.pid, "--pool", spec)
    job.advance("served")

    assert watching.stop().blind("pool-frees-unmatched", job.pid) == 110
    assert "check ptr=" in watching.err.read_text()
