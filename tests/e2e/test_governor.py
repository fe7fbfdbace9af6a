"""Probes come and go with their cost, and what they have missed never looks leaked."""

from breakpoints import patched_bytes
from harness import wait_until

AUTO = ["--mode", "auto"]


def state_of(report, pid):
    return report.worker(pid)["tracing"]["state"]


def test_a_busy_worker_loses_its_probes(start, watch, probes):
    job = start("growth/bursts", "busy")
    watching = watch(job.pid, *AUTO, env=probes)
    assert state_of(watching.sync(), job.pid) == "exact"
    assert patched_bytes(job.pid)
    job.advance("busy")
    report = watching.wait_for(lambda now: state_of(now, job.pid) == "paused")

    assert report.worker(job.pid)["tracing"]["exact_overhead_percent"] > 10
    assert report.blind("heap-not-traced", job.pid)
    assert [event["state"] for event in report.data["events"]][:1] == ["paused"]
    wait_until(lambda: not patched_bytes(job.pid), "the breakpoints to go")


def test_exact_stays_on_whatever_it_costs(start, watch):
    job = start("growth/bursts", "busy")
    watching = watch(job.pid)
    job.advance("busy")
    report = watching.wait_for(lambda now: now.worker(job.pid)["tracing"]["overhead_percent"] > 30)

    assert state_of(report, job.pid) == "exact"
    assert not report.data["events"]


def test_light_never_probes_the_heap(start, watch):
    job = start("growth/bursts", "busy")
    report = watch(job.pid, "--mode", "light").sync()

    assert state_of(report, job.pid) == "light"
    assert patched_bytes(job.pid) == []


def test_blocks_freed_in_a_pause_never_look_leaked(start, watch, probes):
    job = start("growth/bursts", "free-unseen")
    watching = watch(job.pid, *AUTO, env=probes)
    job.advance("holding")
    assert watching.sync().live(job.pid, "hold_for_a_while") == (10_000_000, 1000)
    job.advance("busy")
    watching.wait_for(lambda now: state_of(now, job.pid) == "paused")
    job.advance("freed")

    def is_traced_again(report):
        assert report.sites(job.pid, "hold_for_a_while") == []
        return state_of(report, job.pid) == "exact" and report.sites(job.pid, "keep_later")

    watching.sync()
    assert watching.wait_for(is_traced_again).blind("late-attach", job.pid)


def test_a_child_without_probes_sheds_its_parents_breakpoints(start, watch, probes):
    job = start("growth/bursts", "busy-children", 8)
    watching = watch(job.pid, *AUTO, env=probes)
    child = job.advance("forked")

    assert state_of(watching.sync(), child) == "paused"
    wait_until(lambda: not patched_bytes(child), "the child's breakpoints to go")
    assert patched_bytes(job.pid)


def test_a_busy_pool_is_paused_and_says_so(start, watch):
    job = start("growth/pooled", "busy")
    spec = "name=mine,alloc=BufferPool::acquire,size=arg2,free=Pool::release,ptr=arg2"
    watching = watch(job.pid, "--mode", "light", "--pool", spec)
    job.go()
    report = watching.wait_for(lambda now: now.worker(job.pid)["tracing"]["pools_paused"])

    assert report.blind("pools-not-traced", job.pid)
    assert report.worker(job.pid)["pools"] == []
