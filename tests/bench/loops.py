"""The loops that the benchmark times, and the driver's end of the exchange in slices.h."""

import dataclasses
import os
import socket
from pathlib import Path

from harness import PATIENCE, ROOT

SOURCES = Path(__file__).parent
BUILT = ROOT / "build" / "bench"
PYTHON = BUILT / "python" / "bin" / "python"
TORCH_PYTHON = BUILT / "torch" / "bin" / "python"


@dataclasses.dataclass(frozen=True)
class Loop:
    title: str
    program: Path
    arguments: tuple = ()
    python: Path | None = None
    slice_seconds: float = 0.01
    is_threaded: bool = False


LOOPS = {
    "malloc": Loop("malloc/free", BUILT / "loop_malloc", (1,)),
    # Waking the threads must be a small part of a slice.
    "threads": Loop(
        "200 threads", BUILT / "loop_malloc", (200,), slice_seconds=0.1, is_threaded=True
    ),
    "llvm": Loop("LLVM", BUILT / "loop_llvm", (BUILT / "dense_layer.bc",)),
    "json": Loop("Python JSON", SOURCES / "loop_json.py", python=PYTHON),
    "torch": Loop("PyTorch", SOURCES / "loop_torch.py", python=TORCH_PYTHON),
}


@dataclasses.dataclass
class Work:
    """Some units of a loop, and the seconds that they took."""

    units: int = 0
    cpu: float = 0
    wall: float = 0

    def __add__(self, other):
        return Work(self.units + other.units, self.cpu + other.cpu, self.wall + other.wall)


class Runner:
    """One process that runs a loop. `start(command, socket)` starts it, perhaps under a tool."""

    def __init__(self, loop, start):
        self.loop, self.units = loop, 1
        self.socket, theirs = socket.socketpair()
        self.socket.settimeout(PATIENCE)
        with theirs:
            start([loop.program, theirs.fileno(), *loop.arguments], theirs.fileno())
        (self.pid,) = self.read_numbers()
        # A virtual machine's cores differ from moment to moment, so all runners share one.
        if not loop.is_threaded:
            os.sched_setaffinity(self.pid, {max(os.sched_getaffinity(0))})
        self.cores = len(os.sched_getaffinity(self.pid))

    def read_numbers(self):
        line = self.socket.recv(64)
        if not line:
            raise ChildProcessError(f"the {self.loop.title} loop has ended")
        return map(int, line.split())

    def run_slice(self):
        """Also sizes the next one. A short slice starts as cold as a long one, so looks slower."""
        self.socket.sendall(b"%d\n" % self.units)
        cpu, wall = self.read_numbers()
        work = Work(self.units, cpu / 1e9, wall / 1e9)
        fitting = round(self.units * self.loop.slice_seconds * self.cores / work.cpu)
        self.units = max(1, min(fitting, self.units * 16))
        return work

    def warm_up(self, seconds):
        while seconds > 0:
            seconds -= self.run_slice().cpu / self.cores

    def close(self):
        self.socket.close()
