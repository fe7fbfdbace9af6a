"""Targets in other namespaces and file systems, and those that are not 64-bit C."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import WORKLOADS, with_mounts

CONTAINER = ["/usr/bin/unshare", "--pid", "--fork", "--mount-proc"]


def only_child(pid):
    return int(Path(f"/proc/{pid}/task/{pid}/children").read_text())


def inner_pid(pid):
    return int(re.search(r"NSpid:.*\t(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def test_the_same_answer_from_outside_and_inside_a_pid_namespace(start, watch):
    job = start(*CONTAINER, WORKLOADS / "tree", "spawn", WORKLOADS / "tree", "hold", 4321)
    init = only_child(job.pid)
    outside = watch(init)
    enter = ["nsenter", "--target", str(init), "--pid", "--mount"]
    inside = watch(1, prefix=enter)
    child_inside = job.advance("ready")
    child = only_child(init)
    assert inner_pid(child) == child_inside != child
    outside.sync(), inside.sync()
    job.advance("done")

    for watching, parent, pid in [(outside, init, child), (inside, 1, child_inside)]:
        report = watching.sync()
        assert {worker["pid"] for worker in report.workers} == {parent, pid}
        assert report.worker(pid)["ppid"] == parent
        assert report.live(pid, "hold_bytes") == (4321, 1)
        assert report.stack(report.site(pid, "hold_bytes"))["complete"]


@pytest.fixture
def image(tmp_path):
    """Returns a prefix that runs a command in an overlay of an image that has its own libc."""
    program = WORKLOADS / "accounting"
    libraries = re.findall(r"/\S+", subprocess.check_output(["ldd", program], text=True))
    for source, path in [(program, "/program"), *((name, name) for name in libraries)]:
        copy = tmp_path / "lower" / path[1:]
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, copy)
    mounts = (
        f"cd {tmp_path} && mkdir -p own && mount -t tmpfs none own && cd own && "
        "mkdir upper work root && "
        "mount -t overlay -o lowerdir=../lower,upperdir=upper,workdir=work none root"
    )
    return ["/usr/bin/env", *with_mounts(mounts), "chroot", "root"]


def test_two_containers_of_one_image_on_overlayfs(start, watch, image, probes):
    """Their files are one inode to the kernel's probes, but two to stat()."""
    first, second, stranger = (start(*image, "/program", "steady-leak", n) for n in (2, 3, 4))
    watching = watch(f"{first.pid},{second.pid}", env=probes)
    for job in (first, second, stranger):
        job.advance("done")

    report = watching.stop()
    assert {worker["pid"] for worker in report.workers} == {first.pid, second.pid}
    assert report.live(first.pid, "steady_leak") == (40_000, 2)
    assert report.live(second.pid, "steady_leak") == (60_000, 3)
    assert report.complete_share(first.pid) == report.complete_share(second.pid) == 1


def test_files_replaced_inside_a_container_are_not_mistaken(start, watch, image):
    job = start(*image, "/program", "steady-leak", 2)
    root = Path(f"/proc/{job.pid}/root")
    (root / "program").unlink()
    shutil.copy(WORKLOADS / "stacks", root / "program")
    libc = next((root / "lib").rglob("libc.so.6"))
    libc.unlink()
    os.mkfifo(libc)
    watching = watch(job.pid)
    job.advance("done")

    report = watching.stop()
    assert report.live(job.pid, "steady_leak") == (40_000, 2)
    assert report.complete_share(job.pid) == 1


def test_debug_link_can_neither_block_nor_leave_the_root(start, watch, image, tmp_path):
    debug, program = tmp_path / "program.debug", tmp_path / "lower" / "program"
    subprocess.run(["objcopy", "--only-keep-debug", program, debug], check=True)
    subprocess.run(["objcopy", "-S", f"--add-gnu-debuglink={debug}", program], check=True)
    os.mkfifo(tmp_path / "lower" / debug.name)
    (tmp_path / "lower" / ".debug").mkdir()
    (tmp_path / "lower" / ".debug" / debug.name).symlink_to(debug)
    job = start(*image, "/program", "steady-leak", 2)
    watching = watch(job.pid)
    job.advance("done")

    report = watching.stop()
    assert report.worker(job.pid)["heap"]["live_bytes"] == 40_000
    assert report.sites(job.pid, "steady_leak") == []


def test_32_bit_target_has_resident_memory_and_a_blind_spot(play, tmp_path):
    (tmp_path / "file").touch()
    report, pid = play("i386", "grow", tmp_path / "file", tmp_path / "link")

    worker = report.worker(pid)
    assert worker["resident"]["rss_bytes"] > 20_000_000
    assert [site for site in worker["sites"] if site["domain"] != "pages"] == []
    assert report.blind("foreign-code", pid) == 3  # the program, its loader and libc
    assert not report.blind("unreadable-file")


@pytest.mark.parametrize(("program", "native"), [("gopher", 0), ("gopher-cgo", 100)])
def test_go_target_has_its_c_blocks_and_a_blind_spot(play, program, native):
    report, pid = play(program)

    assert report.worker(pid)["resident"]["rss_bytes"] > 20_000_000
    assert report.live(pid, "keep_native") == (native * 1000, native)
    assert report.blind("go-heap", pid) == 1
