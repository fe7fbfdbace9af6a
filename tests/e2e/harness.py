"""Starts workloads, watches them with the real binary, and keeps the two in step."""

import contextlib
import os
import select
import signal
import subprocess
import time
from pathlib import Path

from report import Report

ROOT = Path(__file__).resolve().parents[2]
SOURCES = ROOT / "tests" / "workloads"
WORKLOADS = ROOT / "build" / "workloads"
MEMWATCH = os.environ.get("MEMWATCH", str(ROOT / "build" / "memwatch"))
PYTHON = "/usr/bin/python3"
LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")

# Most tests count bytes. A later --mode overrides this.
EXACT = ["--mode", "exact"]

# Only so that a hang ends. No test depends on how long anything takes.
PATIENCE = 240


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return result


def line_of(source, mark):
    """The number of the workload's line that ends in `/* mark: NAME */`."""
    lines = (SOURCES / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if f"mark: {mark} " in line)


class Job:
    """A process in a session of its own, which speaks the protocol of workload.h."""

    def __init__(self, command, env=None, **options):
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env=os.environ | (env or {}),
            start_new_session=True,
            **options,
        )
        self.pid = self.process.pid

    def expect(self, word):
        """Waits for the next line, which must be `word`, and returns its number."""
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], f"no '{word}' came"
        said = self.process.stdout.readline().decode().split()
        assert said[:1] == [word], f"expected '{word}', but the workload said {said}"
        return int(said[1])

    def go(self):
        self.process.stdin.write(b"\n")

    def advance(self, word):
        self.go()
        return self.expect(word)

    def end(self):
        """Lets it past its last checkpoint, and returns its exit status."""
        self.go()
        return self.process.wait(PATIENCE)

    def close(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.process.wait()
        self.process.stdin.close()
        self.process.stdout.close()


class Watch:
    """memwatch in plain mode, with a report file."""

    def __init__(self, folder, arguments, env=None, prefix=()):
        folder.mkdir()
        self.path, self.out, self.err = folder / "report.json", folder / "out", folder / "err"
        with self.out.open("w") as out, self.err.open("w") as err:
            self.process = subprocess.Popen(
                [*prefix, MEMWATCH, "-o", self.path, "-i", "0.05", *EXACT, *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                env=os.environ | (env or {}),
            )

    def wait_until_watching(self):
        def is_watching():
            has_ended = self.process.poll() is not None
            said = self.err.read_text()
            assert "memwatch: watching" in said or not has_ended, said
            return "memwatch: watching" in said

        wait_until(is_watching, "memwatch to attach")

    def wait_for_new_report(self):
        def version():
            assert self.process.poll() is None, self.err.read_text()
            status = self.path.stat()
            return status.st_ino, status.st_mtime_ns

        old = version()
        wait_until(lambda: version() != old, "a new report")

    def sync(self):
        """Returns a report that takes in everything so far, with all probes and tables in place."""
        self.wait_for_new_report()  # its look may have begun before this call
        while True:
            self.wait_for_new_report()
            report = Report.read(self.path)
            if not report.blind("tables-pending"):
                return report

    def wait_for(self, condition):
        """Returns the first report that meets it."""
        return wait_until(lambda: condition(now := Report.read(self.path)) and now, "a report")

    @contextlib.contextmanager
    def stopped(self):
        self.process.send_signal(signal.SIGSTOP)
        tasks = Path(f"/proc/{self.process.pid}/task")
        wait_until(
            lambda: all(") T " in (t / "stat").read_text() for t in tasks.iterdir()), "a stop"
        )
        yield
        self.process.send_signal(signal.SIGCONT)

    def wait(self):
        assert self.process.wait(PATIENCE) == 0, self.err.read_text()
        report = Report.read(self.path)
        assert report.data["final"]
        return report

    def stop(self, number=signal.SIGINT):
        self.process.send_signal(number)
        return self.wait()

    def close(self):
        self.process.kill()
        self.process.wait()


def with_mounts(script):
    """A prefix that runs a command in a mount namespace of its own, after a shell script."""
    return ["unshare", "--mount", "sh", "-c", f'{script} && exec "$@"', "sh"]


def memwatch(*arguments, prefix=(), **options):
    """Runs memwatch to its end."""
    command = [*prefix, MEMWATCH, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)
