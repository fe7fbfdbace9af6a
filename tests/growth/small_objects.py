"""Keeps small objects, which never reach malloc, or with `steady` only makes and drops them."""

import json
import os
import sys
import time

STEPS_PER_SECOND = 50
rows = []


def keep_rows():
    for _ in range(100):
        rows.append(os.urandom(367))  # mark: rows (400 bytes each)


def serve_request():
    records = [{"id": i, "text": "x" * (i % 900)} for i in range(300)]
    json.loads(json.dumps(records))


print("ready", os.getpid(), flush=True)
sys.stdin.read(1)
step = serve_request if sys.argv[1:] == ["steady"] else keep_rows
due = time.monotonic()
while True:
    step()
    due += 1 / STEPS_PER_SECOND
    time.sleep(max(due - time.monotonic(), 0))
