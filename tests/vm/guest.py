"""What a test can do in the test machine. This file runs there, and never on the host."""

import contextlib
import itertools
import os
import subprocess
from pathlib import Path

import breakpoints
import harness
from harness import PATIENCE, WORKLOADS, Job, Watch

CGROUPS = Path("/sys/fs/cgroup")


class Guest:
    def __init__(self):
        self.cleanup = contextlib.ExitStack()
        self.numbers = itertools.count()
        self.release = os.uname().release
        self.cgroup_version = int(os.environ["CGROUPS"])

    def reset(self):
        """Ends all that a test started."""
        self.cleanup.close()

    def shell(self, script):
        """Returns the output of a script, which must succeed."""
        done = subprocess.run(["sh", "-ec", script], capture_output=True, timeout=PATIENCE)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    def cgroup(self, memory_limit=None, parent=None):
        """Makes a memory cgroup, and returns its folder. A nested one shares its parent's limit."""
        is_v1 = self.cgroup_version == 1
        path = (parent or (CGROUPS / "memory" if is_v1 else CGROUPS)) / f"job{next(self.numbers)}"
        path.mkdir()
        if memory_limit:
            name = "memory.limit_in_bytes" if is_v1 else "memory.max"
            (path / name).write_text(str(memory_limit))
        return path

    def move(self, pid, cgroup):
        (cgroup / "cgroup.procs").write_text(str(pid))

    def start(self, program, *arguments, cgroup=None, **options):
        """Starts a workload, and waits until it is ready."""
        enter = ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', cgroup] if cgroup else []
        job = Job([*enter, WORKLOADS / program, *arguments], **options)
        self.cleanup.callback(job.close)
        job.expect("ready")
        return job

    def start_as(self, pid, *command):
        """Starts a workload with the PID of a process that has ended."""

        def attempt():
            Path("/proc/sys/kernel/ns_last_pid").write_text(str(pid - 1))
            job = self.start(*command)
            if job.pid == pid:
                return job
            job.end()

        return harness.wait_until(attempt, f"PID {pid} to be free")

    def watch_with(self, *arguments, env=None):
        """Starts memwatch, and waits until the probes are live. The mode is exact unless given."""
        folder = Path(f"/tmp/watch{next(self.numbers)}")
        watching = Watch(folder, ["-i", "0.25", *arguments], env)
        self.cleanup.callback(watching.close)
        watching.wait_until_watching()
        return watching

    def watch(self, pids, *arguments, env=None):
        return self.watch_with("-p", pids, *arguments, env=env)

    def patched_bytes(self, pid):
        return len(breakpoints.patched_bytes(pid))

    def memwatch(self, *arguments, **options):
        """Runs memwatch to its end."""
        return harness.memwatch(*arguments, **options)
