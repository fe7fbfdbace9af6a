"""The tools that a loop is timed under, and how each is started."""

import contextlib
import dataclasses
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import usage
from harness import MEMWATCH, wait_until
from loops import BUILT, Runner

# Only the tools that may cost a few per cent need rounds enough for a confidence interval.
MANY_ROUNDS, FEW_ROUNDS = 9, 3

MEMLEAK = os.environ.get("MEMLEAK")


@dataclasses.dataclass(frozen=True)
class Tool:
    title: str
    rounds: int = FEW_ROUNDS
    wrapper: tuple = ()  # comes before the loop's command
    python_wrapper: tuple = ()  # comes between the interpreter and the script
    attacher: tuple = ()  # is followed by the loop's PID
    ready_text: str = "watching"
    warm_up_seconds: float = 0.15
    uses_gate: bool = False


# Except in exact mode, a worker may spend a burst on seeing everything before it pauses or samples.
GOVERNED = {"warm_up_seconds": 0.6}
GATED = GOVERNED | {"uses_gate": True}

BARE = Tool("Bare again (control)", MANY_ROUNDS)
TOOLS = {
    "control": BARE,
    "run": Tool("`memwatch run`", MANY_ROUNDS, wrapper=(MEMWATCH, "run", "--"), **GATED),
    "inject": Tool("`-p --inject`", MANY_ROUNDS, attacher=(MEMWATCH, "--inject", "-p"), **GATED),
    "auto": Tool("`-p`", attacher=(MEMWATCH, "-p"), **GOVERNED),
    "light": Tool("`-p --mode light`", attacher=(MEMWATCH, "--mode", "light", "-p"), **GOVERNED),
    "exact": Tool("`-p --mode exact`", attacher=(MEMWATCH, "--mode", "exact", "-p")),
    "floor": Tool("Empty probes (floor)", attacher=(BUILT / "floor",)),
    "heaptrack": Tool("heaptrack", wrapper=("heaptrack", "-o", "trace")),
    "memray": Tool("memray", python_wrapper=("-m", "memray", "run", "--native", "-o", "trace")),
    "memleak": Tool("memleak", attacher=("stdbuf", "-oL", MEMLEAK, "-p"), ready_text="Ctrl"),
}


def reason_to_skip(name):
    if name == "heaptrack" and not shutil.which("heaptrack"):
        return "it is not installed"
    if name == "memleak" and not (MEMLEAK and shutil.which(MEMLEAK)):
        return "MEMLEAK does not name the binary of BCC's libbpf-tools/memleak"
    return None


def suits(tool, loop):
    return bool(loop.python or not tool.python_wrapper)


class Setup(contextlib.ExitStack):
    """A loop that is running under a tool, warmed up. `helpers` are the tool's own processes."""

    def __init__(self, loop, tool):
        super().__init__()
        self.loop, self.tool, self.processes = loop, tool, []

    def __enter__(self):
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.log = self.folder / "log"
        try:
            self.prepare()
        except BaseException as error:
            error.add_note(f"{self.tool.title} said: {usage.read_if_there(self.log)[-2000:]}")
            self.close()
            raise
        return self

    def prepare(self):
        self.runner = self.enter_context(contextlib.closing(Runner(self.loop, self.start_loop)))
        if self.tool.attacher:
            self.start([*self.tool.attacher, self.runner.pid])
            wait_until(self.is_attached, "the tool to attach")
        if self.tool.uses_gate:
            wait_until(self.has_gate, "the gate")
        family = (pid for process in self.processes for pid in usage.family_of(process.pid))
        self.helpers = [pid for pid in family if pid != self.runner.pid]
        self.wait_for_rest()
        self.runner.warm_up(self.tool.warm_up_seconds)
        self.wait_for_rest()

    def start_loop(self, command, socket):
        python = [self.loop.python, "-B", *self.tool.python_wrapper] if self.loop.python else []
        self.start([*self.tool.wrapper, *python, *command], pass_fds=[socket])

    def start(self, command, **options):
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [str(word) for word in command],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=os.environ | {"PYTHONHASHSEED": "0"},
                start_new_session=True,
                **options,
            )
        self.processes.append(process)
        self.callback(end_group, process)

    def is_attached(self):
        if self.processes[-1].poll() is not None:
            raise ChildProcessError("the tool has ended")
        return self.tool.ready_text in self.log.read_text()

    def wait_for_rest(self):
        """Lets the tool finish its tables and names, which are start-up and not a running cost."""
        deadline = time.monotonic() + 20
        while any(map(usage.is_runnable, self.helpers)) and time.monotonic() < deadline:
            time.sleep(0.02)

    def check(self):
        """A tool that has gone, or given up, would look free."""
        if any(process.poll() is not None for process in self.processes):
            raise ChildProcessError(f"{self.tool.title} ended early: {self.log.read_text()}")
        if self.tool.uses_gate and not self.has_gate():
            raise ChildProcessError(f"{self.tool.title} has no gate: {self.log.read_text()}")

    def has_gate(self):
        return "memwatch-gate" in usage.proc(self.runner.pid, "maps").read_text()

    def warnings(self):
        return {line for line in self.log.read_text().splitlines() if "memwatch: warning" in line}


def end_group(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
