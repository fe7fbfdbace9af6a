"""The `vm` fixture: a real kernel in QEMU, where a test may make cgroups and cause OOM kills.

A test in this folder that takes `vm` runs twice: on Linux 6.1, whose memory cgroups are version 1,
and on 6.12, with version 2. To run on one only, mark it `@pytest.mark.only_on("6.12")`.

    def test_a_kill(vm):
        cgroup = vm.cgroup(memory_limit=30_000_000)
        job = vm.start("accounting", "steady-leak", 10_000, cgroup=cgroup)
        watching = vm.watch(job.pid)
        job.go()
        assert watching.wait().worker(job.pid)["exit"]["code"] == 9

`vm` has the methods of Guest, in guest.py. `job` and `watching` are harness.py's Job and Watch,
living in the machine; reports and other plain values are copied out. The machine sees the host's
/usr, /etc and this checkout, read-only, so it can run whatever the host can, but 20 times slower.
Starting memwatch takes seconds there, so let one memwatch serve many checks.

Each kernel boots once. What a test starts is ended after it; files in /tmp and cgroups stay.
"""

import contextlib
import functools

import pytest
from machine import CGROUP_VERSIONS, Machine


def pytest_generate_tests(metafunc):
    if "kernel" in metafunc.fixturenames:
        mark = metafunc.definition.get_closest_marker("only_on")
        names = mark.args if mark else CGROUP_VERSIONS
        groups = [pytest.param(name, marks=pytest.mark.xdist_group(f"vm{name}")) for name in names]
        metafunc.parametrize("kernel", groups)


@pytest.fixture(scope="session")
def guest_of():
    with contextlib.ExitStack() as machines:
        yield functools.cache(lambda kernel: machines.enter_context(Machine(kernel)).boot())


@pytest.fixture
def vm(guest_of, kernel):
    guest = guest_of(kernel)
    yield guest
    guest.reset()
