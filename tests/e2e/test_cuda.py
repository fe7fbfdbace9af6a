"""CUDA memory is right to the byte, on the stand-ins in tests/cuda. No GPU is needed."""

import functools
import os
import subprocess
from pathlib import Path

import pytest
from cuda_harness import (
    DEVICE,
    MANAGED,
    PINNED,
    Launch,
    cuda_memory,
    cuda_sites,
    failures,
    user_of,
)
from harness import ROOT
from report import in_order

CUDA = ROOT / "build" / "cuda"
TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))

LINKAGES = pytest.mark.parametrize("linkage", ["shared", "static", "stripped"])
VERSIONS = pytest.mark.parametrize("version", ["v1", "v2"])

OUT_OF_MEMORY = 2
TOO_MUCH = 1 << 40
CHUNK = 2 << 20

# What each function of the workloads holds. Rows are padded to 1024 bytes.
CALLS = {
    "use_device": (DEVICE, 1001),
    "use_large": (DEVICE, (5 << 30) + 2),
    "use_managed": (MANAGED, 1003),
    "use_host": (PINNED, 1004),
    "use_host_alloc": (PINNED, 1005),
    "use_async": (DEVICE, 1006),
    "use_async_ptsz": (DEVICE, 1007),
    "use_pool": (DEVICE, 1008),
    "use_pool_ptsz": (DEVICE, 1009),
    "use_pitch": (DEVICE, 1024 * 5),
    "use_3d": (DEVICE, 1024 * 3 * 7),
    "use_physical": (DEVICE, CHUNK),
}
RUNTIME_CALLS = [name for name in CALLS if name != "use_physical"]
DRIVER_CALLS = [name for name in CALLS if name != "use_3d"]
STREAM_ORDERED = ["use_async", "use_async_ptsz", "use_pool", "use_pool_ptsz"]

# What each asks for when it is to fail. There is no pitch then, so a row is as wide as asked.
FAILING_SIZES = {name: size + TOO_MUCH for name, (_, size) in CALLS.items()} | {
    "use_pitch": (1000 + TOO_MUCH) * 5,
    "use_3d": (600 + TOO_MUCH) * 3 * 7,
}


def held(device, *names, times=1):
    """What cuda_memory() gives once each of these has run on the device."""
    memory = {}
    for name in names:
        domain, size = CALLS[name]
        memory[name, domain, "host" if domain == PINNED else device] = (size * times, times)
    return memory


@functools.cache
def name_before_stripping(module, address):
    """The function that has the frame, rather than one that was inlined into it."""
    command = ["addr2line", "-f", "-i", "-e", CUDA / module.replace("stripped", "static"), address]
    return subprocess.check_output(command, text=True).splitlines()[-2]


def name_stripped_frames(report):
    """So that the same checks serve for the stripped workloads."""
    for frame in (frame for stack in report.stacks.values() for frame in stack["frames"]):
        if (frame["module"] or "").startswith("via_runtime-stripped"):
            assert frame["function"] in (None, "main")  # which the library exports
            frame["function"] = name_before_stripping(frame["module"], frame["address"])
    return report


class Scene:
    """A workload under watch."""

    def __init__(self, job, watching, pid):
        self.job, self.watching, self.pid = job, watching, pid

    def after(self, word):
        """Lets the workload run to that checkpoint, and returns the report there."""
        self.job.advance(word)
        return name_stripped_frames(self.watching.sync())

    def memory_after(self, word):
        return cuda_memory(self.after(word), self.pid)

    def finish_failing(self):
        """Returns the status that the workload's calls got, and the report."""
        status = self.job.advance("status")
        self.job.expect("done")
        return status, name_stripped_frames(self.watching.sync())


@pytest.fixture
def attach(start, watch):
    """Attaches to a workload when it is ready, or else `at` its next checkpoint."""

    def attach_to(program, *arguments, at=None, memwatch_env=None, **options):
        job = start(CUDA / program, *arguments, **options)
        if at:
            job.advance(at)
        return Scene(job, watch(job.pid, env=memwatch_env), job.pid)

    return attach_to


@pytest.fixture
def runtime(attach):
    """Attaches to via_runtime, and lets it load the driver."""

    def attach_and_load(linkage, scenario, **options):
        scene = attach(f"via_runtime-{linkage}", scenario, **options)
        scene.after("loaded")
        return scene

    return attach_and_load


@pytest.fixture
def launch(cleanup, tmp_path):
    """Watches a workload from its start."""

    def launch_scene(program, *arguments):
        watching = Launch(tmp_path, [CUDA / program, *arguments])
        cleanup.callback(watching.close)
        pid = watching.wait_until_ready()
        watching.sync()
        return Scene(watching.job, watching, pid)

    return launch_scene


# Every family of calls


def check_family(scene, truth):
    report = scene.after("allocated")
    assert cuda_memory(report, scene.pid) == truth
    for site in cuda_sites(report, scene.pid):
        assert in_order([user_of(report, site), "main", "_start"], report.functions(site))
        assert report.stack(site)["complete"]

    report = scene.after("done")
    assert cuda_memory(report, scene.pid) == {}
    assert report.data["events"] == []
    assert not report.blind_kinds() & {"calls-lost", "calls-unreadable", "probe-failed"}
    assert scene.job.end() == 0


@LINKAGES
def test_runtime_calls_count_once(runtime, linkage):
    check_family(runtime(linkage, "family"), held("cuda:0", *RUNTIME_CALLS))


def test_runtime_calls_through_perf_events(runtime):
    scene = runtime("shared", "family", memwatch_env={"MEMWATCH_PERF_PROBES": "1"})
    check_family(scene, held("cuda:0", *RUNTIME_CALLS))


def test_driver_calls(attach):
    check_family(attach("via_driver", "family"), held("cuda:1", *DRIVER_CALLS))


@LINKAGES
def test_library_loaded_after_attach(attach, linkage):
    scene = attach("late_loader", CUDA / f"via_runtime-{linkage}.so", "family")
    assert "via_runtime" not in Path(f"/proc/{scene.pid}/maps").read_text()
    scene.after("ready")
    scene.after("loaded")

    check_family(scene, held("cuda:0", *RUNTIME_CALLS))


@pytest.mark.parametrize("linkage", ["shared", "static"])
def test_call_that_loads_the_driver(attach, linkage):
    scene = attach(f"via_runtime-{linkage}", "first-call")

    report = scene.after("done")
    (site,) = cuda_sites(report, scene.pid)
    assert (site["domain"], site["live_bytes"], site["live_count"]) == (DEVICE, 1001, 1)
    assert report.functions(site)[0] == "use_device"


@LINKAGES
def test_addresses_reused_among_threads(runtime, linkage):
    scene = runtime(linkage, "threads")

    assert scene.memory_after("done") == held("cuda:0", "use_device", times=8 * 50)


@LINKAGES
def test_heap_inside_the_driver_has_whole_stacks(runtime, linkage):
    scene = runtime(linkage, "family")

    report = scene.after("allocated")
    records = report.sites(scene.pid, "take_block")
    assert sorted(user_of(report, site) for site in records) == sorted(RUNTIME_CALLS)
    for site in records:
        assert (site["domain"], site["device"], site["live_count"]) == ("heap", "host", 1)
        assert report.stack(site)["complete"]
    (site,) = (site for site in records if user_of(report, site) == "use_device")
    assert in_order(["cuMemAlloc_v2", "cudaMalloc", "use_device", "main"], report.functions(site))


def test_device_memory_is_not_heap(attach):
    scene = attach("via_driver", "family")

    worker = scene.after("allocated").worker(scene.pid)
    assert worker["heap"]["live_bytes"] == 40 * len(DRIVER_CALLS)  # the driver's records


def test_summary_names_the_device(attach):
    scene = attach("via_driver", "family")
    scene.after("allocated")
    scene.watching.stop()

    lines = scene.watching.out.read_text().splitlines()
    assert any("[cuda:1]" in line and "use_large" in line for line in lines)


@LINKAGES
def test_arrays_and_graph_nodes_are_a_blind_spot(runtime, linkage):
    scene = runtime(linkage, "unsized")

    report = scene.after("done")
    assert report.blind("cuda-unsized", scene.pid) == 3
    assert cuda_memory(report, scene.pid) == {}


# Devices


@LINKAGES
def test_each_thread_has_its_own_device(runtime, linkage):
    assert runtime(linkage, "devices").memory_after("done") == (
        held("cuda:0", "use_managed")
        | held("cuda:0", "use_async", times=2)
        | held("cuda:1", "use_async", "use_device", "use_host", "use_pool")
    )


@pytest.mark.parametrize(
    ("linkage", "chosen_again"),
    # The driver alone is only told of a context, and that one was retained before the attach.
    [("shared", "cuda:1"), ("static", "cuda:1"), ("stripped", "unknown")],
)
def test_device_is_unknown_after_a_late_attach(attach, linkage, chosen_again):
    scene = attach(f"via_runtime-{linkage}", "late-attach", at="chosen")

    assert scene.memory_after("done") == (
        held("unknown", "use_device") | held("cuda:0", "use_async") | held(chosen_again, "use_pool")
    )


def test_created_contexts(attach):
    assert attach("via_driver", "create").memory_after("done") == (
        held("cuda:1", "use_device", "use_async", "use_pool") | held("cuda:0", "use_managed")
    )


def test_contexts_set_pushed_and_popped(attach):
    assert attach("via_driver", "switch").memory_after("done") == (
        held("cuda:0", "use_device", "use_async", "use_pool_ptsz", "use_pitch")
        | held("cuda:1", "use_async_ptsz", "use_physical", "use_managed", "use_pool")
    )


# Frees in bulk


@LINKAGES
def test_device_reset(runtime, linkage):
    scene = runtime(linkage, "reset")
    spared = held("cuda:0", "use_device", "use_host") | held("cuda:1", *STREAM_ORDERED)

    assert scene.memory_after("reset") == spared
    assert scene.memory_after("done") == spared | held("cuda:1", "use_managed")


def check_end_of_context(scene, bystander):
    spared = held(bystander, "use_device", "use_host")
    spared |= held("cuda:1", *STREAM_ORDERED, "use_physical")

    before = scene.memory_after("allocated")
    assert sum(count for _, count in before.values()) == len(DRIVER_CALLS) + 2
    report = scene.after("done")
    assert cuda_memory(report, scene.pid) == spared
    assert not report.blind("cuda-reset-unsure")


@VERSIONS
@pytest.mark.parametrize("ending", ["destroy", "reset"])
def test_end_of_a_context(attach, ending, version):
    check_end_of_context(attach("via_driver", ending, version, 0), "cuda:0")


@VERSIONS
def test_only_the_last_release_frees(launch, version):
    check_end_of_context(launch("via_driver", "release", version, 0), "cuda:0")


@pytest.mark.parametrize("ending", ["destroy", "reset", "release"])
def test_other_context_on_the_device_is_spared(launch, ending):
    check_end_of_context(launch("via_driver", ending, "v2", 1), "cuda:1")


def test_release_after_a_late_attach_is_not_taken_for_the_last(attach):
    scene = attach("via_driver", "late-release", at="chosen")

    assert scene.memory_after("released") == held("cuda:1", "use_device")
    assert scene.memory_after("done") == {}


@LINKAGES
def test_reset_of_an_unknown_device_is_a_blind_spot(attach, linkage):
    scene = attach(f"via_runtime-{linkage}", "late-reset", at="chosen")

    assert scene.after("done").blind("cuda-reset-unsure", scene.pid) == 1


# Virtual memory management: each step, and the chunks that exist after it.

STEPS = {
    "never-mapped": "create:1 release:0",
    "release-before-unmap": "create:1 map:1 release:1 unmap:0",
    "unmap-before-release": "create:1 map:1 unmap:1 release:0",
    "mapped-twice": "create:1 map:1 map:1 release:1 unmap:1 unmap:0",
    "mapped-again": "create:1 map:1 unmap:1 map:1 release:1 unmap:0",
    "retained": "create:1 map:1 retain:1 unmap:1 release:1 release:0",
    "retained-after-release": "create:1 map:1 release:1 retain-inside:1 unmap:1 release:0",
    "failed-map": "create:1 fail-to-map:1 release:0",
    "one-unmap-for-two": "create:1 map:1 release:1 create:2 map:2 release:2 unmap-all:0",
    "handle-reused": "create:1 map:1 release:1 unmap:0 create:1 release:0",
}


@pytest.mark.parametrize("case", STEPS)
def test_physical_memory_lasts_until_released_and_unmapped(attach, case):
    steps = [step.split(":") for step in STEPS[case].split()]
    scene = attach("via_mappings", "steps", *(name for name, _ in steps))

    for name, chunks in ((name, int(chunks)) for name, chunks in steps):
        truth = {(None, DEVICE, "cuda:1"): (chunks * CHUNK, chunks)} if chunks else {}
        assert scene.memory_after(name) == truth, f"after {name}"


# Failures


def check_failures(report, pid, names, status):
    events = failures(report)
    assert [(user_of(report, e), e["domain"], e["bytes"], e["count"]) for e in events] == [
        (name, CALLS[name][0], FAILING_SIZES[name], 1) for name in names
    ]
    assert {(e["pid"], e["status"], e["pool"]) for e in events} == {(pid, status, None)}
    assert all(report.stack(event)["complete"] for event in events)


def check_out_of_memory(scene, names, device):
    status, report = scene.finish_failing()

    assert status == OUT_OF_MEMORY
    check_failures(report, scene.pid, names, status)
    assert {e["device"] for e in failures(report) if e["domain"] != PINNED} == {device}
    assert cuda_memory(report, scene.pid) == held(device, "use_device")


@LINKAGES
def test_failed_runtime_call_is_one_event_and_no_bytes(runtime, linkage):
    check_out_of_memory(runtime(linkage, "failures"), RUNTIME_CALLS, "cuda:0")


def test_failed_driver_call_is_one_event_and_no_bytes(attach):
    check_out_of_memory(attach("via_driver", "failures"), DRIVER_CALLS, "cuda:1")


@LINKAGES
def test_repeated_failures_on_a_full_device_merge(runtime, linkage):
    scene = runtime(linkage, "fill-device")
    size = (1 << 30) + 1

    report = scene.after("done")
    assert cuda_memory(report, scene.pid) == {(None, DEVICE, "cuda:0"): (7 * size, 7)}
    (event,) = failures(report)
    assert (event["bytes"], event["count"], event["status"]) == (size, 3, OUT_OF_MEMORY)
    assert "fill_device" in report.functions(event)


@LINKAGES
def test_refused_free_leaves_the_block(runtime, linkage):
    """Of an address inside it, and then by the call for pinned memory. Both are true leaks."""
    scene = runtime(linkage, "refused-frees")

    assert scene.memory_after("inside") == held("cuda:0", "use_device")
    assert scene.memory_after("done") == held("cuda:0", "use_device")


def test_failures_outlast_the_worker(launch):
    scene = launch("via_driver", "failures")
    status, _ = scene.finish_failing()
    assert scene.job.end() == 0

    check_failures(scene.watching.wait(), scene.pid, DRIVER_CALLS, status)


# tests/cuda/cuda.mk makes the same check.
if (TOOLKIT / "lib64" / "libcudart_static.a").exists():

    @pytest.mark.parametrize("linkage", ["shared", "static"])
    def test_real_runtime_without_a_device(attach, linkage):
        hidden = {"CUDA_VISIBLE_DEVICES": ""}  # for a machine that has one
        scene = attach(f"real/via_runtime-{linkage}", "driverless", env=hidden)

        status, report = scene.finish_failing()
        check_failures(report, scene.pid, RUNTIME_CALLS, status)
        assert cuda_memory(report, scene.pid) == {}
        assert scene.job.end() == 0


# The driver's own figure

TRACED = sum(size for domain, size in map(CALLS.get, DRIVER_CALLS) if domain == DEVICE)
NOT_AVAILABLE = 2**64 - 1


class Nvml:
    """Tells the stand-in what to list."""

    def __init__(self, folder):
        self.path = folder / "nvml"
        self.env = {"LD_LIBRARY_PATH": str(CUDA / "nvml"), "STAND_IN_NVML": str(self.path)}
        self.list([])

    def list(self, processes):
        draft = self.path.with_suffix(".new")
        draft.write_text("".join(f"{device} {pid} {size}\n" for device, pid, size in processes))
        draft.replace(self.path)


@pytest.fixture
def nvml(tmp_path):
    return Nvml(tmp_path)


@pytest.mark.parametrize(
    ("sizes", "driver_bytes", "untraced_bytes"),
    [
        ([300_000_000, TRACED + 77], TRACED + 300_000_077, 300_000_077),
        ([NOT_AVAILABLE, TRACED + 77], TRACED + 77, 77),
        ([1000, 2000], 3000, 0),
    ],
    ids=["summed", "not-available", "less-than-traced"],
)
def test_drivers_figure_and_the_remainder(attach, nvml, sizes, driver_bytes, untraced_bytes):
    scene = attach("via_driver", "family", memwatch_env=nvml.env)
    nvml.list((device, scene.pid, size) for device, size in enumerate(sizes))

    gpu = scene.after("allocated").worker(scene.pid)["gpu"]
    assert gpu == {"driver_bytes": driver_bytes, "untraced_bytes": untraced_bytes}


def test_worker_comes_and_goes_among_many_processes(attach, nvml):
    scene = attach("via_driver", "family", memwatch_env=nvml.env)
    strangers = [(1, 5_000_000 + i, 123) for i in range(3000)]  # above any real PID

    nvml.list([*strangers, (1, scene.pid, 9000)])
    gpu = scene.watching.sync().worker(scene.pid)["gpu"]
    assert gpu == {"driver_bytes": 9000, "untraced_bytes": 9000}
    nvml.list(strangers)
    assert scene.watching.sync().worker(scene.pid)["gpu"] is None


def test_the_gpus_limit_is_known(attach, nvml):
    scene = attach("via_driver", "family", memwatch_env=nvml.env)
    nvml.list([(1, scene.pid, 9000)])

    limit = scene.watching.sync().worker(scene.pid)["device_limit"]
    assert limit == {"kind": "device", "bytes": 16_000_000_000, "used_bytes": 6_000_000_000}


def test_nvml_is_loaded_only_once_a_worker_has_cuda(attach, nvml):
    scene = attach("late_loader", CUDA / "via_runtime-shared.so", "family", memwatch_env=nvml.env)
    maps = Path(f"/proc/{scene.watching.process.pid}/maps")
    nvml.list([(0, scene.pid, 9000)])

    assert scene.watching.sync().worker(scene.pid)["gpu"] is None
    assert "libnvidia-ml" not in maps.read_text()
    scene.after("ready")
    assert scene.after("loaded").worker(scene.pid)["gpu"]["driver_bytes"] == 9000
    assert "libnvidia-ml" in maps.read_text()
