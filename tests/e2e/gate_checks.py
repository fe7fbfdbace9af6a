"""Sees from outside, and from a report, whether a process has the gate."""

from pathlib import Path

INJECT = ("--mode", "auto", "--inject")


def gates_in(pid):
    return Path(f"/proc/{pid}/maps").read_text().count("memwatch-gate")


def is_gated(report, pid):
    return any(w["pid"] == pid and w["tracing"]["gated"] for w in report.workers)


def refusals(report):
    return [s["detail"] for s in report.data["blind_spots"] if s["kind"] == "gate-refused"]


def wait_until_gated(watching, pid):
    assert not refusals(watching.wait_for(lambda now: is_gated(now, pid) or refusals(now)))
    return watching.sync()
