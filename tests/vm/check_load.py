"""Whether a kernel's verifier takes the BPF programs. Usage: check_load.py KERNEL"""

import json
import sys

from harness import WORKLOADS
from machine import Machine

LOG_LINES = 60


def main(kernel):
    with Machine(kernel) as machine:
        guest = machine.boot()
        command = ["run", "--mode", "exact", "-o", "/tmp/report.json", "--"]
        workload = [WORKLOADS / "accounting", "family"]
        done = guest.memwatch(*command, *workload, prefix=["env", "MEMWATCH_DEBUG=1"], input="\n\n")
        if done.returncode != 0:
            tail = "\n".join(done.stderr.splitlines()[-LOG_LINES:])
            sys.exit(f"{tail}\nLinux {guest.release}: memwatch exited with {done.returncode}")
        stacks = json.loads(guest.shell("cat /tmp/report.json"))["stacks"]
        if not any(frame["function"] == "use_calloc" for s in stacks for frame in s["frames"]):
            sys.exit(f"{done.stderr}Linux {guest.release}: loaded, but missed the workload's stack")
        print(f"Linux {guest.release}: the programs load, and trace the workload")


if __name__ == "__main__":
    main(sys.argv[1])
