"""The JSON report and the plain text."""

import fcntl
import json
import os
import re
import shutil
import signal
import subprocess

import pytest
from harness import MEMWATCH, PATIENCE, WORKLOADS, memwatch, wait_until
from report import Report

NULL = type(None)


def check_fields(record, **types):
    for name, allowed in types.items():
        assert type(record[name]) in (allowed if isinstance(allowed, tuple) else (allowed,)), name


def test_report_has_the_promised_fields(play):
    report, pid = play("accounting", "family", flags=("--mode", "exact"))
    worker = report.worker(pid)
    site = worker["sites"][0]

    assert (report.data["schema"], report.data["findings"]) == ("memwatch/1", [])
    assert (worker["ppid"], worker["exit"], worker["pools"]) == (os.getpid(), None, [])
    assert worker["command"] == f"{WORKLOADS / 'accounting'} family"
    check_fields(worker["resident"], rss_bytes=int, private_bytes=int, bytes_per_second=int)
    assert 0 < worker["resident"]["private_bytes"] <= worker["resident"]["rss_bytes"]
    assert (site["domain"], site["pool"], site["estimated"]) == ("heap", None, False)
    check_fields(site, stack=int, live_bytes=int, live_count=int, bytes_per_second=int)
    for frame in report.stack(site)["frames"]:
        check_fields(frame, function=(str, NULL), file=(str, NULL), line=(int, NULL), module=str)
        assert frame["language"] == "native"
        assert re.fullmatch("0x[0-9a-f]+", frame["address"])
    check_fields(report.data["blind_spots"][0], kind=str, pid=int, count=int, summary=str)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_final_report_is_written_on_a_signal(start, watch, number):
    job = start("tree", "hold", 777)
    watching = watch(job.pid, "-i", "1h")
    job.advance("done")

    assert watching.stop(number).live(job.pid, "hold_bytes") == (777, 1)
    assert sorted(p.name for p in watching.path.parent.iterdir()) == ["err", "out", "report.json"]


def test_duration_and_text(start, watch):
    job = start("accounting", "steady-leak", 100_000)
    job.go()
    watching = watch(job.pid, "-d", "2s", "-i", "0.2", "--no-tui")

    report = watching.wait()
    text = watching.out.read_text()
    assert report.data["duration_seconds"] >= 2
    assert report.site(job.pid, "steady_leak")["bytes_per_second"] > 0
    assert re.search(rf"^ *{job.pid} .* running +accounting steady-leak", text, re.M)
    assert re.search(r"B/s .* steady_leak \(accounting\.c:\d+\)$", text, re.M)
    assert "late-attach: Blocks allocated before" in text
    assert "\x1b" not in text


def test_report_to_standard_output(start):
    job = start("tree", "hold", 1)
    result = memwatch("-p", job.pid, "-d", "0.1", "-o", "-")

    assert Report(json.loads(result.stdout)).worker(job.pid)["exit"] is None
    assert "memwatch after" in result.stderr


def test_device_is_written_to_and_not_replaced(start, tmp_path):
    full = tmp_path / "full"
    os.mknod(full, 0o020600, os.stat("/dev/full").st_rdev)
    result = memwatch("-p", start("tree", "hold", 1).pid, "-d", "0.1", "-o", full)

    assert result.returncode == 1
    assert "cannot write the report" in result.stderr
    assert full.is_char_device()


def test_failed_write_keeps_the_last_report_and_watching_goes_on(start, watch):
    job = start("stacks", "many-stacks", 100)
    watching = watch(job.pid, "-i", "0.2")
    limit = ["prlimit", "--pid", str(watching.process.pid)]
    subprocess.run([*limit, "--fsize=100000:"], check=True)
    job.advance("done")
    wait_until(lambda: "warning: cannot write" in watching.err.read_text(), "the warning")

    assert Report.read(watching.path).worker(job.pid)
    subprocess.run([*limit, "--fsize=unlimited:"], check=True)
    assert watching.stop().live(job.pid, "follow_path") == (1000, 100)


def test_watching_ends_when_nobody_reads(start):
    command = [MEMWATCH, "-p", str(start("tree", "hold", 1).pid), "-i", "0.05"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait(PATIENCE) == 0


def test_a_stalled_reader_does_not_keep_the_probes_on(start, cleanup, tmp_path):
    reading, writing = os.pipe()
    cleanup.callback(os.close, reading)
    os.write(writing, bytes(fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 4096)))
    path = tmp_path / "report.json"
    command = [MEMWATCH, "-p", str(start("tree", "hold", 1).pid), "-d", "0.3", "-o", path]
    process = subprocess.Popen(command, stdout=writing, stderr=subprocess.DEVNULL)
    cleanup.callback(process.kill)
    os.close(writing)

    wait_until(lambda: path.exists() and Report.read(path).data["final"], "the final report")
    process.terminate()
    assert process.wait(PATIENCE) == 0


def test_report_to_an_inherited_descriptor(start):
    job = start("tree", "hold", 1)
    script = 'exec "$@" -o /dev/fd/7 7>&1 >/dev/null'
    result = memwatch("-p", job.pid, "-d", "0.1", prefix=["sh", "-c", script, "sh"])

    assert Report(json.loads(result.stdout)).worker(job.pid)["exit"] is None


def test_names_from_the_target_stay_text(start, watch, tmp_path):
    program = tmp_path / os.fsdecode(b'e\x1b[2J\xc2\x9b"\xff\xc3\xa9')
    shutil.copy(WORKLOADS / "tree", program)
    subprocess.run(
        ["objcopy", "-g", "--redefine-sym", "hold_bytes=\x1b]0;title\a", program], check=True
    )
    job = start(program, "hold", 5)
    watching = watch(job.pid)
    job.advance("done")

    report = watching.stop()
    assert report.worker(job.pid)["command"].endswith('e\x1b[2J\x9b"\ufffdé hold 5')
    assert report.live(job.pid, "\x1b]0;title\a") == (5, 1)
    assert watching.path.read_text(encoding="ascii").replace("\n", "").isprintable()
    text = watching.out.read_text(encoding="utf-8")
    assert '\\x1b]0;title\\x07 (e\\x1b[2J\\xc2\\x9b"\\xffé)' in text
    assert text.replace("\n", "").isprintable()


def test_help_and_version():
    assert re.fullmatch(r"memwatch \d+\.\d+\.\d+\n", memwatch("--version").stdout)
    result = memwatch("--help")
    assert result.returncode == 0
    assert "-o, --output FILE" in result.stdout
    assert max(map(len, result.stdout.splitlines())) <= 80
