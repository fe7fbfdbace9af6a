"""Bad input gets one line with the cause and the remedy, and never a crash."""

import os
import random
import re
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest
from harness import MEMWATCH, WORKLOADS, memwatch, with_mounts


def check_refusal(result, status, *phrases):
    assert (result.returncode, result.stdout) == (status, "")
    assert re.fullmatch(r"memwatch: [^\n]+; [^\n]+\n", result.stderr), result.stderr
    for phrase in phrases:
        assert phrase in result.stderr


@pytest.fixture
def target(start):
    return start("tree", "hold", 1).pid


def test_no_such_pid(target):
    check_refusal(memwatch("-p", f"{target},4194305"), 1, "no process has PID 4194305")


def test_thread_id():
    finished = threading.Event()
    thread = threading.Thread(target=finished.wait)
    thread.start()
    result = memwatch("-p", thread.native_id)
    finished.set()
    thread.join()
    check_refusal(result, 1, "is a thread", f"use -p {os.getpid()}")


def test_kernel_thread():
    assert Path("/proc/2/comm").read_text() == "kthreadd\n"
    check_refusal(memwatch("-p", 2), 1, "kernel thread")


def test_zombie():
    with subprocess.Popen(["true"]) as child:
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        check_refusal(memwatch("-p", child.pid), 1, "zombie", f"-p {os.getpid()}")


def test_own_pid():
    check_refusal(memwatch(prefix=["sh", "-c", 'exec "$0" -p $$']), 1, "memwatch itself")


def test_no_privileges(target):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        command = [shutil.copy(MEMWATCH, folder), "-p", str(target)]
        result = subprocess.run(command, capture_output=True, text=True, user="nobody")
    check_refusal(result, 1, "needs root", "sudo")


def test_root_without_capabilities(target):
    prefix = ["setpriv", "--bounding-set=-sys_admin", "--inh-caps=-sys_admin"]
    check_refusal(memwatch("-p", target, prefix=prefix), 1, "CAP_SYS_ADMIN", "--privileged")


def test_no_btf(target):
    prefix = with_mounts("mount -t tmpfs none /sys/kernel/btf")
    check_refusal(memwatch("-p", target, prefix=prefix), 1, "no BTF", "CONFIG_DEBUG_INFO_BTF")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("missing/report.json", "No such file or directory"),
        ("/proc/report.json", "/proc/report.json"),
        (".", "Is a directory"),
        ("link", "symbolic link"),
        ("pipe", "reader"),
    ],
)
def test_unwritable_output_is_found_before_the_command_starts(tmp_path, path, cause):
    (tmp_path / "precious").write_text("keep")
    (tmp_path / "link").symlink_to("precious")
    os.mkfifo(tmp_path / "pipe")

    check_refusal(memwatch("run", "-o", path, "--", "touch", "ran", cwd=tmp_path), 1, cause)
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["link", "pipe", "precious"]
    assert (tmp_path / "precious").read_text() == "keep"


@pytest.mark.parametrize(
    ("set_up", "cause"),
    [
        ("mount -t tmpfs -o size=4k none disk && echo full >disk/other", "No space left"),
        ("touch disk/r.json && mount --bind disk/r.json disk/r.json", "mount its directory"),
    ],
)
def test_output_that_could_not_be_replaced_is_found_at_the_start(tmp_path, set_up, cause):
    (tmp_path / "disk").mkdir()
    prefix = with_mounts(set_up)
    result = memwatch("run", "-o", "disk/r.json", "--", "touch", "ran", prefix=prefix, cwd=tmp_path)

    check_refusal(result, 1, cause)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("arguments", [["-p", 4194305], ["run", "--", "no-such-command"]])
def test_failed_start_leaves_the_old_report(tmp_path, arguments):
    report = tmp_path / "report.json"
    report.write_text("yesterday's")

    check_refusal(memwatch("-o", report, *arguments), 1, str(arguments[-1]))
    assert report.read_text() == "yesterday's"


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ([], "nothing to watch"),
        (["--ouptut", "x"], "did you mean --output?"),
        (["--bogus\n\x1b[2J"], "--bogus\\x0a\\x1b[2J"),
        (["-p", "abc"], "bad value 'abc' for --pid"),
        (["-p"], "needs a value"),
        (["run"], "needs a command"),
        (["--cgroup", "a", "-p", "1"], "both -p and --cgroup"),
        (["--cgroup", "a", "--cgroup", "b"], "one cgroup"),
        (["run", "--cgroup", "a", "--", "true"], "either `run` or --cgroup"),
        (["doctor", "4312"], "memwatch doctor [-p PID]"),
    ],
)
def test_wrong_usage(arguments, phrase):
    check_refusal(memwatch(*arguments), 2, phrase)


def watch_for_warning(start, watch, program, *arguments, **options):
    job = start(program, *arguments, **options)
    watching = watch(job.pid)
    job.advance("done")
    report = watching.stop()
    (warning,) = (line for line in watching.err.read_text().splitlines() if "warning" in line)
    assert "; " in warning
    return report, job.pid, warning


@pytest.mark.parametrize(
    ("program", "kind", "phrase"),
    [
        ("accounting-static", "no-allocator", "No known allocator"),
        ("extensions", "hidden-allocator", "stripped: jemalloc"),
    ],
)
def test_allocator_without_symbols(start, watch, tmp_path, program, kind, phrase):
    stripped = tmp_path / "stripped"
    subprocess.run(["objcopy", "--strip-all", WORKLOADS / program, stripped], check=True)
    scenario = "family" if kind == "no-allocator" else "jemalloc"
    report, pid, warning = watch_for_warning(start, watch, stripped, scenario)

    assert phrase in warning
    assert report.blind(kind, pid) == 1
    assert report.worker(pid)["resident"]["rss_bytes"] > 0


def section_extents(path):
    table = subprocess.check_output(["readelf", "-SW", path], text=True)
    rows = re.findall(r"\] (\.\S+) +\w+ +\w{16} (\w+) (\w+)", table)
    return {name: (int(offset, 16), int(size, 16)) for name, offset, size in rows}


@pytest.mark.parametrize("damage", ["truncated", "eh_frame"])
def test_damaged_elf_file(start, watch, tmp_path, damage):
    contents = bytearray((WORKLOADS / "tree").read_bytes())
    sections = section_extents(WORKLOADS / "tree")
    if damage == "truncated":
        del contents[sections[".debug_info"][0] :]
    else:
        offset, size = sections[".eh_frame"]
        contents[offset : offset + size] = b"\x7f" * size
    program = tmp_path / "damaged"
    program.write_bytes(contents)
    program.chmod(0o755)
    report, pid, warning = watch_for_warning(start, watch, program, "hold", 55)

    assert re.search(r"damaged: its .* damaged", warning)
    assert report.blind("unreadable-file", pid) == 1
    (site,) = report.ledger(pid)
    assert (site["live_bytes"], report.stack(site)["complete"]) == (55, False)


def test_debug_string_that_never_ends(play, tmp_path):
    contents = bytearray((WORKLOADS / "tree").read_bytes())
    offset, size = section_extents(WORKLOADS / "tree")[".debug_str"]
    contents[offset : offset + size] = b"x" * size
    program = tmp_path / "endless"
    program.write_bytes(contents)
    program.chmod(0o755)
    report, pid = play(program, "hold", 55)

    names = [frame["function"] for s in report.stacks.values() for frame in s["frames"]]
    assert report.worker(pid)["heap"]["live_bytes"] == 55
    assert {letter for name in names if name and name[0] == "x" for letter in name} == {"x"}


def test_randomly_damaged_files_never_crash_memwatch(start, watch, tmp_path):
    """Everything but what the program needs in order to run is fair game."""
    original = (WORKLOADS / "stacks").read_bytes()
    sections = section_extents(WORKLOADS / "stacks")
    unwind_start, unwind_size = sections[".eh_frame"]
    spans = [(unwind_start, unwind_start + unwind_size), (sections[".comment"][0], len(original))]
    jobs = []
    for seed in range(60):
        generator = random.Random(seed)
        contents = bytearray(original)
        for _ in range(1 + 3 * seed):
            contents[generator.randrange(*generator.choice(spans))] = generator.randrange(256)
        program = tmp_path / f"damaged{seed}"
        program.write_bytes(contents + bytes(seed))
        program.chmod(0o755)
        jobs.append(start(program, "awkward"))
    watching = watch(",".join(str(job.pid) for job in jobs))
    for job in jobs:
        job.advance("done")

    report = watching.stop()
    assert [worker["heap"]["live_bytes"] for worker in report.workers] == [222] * len(jobs)
