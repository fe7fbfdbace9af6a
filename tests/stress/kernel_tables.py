"""Fills a BPF table of a running memwatch, where no workload of a sane size could."""

import contextlib
import ctypes
import errno
import os
import re
from pathlib import Path

LIBBPF = ctypes.CDLL("libbpf.so.1")

# Above every real thread, address space, layout and module.
FIRST_UNUSED_KEY = 1 << 30


class MapInfo(ctypes.Structure):
    NUMBERS = "type", "id", "key_size", "value_size", "room", "flags"
    _fields_ = [
        *((name, ctypes.c_uint32) for name in NUMBERS),
        ("name", ctypes.c_char * 16),
    ]


def map_ids(pid):
    for descriptor in Path(f"/proc/{pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):
            yield from map(int, re.findall(r"map_id:\s+(\d+)", descriptor.read_text()))


def fill_map(fd, info):
    value = bytes(info.value_size)
    for number in range(FIRST_UNUSED_KEY, FIRST_UNUSED_KEY + info.room + 1):
        key = number.to_bytes(info.key_size, "little")
        status = LIBBPF.bpf_map_update_elem(fd, key, value, ctypes.c_uint64(0))
        if status != 0:
            break
    assert status == -errno.E2BIG


def fill_table(pid, name):
    """Returns how many entries it has room for."""
    for map_id in map_ids(pid):
        fd, info = LIBBPF.bpf_map_get_fd_by_id(map_id), MapInfo()
        try:
            size = ctypes.c_uint32(ctypes.sizeof(info))
            assert LIBBPF.bpf_obj_get_info_by_fd(fd, ctypes.byref(info), ctypes.byref(size)) == 0
            if info.name.decode() == name:
                fill_map(fd, info)
                return info.room
        finally:
            os.close(fd)
    raise AssertionError(f"memwatch has no table named {name}")
