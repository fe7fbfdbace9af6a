"""Threads that allocate and check their work, for as long as the test asks whether they do."""

import json
import os
import sys
import threading
import time
import zlib

rounds = 0


def churn():
    global rounds
    data = [{"name": "x" * size, "values": list(range(size))} for size in range(0, 900, 90)]
    while json.loads(zlib.decompress(zlib.compress(json.dumps(data).encode()))) == data:
        rounds += 1
    os.abort()


print("ready 0", flush=True)
sys.stdin.read(1)
for _ in range(4):
    threading.Thread(target=churn, daemon=True).start()
print("storming 0", flush=True)
while sys.stdin.read(1) == "\n":
    before = rounds
    while rounds == before:
        time.sleep(0.001)
    print("alive 0", flush=True)
print("done 0", flush=True)
sys.stdin.read(1)
os._exit(0)
