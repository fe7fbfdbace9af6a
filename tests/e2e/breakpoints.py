"""Sees from outside whether a process is probed."""

import os
import re
from pathlib import Path


def patched_bytes(pid, ignored_at_end=0):
    """The bytes of libc's code that differ, in this process, from the file."""
    maps = Path(f"/proc/{pid}/maps").read_text()
    *numbers, path = re.search(r"(\w+)-(\w+) r-xp (\w+) .* (/\S*libc\.so\.6)", maps).groups()
    start, end, offset = (int(number, 16) for number in numbers)
    end -= ignored_at_end
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory, open(path, "rb") as file:
        running = os.pread(memory.fileno(), end - start, start)
        original = os.pread(file.fileno(), end - start, offset)
    return [now for now, before in zip(running, original, strict=True) if now != before]
