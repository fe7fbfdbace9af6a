"""What must hold on every version of Python and of the JDK. Each has its own account of a stack."""

import json
from collections import defaultdict
from pathlib import Path

import pytest
from harness import ROOT
from observer import summaries
from report import in_order

SOURCES = ROOT / "tests" / "runtimes"
BUILT = ROOT / "build" / "workloads" / "runtimes"
JAVA = "/usr/lib/jvm/java-17-openjdk-amd64/bin/java"


def marked_line(source, mark):
    lines = (SOURCES / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"mark: {mark}"))


def managed_frames(report, site, language):
    frames = report.stack(site)["frames"]
    return [[f["function"], f["file"], f["line"]] for f in frames if f["language"] == language]


def heap_sites(report, pid):
    return report.ledger(pid, "heap")


def sites_at(report, pid, source, mark, domain="heap"):
    """Those that have the marked line anywhere in their stack."""
    wanted = Path(source).name, marked_line(source, mark)
    return [
        site
        for site in report.worker(pid)["sites"]
        if site["domain"] == domain
        and any((f["file"], f["line"]) == wanted for f in report.stack(site)["frames"])
    ]


def totals(sites):
    return sum(site["live_bytes"] for site in sites), sum(site["live_count"] for site in sites)


def python_command(python, scenario, tmp_path):
    return python, "-B", SOURCES / "python_frames.py", scenario, tmp_path / "truth.json"


def play_python(play, tmp_path, python, scenario):
    """Returns the report, the sites of the workload's keep(), and its bytes and blocks by stack."""
    report, pid = play(*python_command(python, scenario, tmp_path))
    truth = defaultdict(lambda: (0, 0))
    for size, frames in json.loads((tmp_path / "truth.json").read_text()).items():
        stack = tuple(map(tuple, frames))
        truth[stack] = truth[stack][0] + int(size), truth[stack][1] + 1
    sites = [
        site
        for site in heap_sites(report, pid)
        if site["live_bytes"] > 70_000 and "ffi_call" in report.functions(site)[:4]
    ]
    return report, sites, dict(truth)


def check_python_tells_the_same(play, tmp_path, python, scenario):
    report, sites, truth = play_python(play, tmp_path, python, scenario)
    by_stack = defaultdict(list)
    for site in sites:
        by_stack[tuple(map(tuple, managed_frames(report, site, "python")))].append(site)

    assert len(truth) > 15
    assert {stack: totals(group) for stack, group in by_stack.items()} == truth
    assert all(report.stack(site)["complete"] for site in sites)
    assert "runtime-unknown" not in report.blind_kinds()
    return report, sites


def check_python_paths(play, tmp_path, python):
    report, sites = check_python_tells_the_same(play, tmp_path, python, "paths")
    stacks = [[(name or "").split(".")[-1] for name in report.functions(s)] for s in sites]

    order = ["ffi_call", "keep", "<lambda>", "through_c", "paths", "<module>", "Py_BytesMain"]
    assert any(in_order(order, stack) for stack in stacks)
    for site in sites:
        check_woven(report.stack(site)["frames"])


def check_woven(frames):
    """Each run of Python frames comes right after the call of the loop that runs it, and no such
    call is left without one."""
    names = [frame["function"] or "" for frame in frames if not frame["inlined"]]
    is_python = [frame["language"] == "python" for frame in frames if not frame["inlined"]]
    assert not is_python[-1], names
    for index in range(1, len(names)):
        if names[index - 1].startswith("_PyEval_EvalFrameDefault"):
            assert is_python[index], names
        elif is_python[index] and not is_python[index - 1]:
            assert names[index - 1] == "", names  # a stripped file has no name for the cold part


def check_python_hot_line(play, tmp_path, python):
    report, pid = play(*python_command(python, "hot_line", tmp_path))

    (site,) = sites_at(report, pid, "python_frames.py", "hot")
    assert totals([site]) == (5000 * 1000, 5000)


def check_unknown_python(play, tmp_path, python, build):
    report, sites, truth = play_python(play, tmp_path, python, "paths")

    assert totals(sites)[1] == sum(count for _, count in truth.values())
    assert {f["language"] for stack in report.stacks.values() for f in stack["frames"]} == {
        "native"
    }
    (spot,) = (s for s in report.data["blind_spots"] if s["kind"] == "runtime-unknown")
    assert build in spot["summary"]


def java_command(java, *arguments, flags=()):
    return java, *flags, f"-Djava.library.path={BUILT}", "-cp", BUILT, *arguments


def visible_java_frames(report, site):
    """As a Throwable has them: without hidden frames, and with -2 for a native method's line."""
    return tuple(
        f"{function},{file},{line or -2}"
        for function, file, line in managed_frames(report, site, "jvm")
        if "$$Lambda" not in function and function != "java.lang.Thread.runWith"
    )


def check_java_tells_the_same(play, tmp_path, java, flags=()):
    path = tmp_path / "truth"
    report, pid = play(*java_command(java, "Frames", path, flags=flags))
    truth = [line.split() for line in path.read_text().splitlines()]
    stacks = [(site, visible_java_frames(report, site)) for site in heap_sites(report, pid)]

    assert len(truth) == 21
    for size, count, *frames in truth:
        is_buffer = frames[0].startswith("Frames.direct")
        allocator = "java.nio.DirectByteBuffer.<init>" if is_buffer else "storage_alloc"
        (site,) = (
            site
            for site, stack in stacks
            if stack[-len(frames) :] == tuple(frames)
            and allocator in report.functions(site)
            and site["live_bytes"] == site["live_count"] * int(size)
        )
        assert site["live_count"] == int(count)
        assert report.stack(site)["complete"]
        if not is_buffer:
            first = "org.apache.standin.LibInfo.create,LibInfo.java,-2"
            assert visible_java_frames(report, site) == (first, *frames)
    assert "runtime-unknown" not in report.blind_kinds()
    return report, pid


def check_jvm_figures(start, watch, java, flags=()):
    job = start(*java_command(java, "Figures", flags=flags))
    watching = watch(job.pid)
    job.advance("loaded")
    sizes = "heap_used_bytes", "heap_committed_bytes", "code_cache_bytes", "metaspace_bytes"
    truth = {name: job.expect(name) for name in sizes}
    collections = job.expect("collections")
    job.expect("done")
    figures = watching.sync().worker(job.pid)["jvm"]

    assert truth["heap_used_bytes"] > 50_000_000
    assert {name: figures[name] for name in sizes} == pytest.approx(truth, rel=0.1)
    assert figures["collections"] >= collections > 0  # a concurrent cycle's pauses count too


def check_finding(reports, kind, function, source, mark):
    """No other kind is ever found, and this one names the marked line. Returns the last of it."""
    assert {f["kind"] for report in reports for f in report.data["findings"]} == {kind}, summaries(
        reports
    )
    (finding,) = reports[-1].data["findings"]
    where = f"{function} ({Path(source).name}:{marked_line(source, mark)})"
    assert f" in {where}" in finding["summary"]
    return finding
