"""CUDA C on a real GPU. The stripped build shows that the runtime calls the driver's exports."""

import contextlib

import pytest
from cuda_harness import DEVICE, MANAGED, PINNED, Launch, cuda_sites, failures
from harness import ROOT

MIB = 1 << 20
STREAM_ORDERED = [(DEVICE, "cuda:0", 5 * MIB + 5, 1), (DEVICE, "cuda:0", 6 * MIB + 6, 1)]


@pytest.fixture(params=["shared", "static", "stripped"])
def launch(request, tmp_path):
    """Starts a scenario, and lets it load the driver. Returns the watch and the workload's PID."""
    program = ROOT / "build" / "gpu" / f"allocations-{request.param}"

    def launch_scenario(scenario):
        watching = Launch(tmp_path, [program, scenario])
        cleanup.callback(watching.close)
        pid = watching.wait_until_ready()
        watching.after("loaded")
        return watching, pid

    with contextlib.ExitStack() as cleanup:
        yield launch_scenario


def blocks(report, pid):
    sites = cuda_sites(report, pid)
    return sorted((s["domain"], s["device"], s["live_bytes"], s["live_count"]) for s in sites)


def allocate_each(watching):
    """Returns what the workload then holds. The pitches are the device's choice."""
    pitch, pitch_3d = watching.job.advance("pitch"), watching.job.expect("pitch")
    watching.job.expect("allocated")
    plain = [(DEVICE, "cuda:0", size, 1) for size in (64 * MIB + 1, pitch * 5, pitch_3d * 3 * 7)]
    pinned = [(PINNED, "host", size, 1) for size in (3 * MIB + 3, 4 * MIB + 4)]
    return sorted([*plain, *pinned, *STREAM_ORDERED, (MANAGED, "cuda:0", 2 * MIB + 2, 1)])


def test_every_family_counts_once(launch):
    watching, pid = launch("family")
    truth = allocate_each(watching)

    report = watching.sync()
    assert blocks(report, pid) == truth
    assert all(report.stack(site)["complete"] for site in cuda_sites(report, pid))
    assert blocks(watching.after("done"), pid) == []
    assert watching.job.end() == 0


def test_reset_spares_only_stream_ordered_memory(launch):
    watching, pid = launch("reset")
    allocate_each(watching)

    assert blocks(watching.after("done"), pid) == STREAM_ORDERED


def test_out_of_memory_is_one_event(launch):
    watching, pid = launch("out-of-memory")

    report = watching.after("done")
    (event,) = failures(report)
    assert (event["device"], event["bytes"], event["count"]) == ("cuda:0", 1 << 44, 1)
    assert event["status"] == 2
    assert report.stack(event)["complete"]
    assert blocks(report, pid) == []


def test_drivers_figure_includes_the_context(launch):
    watching, pid = launch("family")
    traced = sum(size for domain, _, size, _ in allocate_each(watching) if domain == DEVICE)

    gpu = watching.sync().worker(pid)["gpu"]
    assert gpu, "NVML doesn't list the worker; in a container, it may be giving the host's PIDs"
    assert gpu["untraced_bytes"] == gpu["driver_bytes"] - traced > 0
