"""--cgroup and PID reuse: what must not be done on the machine that runs the tests."""

import signal

import pytest
from harness import wait_until
from test_bad_input import check_refusal


def report_with(watching, pid, count=1):
    def look():
        report = watching.sync()
        return [worker["pid"] for worker in report.workers].count(pid) == count and report

    return wait_until(look, f"PID {pid} to be found")


def test_a_cgroup_is_watched_until_it_is_empty(vm):
    cgroup = vm.cgroup()
    first = vm.start("tree", "hold", 1000, cgroup=cgroup)
    nested = vm.start("tree", "hold", 2000, cgroup=vm.cgroup(parent=cgroup))
    stranger = vm.start("tree", "hold", 3000, cgroup=vm.cgroup())
    watching = vm.watch_with("--cgroup", cgroup)

    # As `docker exec` would.
    latecomer = vm.start("accounting", "steady-leak", 5)
    vm.move(latecomer.pid, cgroup)
    report_with(watching, latecomer.pid)
    for job in (first, nested, stranger, latecomer):
        job.advance("done")
    assert [first.end(), nested.end(), latecomer.end()] == [0, 0, 0]

    report = watching.wait()
    assert {worker["pid"] for worker in report.workers} == {first.pid, nested.pid, latecomer.pid}
    assert report.live(first.pid, "hold_bytes") == (1000, 1)
    assert report.live(nested.pid, "hold_bytes") == (2000, 1)
    assert report.live(latecomer.pid, "steady_leak") == (100_000, 5)
    assert report.blind("late-attach", latecomer.pid) == 1


def test_a_reused_pid_is_a_new_worker_or_a_stranger(vm):
    """memwatch is stopped meanwhile, so it learns of each exit only once the PID is taken again."""
    cgroup = vm.cgroup()
    _anchor, *old = (vm.start("tree", "hold", 111, cgroup=cgroup) for _ in range(3))
    watching = vm.watch_with("--cgroup", f"/{cgroup.name}")  # as /proc/PID/cgroup has it
    watching.process.send_signal(signal.SIGSTOP)
    for job in old:
        job.advance("done")
        job.end()
    member, stranger = (vm.start_as(job.pid, "tree", "hold", 222) for job in old)
    vm.move(member.pid, cgroup)
    watching.process.send_signal(signal.SIGCONT)
    report_with(watching, member.pid, count=2)
    member.advance("done"), stranger.advance("done")

    report = watching.sync()
    seen = [(w["pid"], w["exit"] is None, w["heap"]["live_bytes"]) for w in report.workers]
    assert sorted(row for row in seen if row[0] in (member.pid, stranger.pid)) == [
        (member.pid, False, 111),
        (member.pid, True, 222),
        (stranger.pid, False, 111),
    ]
    assert vm.patched_bytes(stranger.pid) == 0


def test_what_is_not_one_jobs_cgroup_is_refused(vm):
    empty = vm.cgroup()
    for path, phrase in [
        ("/tmp", "not a cgroup"),
        ("no-such.slice", "not a cgroup"),
        ("/", "the root cgroup"),
        (empty.parent, "the root cgroup"),
        (empty, "has no process"),
    ]:
        check_refusal(vm.memwatch("--cgroup", path), 1, phrase)


@pytest.mark.only_on("6.12")
def test_a_cgroup_outside_the_pid_namespace_is_refused(vm):
    cgroup = vm.cgroup()
    vm.start("tree", "hold", 1, cgroup=cgroup)
    result = vm.memwatch("--cgroup", cgroup, prefix=["unshare", "--pid", "--fork", "--mount-proc"])

    check_refusal(result, 1, "outside memwatch's PID namespace", "--pid=host")
