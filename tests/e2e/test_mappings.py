"""The mmap and pages ledgers, and the kernel's totals."""

import re
from pathlib import Path

import pytest

MIB = 1 << 20
MODES = pytest.mark.parametrize("mode", ["exact", "light"])


def mapped(report, pid, function):
    """Bytes, pieces and resident bytes."""
    sites = report.sites(pid, function, "mmap")
    assert not any(site["estimated"] for site in sites)
    return tuple(
        sum(site[field] for site in sites)
        for field in ("live_bytes", "live_count", "resident_bytes")
    )


def paged(report, pid, function, detail=None):
    sites = report.sites(pid, function, "pages")
    assert all(site["estimated"] for site in sites)
    return sum(site["live_bytes"] for site in sites if site["detail"] == detail)


def about(size):
    """The sampling can be off by one run of 16 pages at each end of each piece."""
    return pytest.approx(size, abs=MIB / 2)


@MODES
def test_mappings_follow_every_change(play, mode):
    report, pid = play("growth/mapper", "mappings", flags=["--mode", mode])

    assert mapped(report, pid, "reserve") == (1024 * MIB, 1, 0)
    assert mapped(report, pid, "map_to_cut") == (28 * MIB, 3, about(28 * MIB))
    assert mapped(report, pid, "map_over") == (4 * MIB, 1, 0)
    assert mapped(report, pid, "map_to_move") == (300 * MIB, 1, about(8 * MIB))
    assert mapped(report, pid, "map_by_raw_syscall") == (3 * MIB, 1, 3 * MIB)
    ranked = [report.functions(site) for site in report.sites(pid, "main", "mmap")]
    assert "reserve" not in ranked[0] + ranked[1] + ranked[2]


@MODES
def test_the_allocators_own_mappings_are_heap(play, mode):
    report, pid = play("growth/mapper", "mappings", flags=["--mode", mode])

    assert report.sites(pid, "allocate_large", "mmap") == []
    assert paged(report, pid, "allocate_large", "heap") == about(50 * MIB)
    assert report.live(pid, "allocate_large")[0] == (60 * MIB if mode == "exact" else 0)


def test_a_programs_own_break_is_a_mapping(play):
    report, pid = play("growth/mapper", "break")

    assert mapped(report, pid, "move_break") == (2 * MIB, 1, 0)


def test_pages(play):
    report, pid = play("growth/mapper", "pages")

    assert paged(report, pid, "write_and_discard") == about(8 * MIB)
    assert paged(report, pid, "read_into_new_buffer") == about(8 * MIB)
    assert report.sites(pid, "only_read", "pages") == []
    # Whether or not the kernel had huge pages to give.
    assert paged(report, pid, "write_huge_pages") == about(64 * MIB)


def test_a_lost_munmap_is_flagged_and_leaves_no_leak(start, watch):
    job = start("growth/mapper", "flood")
    watching = watch(job.pid)
    job.advance("mapped")
    assert mapped(watching.sync(), job.pid, "map_to_move") == (8 * MIB, 1, 0)
    with watching.stopped():
        job.advance("done")
    report = watching.stop()

    assert report.blind("mappings-lost", job.pid) > 0
    assert report.sites(job.pid, "map_to_move", "mmap") == []


def kernel_figures(pid):
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return {name: int(size) * 1024 for name, size in re.findall(r"(\w+): +(\d+) kB", rollup)}


def test_copies_and_segments_of_a_fork(start, watch):
    job = start("growth/mapper", "fork", 64)
    watching = watch(job.pid)
    child = job.advance("forked")
    watching.sync()
    job.advance("written")

    def has_slow_readings(report):
        inherited = report.worker(child)["resident"]["inherited_bytes"]  # 0 until it is read
        return 0 < inherited < 48.5 * MIB and report.worker(job.pid)["resident"]["segment_bytes"]

    watching.sync()
    report = watching.wait_for(has_slow_readings)
    truth, resident = kernel_figures(child), report.worker(child)["resident"]

    assert paged(report, child, "write_inherited", "copy-on-write") == about(16 * MIB)
    assert paged(report, child, "read_then_write_fresh", "copy-on-write") == 0
    assert paged(report, child, "read_then_write_fresh") == about(8 * MIB)
    assert report.worker(child)["split"]["copy_on_write"] == about(16 * MIB)
    assert resident["inherited_bytes"] == about(48 * MIB)
    assert report.worker(job.pid)["resident"]["segment_bytes"] == 20 * MIB
    assert resident["segment_bytes"] == 0
    assert resident["swap_bytes"] == truth["Swap"]


@MODES
def test_what_a_fork_does_before_its_first_look_is_growth(start, watch, mode):
    job = start("growth/mapper", "fork", 64)
    watching = watch(job.pid, "--mode", mode)
    watching.sync()
    with watching.stopped():
        child = job.advance("forked")
        job.advance("written")
    report = watching.wait_for(
        lambda now: any(w["pid"] == child and w["resident"]["rss_bytes"] for w in now.workers)
    )
    split = report.worker(child)["split"]

    assert split["copy_on_write"] == about(16 * MIB)
    assert split["mappings"] == about(8 * MIB)
    assert split["total"] - split["shared"] == about(24 * MIB)


def test_a_large_process_is_sampled_rather_than_walked(start, watch):
    job = start("growth/mapper", "fork", 2200)
    watching = watch(job.pid)
    child = job.advance("forked")
    job.advance("written")
    report = watching.wait_for(
        lambda now: any(
            w["pid"] == child and w["resident"]["private_bytes"] > 20 * MIB for w in now.workers
        )
    )
    truth, resident = kernel_figures(child), report.worker(child)["resident"]

    assert resident["private_bytes"] == pytest.approx(truth["Private_Dirty"], abs=5 * MIB)
    assert resident["pss_bytes"] == pytest.approx(truth["Pss"], rel=0.01)
