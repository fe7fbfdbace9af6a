"""A worker's nearest limit, under memory cgroups of both versions."""

import pytest

LIMIT = 100 << 20
HELD = 30_000_000


def test_the_limit_of_a_cgroup_above_is_found(vm):
    cgroup = vm.cgroup(parent=vm.cgroup(memory_limit=LIMIT))
    limited = vm.start("growth/mapper", "fork", HELD >> 20, cgroup=cgroup)
    free = vm.start("tree", "hold", 1)
    watching = vm.watch(f"{limited.pid},{free.pid}", "--mode", "light")
    limited.advance("forked")
    report = watching.sync()
    limit = report.worker(limited.pid)["limit"]

    assert (limit["kind"], limit["bytes"]) == ("cgroup", LIMIT)
    assert limit["used_bytes"] == pytest.approx(HELD + (20 << 20), rel=0.15)
    assert report.worker(free.pid)["limit"]["kind"] == "host"
    assert report.data["memory"]["limit"]["bytes"] == LIMIT
    pages = report.sites(limited.pid, "fork_and_write", "pages")
    assert sum(site["live_bytes"] for site in pages) == pytest.approx(HELD, rel=0.1)
