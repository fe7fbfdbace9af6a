"""Real OOM kills, in a memory cgroup: one on each kernel, since each takes seconds."""

import json
import re
import signal

import pytest
from harness import MEMWATCH, WORKLOADS
from report import Report
from saved import output_of, save, validate

LIMIT = 3000 * 4096


@pytest.mark.only_on("6.12")
def test_an_oom_kill_is_told_from_any_other(vm, tmp_path):
    cgroup = vm.cgroup(memory_limit=LIMIT)
    victim = vm.start("accounting", "steady-leak", 10_000, cgroup=cgroup)
    sibling, killed = (vm.start("tree", "hold", 1000, cgroup=cgroup) for _ in range(2))
    watching = vm.watch(f"{victim.pid},{sibling.pid},{killed.pid}")
    vm.shell(f"kill -9 {killed.pid}")
    victim.go()
    assert victim.process.wait() == -signal.SIGKILL

    report = watching.sync()
    validate(report.data)
    assert report.worker(victim.pid)["exit"] == {"reason": "oom-kill", "code": signal.SIGKILL}
    assert report.worker(killed.pid)["exit"] == {"reason": "signal", "code": signal.SIGKILL}
    assert report.worker(sibling.pid)["exit"] is None
    (event,) = (event for event in report.data["events"] if event["kind"] == "oom-kill")
    assert (event["pid"], LIMIT / 2 < event["bytes"] < LIMIT * 2) == (victim.pid, True)

    worker = report.worker(victim.pid)
    assert (worker["limit"]["kind"], worker["limit"]["bytes"]) == ("cgroup", LIMIT)
    assert worker["memory"]["history"][0][1] < worker["memory"]["history"][-1][1]
    assert report.live(victim.pid, "steady_leak")[0] > LIMIT / 2
    text = output_of("report", save(tmp_path / "report.json", report.data))
    for phrase in (f"OOM killer ended PID {victim.pid}", "12.3 MB.", f": PID {sibling.pid} "):
        assert phrase in text


@pytest.mark.only_on("6.1")
def test_without_an_output_the_kill_is_saved_all_the_same(vm):
    job = f"echo 0 > {vm.cgroup(memory_limit=LIMIT)}/cgroup.procs"
    job += f" && exec {WORKLOADS}/accounting steady-leak 10000"
    run = f"echo | {MEMWATCH} run --mode exact -- sh -c '{job}' 2>&1 || echo status $?"
    said = vm.shell(f"mkdir /tmp/rescue && cd /tmp/rescue && {run}")

    path = re.search(r"a report is saved in (/tmp/rescue/memwatch-oom-\S+)\nstatus 137\n", said)[1]
    report = Report(json.loads(vm.shell(f"cat {path}")))
    (worker,) = report.workers
    assert (worker["exit"]["reason"], report.data["final"]) == ("oom-kill", True)
    assert (worker["limit"]["kind"], worker["limit"]["bytes"]) == ("cgroup", LIMIT)
    assert report.live(worker["pid"], "steady_leak")[0] > LIMIT / 2
    assert vm.shell("stat -c %a /tmp/rescue/*") == "600\n"
