"""What running processes have used of CPU and memory, from /proc."""

import re
import time
from pathlib import Path

MB = 1e6


def proc(pid, name):
    return Path(f"/proc/{pid}/{name}")


def kibibytes(text, label):
    return 1024 * int(re.search(rf"^{label}:\s*(\d+)", text, re.MULTILINE)[1])


def family_of(pid):
    """The process and its descendants."""
    lists = proc(pid, "task").glob("*/children")
    children = [int(word) for path in lists for word in read_if_there(path).split()]
    return [pid, *(member for child in children for member in family_of(child))]


def read_if_there(path):
    try:
        return path.read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def cpu_seconds(pids):
    """Of all their threads, ended ones too. The clock is what clock_getcpuclockid() gives."""
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in pids)


def is_runnable(pid):
    states = (read_if_there(path) for path in proc(pid, "task").glob("*/stat"))
    return any(text.rpartition(") ")[2].startswith("R") for text in states)


def anonymous_bytes(pid):
    return kibibytes(proc(pid, "status").read_text(), "RssAnon")


def resident_bytes(pid):
    """Without its views of BPF maps, which bpf_bytes() counts."""
    areas = re.split(r"\n(?=[0-9a-f]+-[0-9a-f]+ )", proc(pid, "smaps").read_text())
    return sum(kibibytes(area, "Rss") for area in areas if "anon_inode:bpf-map" not in area)


def bpf_bytes(pid):
    """What the kernel holds for its maps and programs."""
    sizes = {}
    for text in map(read_if_there, proc(pid, "fdinfo").iterdir()):
        if size := re.search(r"^memlock:\s*(\d+)", text, re.MULTILINE):
            sizes[re.search(r"^(map|prog)_id:.*", text, re.MULTILINE)[0]] = int(size[1])
    return sum(sizes.values())


def memory_bytes(pids):
    return sum(resident_bytes(pid) + bpf_bytes(pid) for pid in pids)


def peak_bytes(pid):
    """An estimate, which takes its BPF maps to have been as large then as now."""
    status = proc(pid, "status").read_text()
    return memory_bytes([pid]) + kibibytes(status, "VmHWM") - kibibytes(status, "VmRSS")
