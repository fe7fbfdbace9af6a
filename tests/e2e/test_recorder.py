"""The files that memwatch keeps while it watches."""

import os
import random
import signal
import stat
import subprocess
import time

import pytest
from harness import MEMWATCH, WORKLOADS, Watch, memwatch, wait_until
from report import Report
from saved import output_of, validate
from test_bad_input import check_refusal

NOBODY, STRANGER = 65534, 65533
SUDO = {"SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)}
KILLS = int(os.environ.get("KILLS", "4"))


def test_the_report_is_kept_fresh_whatever_the_interval(start, watch):
    job, victim = start("tree", "hold", 777), start("tree", "hold", 1)
    watching = watch(f"{job.pid},{victim.pid}", "-i", "1h", "--mode", "exact")
    job.advance("done")
    victim.close()

    wait_until(lambda: Report.read(watching.path).worker(victim.pid)["exit"], "the kill")
    watching.wait_for_new_report()
    report = Report.read(watching.path)
    assert report.live(job.pid, "hold_bytes") == (777, 1)
    assert report.worker(victim.pid)["exit"] == {"reason": "signal", "code": signal.SIGKILL}


def test_a_stalled_disk_holds_up_no_look(start, watch, tmp_path):
    job, stall = start("tree", "hold", 777), tmp_path / "stall"
    disk = {
        "LD_PRELOAD": str(WORKLOADS / "libstalling_disk.so"),
        "STALL_FILE": str(stall),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    }
    watching = watch(job.pid, env=disk)
    stall.touch()
    lines = watching.out.read_text().count("\n")
    wait_until(lambda: watching.out.read_text().count("\n") > lines + 200, "more refreshes")
    job.advance("done")

    wait_until(lambda: "hold_bytes" in watching.out.read_text(), "the new block")
    assert Report.read(watching.path).live(job.pid, "hold_bytes") == (0, 0)
    stall.unlink()
    assert watching.sync().live(job.pid, "hold_bytes") == (777, 1)


def test_a_live_report_keeps_to_its_size(play, tmp_path):
    flags = ("--max-report", "1MB", "--mode", "exact")
    report, pid = play("stacks", "many-stacks", 3000, flags=flags)
    heap = [site for site in report.worker(pid)["sites"] if site["domain"] == "heap"]

    validate(report.data)
    assert next(tmp_path.glob("*/report.json")).stat().st_size <= 1_000_000
    assert 100 < len(heap) < 1000
    assert sum(site["live_bytes"] for site in heap) == 3000 * 10 + 1_000_000
    assert report.live(pid, "keep_large_block") == (1_000_000, 1)
    assert report.blind("sites-folded") > 2000


def test_kill_9_never_leaves_a_broken_file(start, tmp_path):
    """`make test-kills` runs 200 rounds. Every other one is aimed at the middle of a write."""
    path, caught_writing = tmp_path / "report.json", 0

    def is_writing(pid):
        try:
            links = [os.readlink(entry.path) for entry in os.scandir(f"/proc/{pid}/fd")]
        except FileNotFoundError:
            return False
        return any(link.startswith(f"{tmp_path}/") for link in links)

    for number in range(KILLS):
        job = start("stacks", "many-stacks", 1000)
        command = [MEMWATCH, "-p", str(job.pid), "-i", "0.05", "--mode", "exact", "-o", path]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as process:
            try:
                assert process.stderr.readline().startswith(b"memwatch: watching")
                job.advance("done")
                time.sleep(random.uniform(0, 0.3))
                while number % 2 and process.poll() is None and not is_writing(process.pid):
                    pass
                caught_writing += is_writing(process.pid)
            finally:
                process.kill()

        assert Report.read(path).worker(job.pid)["exit"] is None
        assert "was killed" in output_of("report", path)
        assert job.end() == 0
    left = [entry for entry in tmp_path.iterdir() if entry != path]
    print(f"{KILLS} kills, {caught_writing} during a write; {len(left)} files left behind")
    assert all(Report.read(entry).workers for entry in left)


def test_a_full_disk_keeps_the_last_report(start, cleanup, tmp_path):
    job = start("stacks", "many-stacks", 300)
    script = 'mount -t tmpfs -o size=200k none disk && exec "$@" -o disk/r.json 2>err'
    (tmp_path / "disk").mkdir()
    command = ["unshare", "--mount", "sh", "-c", script, "sh", MEMWATCH, "--mode=exact", "-i0.05"]
    process = subprocess.Popen([*command, f"-p{job.pid}"], cwd=tmp_path, stdout=subprocess.DEVNULL)
    cleanup.callback(process.wait), cleanup.callback(process.kill)
    err, disk = tmp_path / "err", tmp_path.joinpath(f"/proc/{process.pid}/cwd/disk")
    wait_until(lambda: err.exists() and "watching" in err.read_text(), "memwatch to attach")
    job.advance("done")

    wait_until(lambda: "No space left on device; make room" in err.read_text(), "the warning")
    assert Report.read(disk / "r.json").worker(job.pid)
    assert [entry.name for entry in disk.iterdir()] == ["r.json"]
    remount = ["mount", "-o", "remount,size=20m", tmp_path / "disk"]
    subprocess.run(["nsenter", "--mount", "--target", str(process.pid), *remount], check=True)
    wait_until(lambda: Report.read(disk / "r.json").live(job.pid, "follow_path")[1] == 300, "room")


def test_files_go_to_the_invoking_user_and_only_metrics_are_public(start, cleanup, tmp_path):
    job, metrics = start("tree", "hold", 4321), tmp_path / "train.prom"
    arguments = ["-p", job.pid, "--mode", "exact", "--metrics-file", metrics]
    watching = Watch(tmp_path / "watch", arguments, env=SUDO)
    cleanup.callback(watching.close)
    watching.wait_until_watching()
    job.advance("done")

    wait_until(lambda: ',domain="heap"} 4321\n' in metrics.read_text(), "the heap's figure")
    assert 'memwatch_watching{watch="train"} 1\n' in metrics.read_text()
    watching.stop()
    assert 'memwatch_watching{watch="train"} 0\n' in metrics.read_text()
    assert [
        (p.stat().st_uid, stat.S_IMODE(p.stat().st_mode)) for p in (watching.path, metrics)
    ] == [
        (NOBODY, 0o600),
        (NOBODY, 0o644),
    ]


@pytest.mark.parametrize("option", ["-o", "--metrics-file"])
def test_a_strangers_link_is_not_followed_on_the_way(start, tmp_path, option):
    (tmp_path / "precious").mkdir()
    for name, target, owner in [
        ("planted", "precious", STRANGER),
        ("to-planted", "planted", 0),
        ("own", tmp_path / "precious", NOBODY),
    ]:
        (tmp_path / name).symlink_to(target)
        os.lchown(tmp_path / name, owner, owner)
    arguments = ["-p", start("tree", "hold", 1).pid, "-d", "0.01", option]
    options = {"cwd": tmp_path, "env": os.environ | SUDO}

    for folder in ("planted", "to-planted"):
        result = memwatch(*arguments, f"{folder}/file", **options)
        check_refusal(result, 1, "another user's symbolic link", option)
    assert list((tmp_path / "precious").iterdir()) == []
    assert memwatch(*arguments, "own/file", **options).returncode == 0
    assert (tmp_path / "precious" / "file").stat().st_size > 0


def test_a_link_planted_meanwhile_is_replaced_and_not_followed(start, watch, tmp_path):
    watching = watch(start("tree", "hold", 1).pid)
    (tmp_path / "precious").write_text("keep")
    (tmp_path / "link").symlink_to(tmp_path / "precious")
    (tmp_path / "link").rename(watching.path)

    watching.stop()
    assert (watching.path.is_symlink(), (tmp_path / "precious").read_text()) == (False, "keep")
