"""memwatch run -- CMD"""

import os
import pwd
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import MEMWATCH, PYTHON, WORKLOADS, Job, memwatch, wait_until
from report import Report


@pytest.fixture
def run(cleanup, tmp_path):
    """Starts a workload under memwatch. Returns memwatch's job and the workload's PID."""

    def start_run(*command, flags=()):
        errors = cleanup.enter_context((tmp_path / "err").open("w"))
        job = Job(
            [MEMWATCH, "run", "-o", tmp_path / "r.json", *flags, "--", *command], stderr=errors
        )
        cleanup.callback(job.close)
        return job, job.expect("ready")

    return start_run


@pytest.mark.parametrize("program", ["accounting", "accounting-static", "accounting-musl"])
def test_command_is_seen_from_its_first_instruction(tmp_path, program):
    command = [WORKLOADS / program, "steady-leak", 3]
    result = memwatch("run", "-o", tmp_path / "r.json", "--", *command, input="\n\n")

    report = Report.read(tmp_path / "r.json")
    (worker,) = report.workers
    assert result.returncode == 0
    assert report.live(worker["pid"], "steady_leak") == (60_000, 3)
    assert report.blind_kinds() == set()
    assert result.stdout == f"ready {worker['pid']}\ndone {worker['pid']}\n"
    assert result.stderr.startswith("memwatch: watching")
    assert "steady_leak (accounting.c:" in result.stderr


def test_library_constructors_are_seen(tmp_path):
    """libstdc++ sets aside an emergency pool for exceptions before main."""
    memwatch("run", "-o", tmp_path / "r.json", "--", WORKLOADS / "operator_new")

    report = Report.read(tmp_path / "r.json")
    (site,) = report.ledger(report.workers[0]["pid"])
    assert report.stack(site)["frames"][0]["module"].startswith("libstdc++")
    assert report.stack(site)["complete"]


@pytest.mark.parametrize(
    ("script", "status"), [("exit 0", 0), ("exit 7", 7), ("kill -KILL $$", 137)]
)
def test_exit_status_is_the_commands(script, status):
    assert memwatch("run", "--", "sh", "-c", script).returncode == status


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_signals_are_passed_on(run, tmp_path, number):
    job, pid = run(WORKLOADS / "tree", "hold", 500)
    job.advance("done")
    job.process.send_signal(number)

    assert job.process.wait() == 128 + number
    report = Report.read(tmp_path / "r.json")
    assert report.worker(pid)["exit"] == {"reason": "signal", "code": number}
    assert report.live(pid, "hold_bytes") == (500, 1)


def test_duration_ends_the_watching_but_not_the_command(run, tmp_path):
    job, pid = run(WORKLOADS / "tree", "killed", int(signal.SIGTERM), flags=("-d", "0.1"))
    wait_until(lambda: "memwatch after" in (tmp_path / "err").read_text(), "the summary")

    assert Report.read(tmp_path / "r.json").worker(pid)["exit"] is None
    assert job.end() == 128 + signal.SIGTERM


def test_command_inherits_nothing_of_memwatch():
    script = (
        "grep -E '^(Sig[BI]|TracerPid)' /proc/self/status; ls /proc/self/fd; ulimit -n; nice; env"
    )
    command = ["sh", "-c", script]
    prefix = ["prlimit", "--nofile=500:"]

    bare = subprocess.run([*prefix, *command], capture_output=True, text=True)
    assert memwatch("run", "--", *command, prefix=prefix).stdout == bare.stdout


def test_command_is_no_longer_ptraced_once_it_runs():
    result = memwatch("run", "--", "grep", "TracerPid", "/proc/self/status")
    assert result.stdout.split() == ["TracerPid:", "0"]


def test_under_sudo_the_command_and_the_report_are_the_invoking_users():
    user = pwd.getpwnam("nobody")
    env = os.environ | {"SUDO_UID": str(user.pw_uid), "SUDO_GID": str(user.pw_gid)}
    script = "import os; print(os.getresuid(), os.getresgid(), os.getgroups(), os.environ['USER'])"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "r.json"
        result = memwatch("run", "-o", path, "--", PYTHON, "-c", script, env=env, cwd="/")
        status = path.stat()

    assert result.stdout == f"{(user.pw_uid,) * 3} {(user.pw_gid,) * 3} {[user.pw_gid]} nobody\n"
    assert (status.st_uid, status.st_mode & 0o777) == (user.pw_uid, 0o600)
