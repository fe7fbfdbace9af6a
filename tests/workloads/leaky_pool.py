"""A multiprocessing pool with recycled workers, in which one worker leaks through libcodec.

The first worker is the one that leaks. It prints "leaker PID", and stays longer than the rest.
"""

import argparse
import ctypes
import multiprocessing
import os
import signal
import sys
import time

FRAME_BYTES = 50_000
FRAMES_PER_BATCH = 4
BATCH_SECONDS = 0.1


def decode_video(library, seconds, is_damaged):
    codec = ctypes.CDLL(library)
    if is_damaged:
        print("leaker", os.getpid(), flush=True)
    for _ in range(round(seconds / BATCH_SECONDS)):
        time.sleep(BATCH_SECONDS)
        codec.codec_decode(FRAMES_PER_BATCH, FRAME_BYTES, is_damaged)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("library")
    parser.add_argument("--start-method", default="fork")
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--job-seconds", type=float, default=5)
    parser.add_argument("--wait", action="store_true", help="for input, before and after")
    options = parser.parse_args()

    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if options.wait:
        print("ready", os.getpid(), flush=True)
        sys.stdin.read(1)
    context = multiprocessing.get_context(options.start_method)
    with context.Pool(4, maxtasksperchild=1) as pool:
        damaged = pool.apply_async(decode_video, (options.library, options.seconds, True))
        while not damaged.ready():
            pool.starmap(decode_video, [(options.library, options.job_seconds, False)] * 3, 1)
        damaged.get()
        # terminate() may hang: Python drops a SIGTERM that reaches a worker just after its fork.
        pool.close()
        pool.join()
    if options.wait:
        print("done", os.getpid(), flush=True)
        sys.stdin.read(1)


if __name__ == "__main__":
    main()
