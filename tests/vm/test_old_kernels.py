"""The core cases, on each kernel. One memwatch serves many workloads, since it is slow to start."""

import signal

from cuda_harness import cuda_memory
from gate_checks import INJECT, is_gated, refusals
from harness import LIBRARIES, PYTHON, ROOT, WORKLOADS, wait_until
from report import in_order
from test_accounting import FAMILY
from test_cuda import DRIVER_CALLS, held

POOL = "name=mine,alloc=BufferPool::acquire,size=arg2,free=Pool::release,ptr=arg2"
HOARDER = """
def hoard():
    return bytearray(123_455)
input("ready 0\\n")
kept = hoard()
input("done 0\\n")
"""


def pids_of(*jobs):
    return ",".join(str(job.pid) for job in jobs)


def test_allocators_stacks_and_exceptions(vm):
    jemalloc = {"LD_PRELOAD": str(LIBRARIES / "libjemalloc.so.2")}
    families = [
        vm.start("accounting", "family"),
        vm.start("accounting", "family", env=jemalloc),
        vm.start("accounting-musl-static", "family"),
        vm.start("sandboxed", WORKLOADS / "accounting", "family"),
    ]
    awkward, deep = vm.start("stacks", "awkward"), vm.start("stacks", "deep", 240)
    thrower = vm.start("operator_new", "throw")
    python = vm.start(PYTHON, "-Sc", HOARDER)
    jobs = [*families, awkward, deep, thrower, python]
    watching = vm.watch(pids_of(*jobs))
    watching.sync()
    for job in jobs:
        job.advance("done")

    report = watching.sync()
    for pid in [job.pid for job in families]:
        assert {name: report.live(pid, name) for name in FAMILY} == {
            name: (size, 1) for name, size in FAMILY.items()
        }
    site = report.site(awkward.pid, "leaf")
    assert in_order(["with_alloca", "in_signal_handler", "raise", "_start"], report.functions(site))
    assert report.functions(report.site(deep.pid, "main")).count("recurse") == 240
    assert report.complete_share(awkward.pid) == report.complete_share(deep.pid) == 1
    assert report.live(thrower.pid, "model::retry_smaller()") == (100 * 900, 100)
    assert report.live(python.pid, "hoard") == (123_456, 1)
    assert [job.end() for job in jobs] == [0] * len(jobs)


def test_the_gate_is_injected_but_not_past_seccomp(vm):
    holder, sleepers = vm.start("gated", "hold", 3_000_000), vm.start("gated", "sleepers")
    sandboxed = vm.start("sandboxed", WORKLOADS / "gated", "hold", 5000)
    sleepers.advance("ready")
    jobs = [holder, sleepers, sandboxed]
    watching = vm.watch(pids_of(*jobs), *INJECT, "--budget", 100)

    def are_gated():
        report = watching.sync()
        assert [job.process.poll() for job in jobs] == [None] * len(jobs)
        assert set(refusals(report)) <= {"it has a seccomp filter"}
        return all(is_gated(report, job.pid) for job in jobs[:2])

    wait_until(are_gated, "the gates")
    for job in jobs:
        job.advance("done")

    report = watching.stop()
    assert report.live(holder.pid, "take") == (3_000_000, 1)
    assert report.stack(report.site(holder.pid, "take"))["complete"]
    assert report.live(sandboxed.pid, "take") == (5000, 1)
    assert refusals(report) == ["it has a seccomp filter"]
    assert [job.end() for job in jobs] == [0, 0, 0]


def test_200_threads_under_full_preemption(vm):
    assert "Preempt: full" in vm.shell("dmesg")
    job = vm.start("crowd", "threads", 200, 25)
    watching = vm.watch(job.pid, "-i", "1h")
    job.advance("done")

    report = watching.stop()
    assert report.live(job.pid, "hold") == (5_000_000, 5000)
    assert report.complete_share(job.pid) == 1
    assert job.end() == 0


def test_forks_execs_lost_leaders_and_kill_9(vm):
    tree = WORKLOADS / "tree"
    forker, leaderless = vm.start("tree", "generations"), vm.start("tree", "leader-exits")
    replaced = vm.start("tree", "exec-from-thread", tree, "hold", 4242)
    watching = vm.watch(pids_of(forker, leaderless, replaced))
    grandchild = forker.advance("waiting")
    leaderless.advance("alone")
    replaced.advance("before-exec"), replaced.advance("ready")
    watching.sync()
    child = forker.advance("waiting")
    leaderless.advance("held"), replaced.advance("done")

    report = watching.sync()
    assert report.worker(grandchild)["ppid"] == child
    assert report.worker(grandchild)["exit"] == {"reason": "exit", "code": 3}
    for pid, size in [(grandchild, 3000), (leaderless.pid, 8000), (replaced.pid, 4242)]:
        assert report.live(pid, "hold_bytes") == (size, 1)

    assert vm.patched_bytes(child) > 0
    watching.process.send_signal(signal.SIGKILL)
    watching.process.wait()
    wait_until(lambda: vm.patched_bytes(forker.pid) + vm.patched_bytes(child) == 0, "clean code")
    forker.advance("waiting"), forker.advance("done")
    assert forker.end() == 0


def test_pools_and_cuda(vm):
    pool = vm.start("pools/pool_user", "leak", "plain")
    cuda = vm.start(ROOT / "build/cuda/via_driver", "family")
    watching = vm.watch(pids_of(pool, cuda), "--pool", POOL)
    pool.advance("warm"), pool.advance("done"), cuda.advance("allocated")

    report = watching.sync()
    (figures,) = report.worker(pool.pid)["pools"]
    assert (figures["in_use_bytes"], figures["held_bytes"]) == (300_000, 500_000)
    assert cuda_memory(report, cuda.pid) == held("cuda:1", *DRIVER_CALLS)


def test_doctor_knows_how_probes_attach(vm, kernel):
    result = vm.memwatch("doctor")

    assert result.returncode == 0, result.stdout
    verdict = "warn  probes       perf events" if kernel == "6.1" else "ok    probes       uprobe_m"
    assert verdict in result.stdout
