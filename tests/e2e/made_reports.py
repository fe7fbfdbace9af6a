"""Reports that are made up, for what a short real run can't hold: a month, a fleet, every field."""

import random

MB = 1_000_000
MONTH = 30 * 86400
HOSTILE = '</script><b>\x1b[2J"\\;\n<!--'


def frame(function, line=10, **more):
    known = {"function": function, "file": "codec.c", "directory": "/src", "line": line}
    return known | {"module": "libcodec.so", "language": "native", "address": "0x1f40"} | more


def managed(language, function, file, line):
    return frame(function, line, file=file, module=None, language=language, address="0x0")


def stack(number, *frames):
    frames = [frame(one) if isinstance(one, str) else one for one in frames]
    return {"id": number, "complete": True, "frames": frames}


def site(stack, live_bytes, domain="heap", **more):
    sizes = {"live_bytes": live_bytes, "live_count": 1, "bytes_per_second": 0}
    return {"domain": domain, "pool": None, "stack": stack, "estimated": False} | sizes | more


def worker(pid, *sites, **more):
    resident = {"rss_bytes": 9 * MB, "private_bytes": 8 * MB, "bytes_per_second": 0}
    known = {"pid": pid, "ppid": 1, "command": "serve", "exit": None, "resident": resident}
    return known | {"sites": list(sites), "pools": []} | more


def report(workers, stacks, **more):
    """With only the members that the format requires."""
    parts = {"findings": [], "workers": workers, "stacks": stacks, "blind_spots": []}
    return {"schema": "memwatch/1"} | parts | more


def ramp(end, first, last, points=11):
    steps = points - 1
    return [[end * i // steps, first + (last - first) * i // steps] for i in range(points)]


LIMIT = {"kind": "cgroup", "bytes": 2000 * MB, "used_bytes": 1990 * MB}
POOL = {
    "name": "tvm.pooled",
    "device": "cuda:1",
    "since_attach": True,
    "in_use_bytes": 12 * MB,
    "in_use_count": 3,
    "held_bytes": 312 * MB,
    "held_bytes_per_second": 500_000,
    "estimated_bytes": 7,
    "requests": 90,
    "misses": 80,
    "doubtful_requests": 2,
    "idle_buffers": 5,
    "idle_buffer_bytes": 300 * MB,
    "held_history": ramp(600, 12 * MB, 312 * MB),
    "in_use_history": ramp(600, 11 * MB, 12 * MB),
    "idle_by_size": [{"up_to_bytes": 2**26, "count": 5, "bytes": 300 * MB}],
    "idle_by_age": [
        {"up_to_seconds": 10, "count": 1, "bytes": 60 * MB},
        {"up_to_seconds": None, "count": 4, "bytes": 240 * MB},
    ],
    "caps": [
        {"keep_buffers": 0, "frees_bytes": 300 * MB},
        {"keep_buffers": 4, "frees_bytes": 60 * MB},
    ],
    "miss_sites": [{"stack": 2, "held_bytes": 312 * MB, "count": 8, "bytes_per_second": 500_000}],
}
VICTIM = worker(
    4312,
    site(1, 1200 * MB, live_count=600, bytes_per_second=2 * MB, device="host"),
    site(3, 100 * MB, estimated=True),
    site(4, 5000 * MB, "mmap", resident_bytes=40 * MB),
    site(1, 1190 * MB, "pages", detail="heap"),
    command="python3 -m loader",
    role=2,
    exit={"reason": "oom-kill", "code": 9},
    limit=LIMIT,
    started_seconds=0.25,
    last_seen_seconds=540,
    seen_from_start=True,
    growth_bytes=120 * MB,
    memory={
        "bytes": 1400 * MB,
        "bytes_per_second": 2 * MB,
        "shape": "steady",
        "history": ramp(540, 200 * MB, 1400 * MB),
    },
    split={"total": 1200 * MB, "live_heap": 1190 * MB, "freed_heap": 14 * MB, "shared": -4 * MB},
)
SIBLING = worker(
    4300,
    site(2, 312 * MB, "cuda-device", device="cuda:1"),
    site(2, 12 * MB, "pool", pool="tvm.pooled", device="cuda:1"),
    site(5, 30 * MB, as_of_seconds=77.5),
    command=f"java Serve {HOSTILE}",
    role=1,
    pools=[POOL],
    last_seen_seconds=600,
    cuda_bytes=312 * MB,
    device_limit={"kind": "device", "bytes": 80_000 * MB, "used_bytes": 700 * MB},
    gpu={"driver_bytes": 700 * MB, "untraced_bytes": 388 * MB},
    jvm={"heap_used_bytes": 5 * MB, "heap_committed_bytes": 6 * MB, "collections": 4},
    heap={"live_bytes": 30 * MB, "failed_allocations": 2, "allocators": ["glibc", "jemalloc"]},
    memory={"bytes": 590 * MB, "shape": "flat", "history": ramp(600, 590 * MB, 590 * MB)},
    tracing={"state": "paused", "overhead_percent": 0.25, "window_seconds": 77.5, "pinned": True},
)
LEAK = {
    "kind": "leak",
    "pids": [4312],
    "role": 2,
    "domain": "heap",
    "pool": None,
    "stack": 1,
    "bytes_per_second": 2 * MB,
    "bytes": 1200 * MB,
    "over": True,
    "limit": LIMIT,
    "seconds_to_limit": 5.5,
    "confidence": "high",
    "summary": "Worker 4312 leaks 2.0 MB/s in decode_frame.",
    "evidence": ["600 blocks were never freed.", f"Its neighbour is {HOSTILE}."],
    "next_step": "Free what decode_frame returns.",
    "history": ramp(540, 0, 1200 * MB),
}
STACKS = [
    stack(1, frame("decode_frame", inlined=True), managed("python", "load", "data.py", 7), "main"),
    stack(2, "tvm::Alloc(unsigned long)", managed("jvm", "Serve.run", "Serve.java", 3), "main"),
    stack(3, HOSTILE, "</script><b>", "main"),
    stack(4, "reserve", "main"),
    stack(5, frame(None, None, file=None, directory=None)) | {"complete": False, "cut": "too-deep"},
]
EVENTS = [
    {"time": 60, "kind": "tracing-changed", "pid": 4300, "state": "paused"},
    {"time": 200, "kind": "pool-flush", "pid": 4300, "domain": "pool", "pool": "tvm.pooled"}
    | {"bytes": 9 * MB, "count": 2},
    {"time": 400.5, "kind": "allocation-failed", "pid": 4300, "bytes": 2**63 - 1, "count": 1}
    | {"domain": "cuda-device", "device": "cuda:1", "status": 2, "stack": 2},
    {"time": 540, "kind": "oom-kill", "pid": 4312, "bytes": 1400 * MB, "count": 1},
]


def story(host="gpu-1", started_at="2026-01-31T04:00:00Z"):
    """A loader leaks until the OOM killer ends it, beside a server with a pool."""
    settings = {"command_line": "memwatch -p 4300", "interval_seconds": 1}
    machine = {"kernel": "6.12.0", "cpus": 8, "memory_bytes": 64_000 * MB, "version": "0.1.0"}
    history = [*ramp(540, 790 * MB, 1990 * MB), [560, 590 * MB], [600, 590 * MB]]
    return report(
        [VICTIM, SIBLING],
        STACKS,
        started_at=started_at,
        duration_seconds=600,
        final=True,
        budget_percent=7.5,
        verdict="growing",
        memory={"bytes": 590 * MB, "limit": LIMIT, "history": history},
        hosts=[{"name": host, "settings": settings} | machine],
        findings=[LEAK],
        roles=[
            {"id": 1, "name": "java Serve", "running": 1, "memory_bytes": 590 * MB},
            {"id": 2, "name": "python3 -m loader", "exited": 1, "growth_per_generation": 5},
        ],
        events=EVENTS,
        blind_spots=[{"kind": "probe-failed", "pid": 4300, "count": 1, "detail": HOSTILE}],
    )


def long_run(workers, sites, stacks, depth=20, functions=2000):
    """A month of workers, of which the first 4 still run. Stack 1 holds most."""
    dice = random.Random(6)
    frames = [frame(f"library::stage_{i}(Batch const&)", i + 1) for i in range(functions)]

    def one(index):
        chosen = dice.sample(range(2, stacks + 1), sites)
        own = [site(number, dice.randrange(1, 100_000), live_count=3) for number in chosen]
        own.append(site(2, 77, "pool", pool="p"))
        return worker(
            1000 + index,
            site(1, 500 * MB if index < 4 else 9, bytes_per_second=100 * (index < 4)),
            *own,
            exit=None if index < 4 else {"reason": "exit", "code": 0},
            memory={"bytes": 600 * MB, "history": ramp(MONTH, MB, 600 * MB, 120)},
            pools=[{"name": "p", "in_use_bytes": 77, "held_bytes": 1000 + index}],
        )

    return report(
        [one(index) for index in range(workers)],
        [stack(number, *dice.choices(frames, k=depth)) for number in range(1, stacks + 1)],
        duration_seconds=MONTH,
        findings=[LEAK],
    )
