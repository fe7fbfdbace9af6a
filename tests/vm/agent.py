"""Runs in the test machine, and makes the calls that the tests send it."""

import os
import subprocess
import traceback
import types
from pathlib import Path

import wire
from guest import Guest
from harness import Job, Watch, wait_until

STAYING = (Guest, Job, Watch, subprocess.Popen, types.MethodType)


def serve(requests, replies):
    kept = []

    def handle_of(value):
        if not isinstance(value, STAYING):
            return None
        kept.append(value)
        return len(kept) - 1

    wire.send(replies, (Guest(), None), handle_of)
    while True:
        try:
            function, arguments, options = wire.receive(requests, kept.__getitem__)
            wire.send(replies, (function(*arguments, **options), None), handle_of)
        except EOFError:
            return
        except Exception:
            wire.send(replies, (None, traceback.format_exc()), handle_of)


if __name__ == "__main__":
    path = wait_until(lambda: next(Path("/dev").glob("vport*p1"), None), "the host's port")
    port = os.open(path, os.O_RDWR)
    serve(os.fdopen(port, "rb"), os.fdopen(os.dup(port), "wb"))
