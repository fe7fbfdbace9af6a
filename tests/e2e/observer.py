"""Watches a job that runs for ever, in the background, and keeps what each report concluded."""

import contextlib
import threading
import time

from harness import PATIENCE, ROOT, Job, Watch
from report import Report

GROWTH = ROOT / "build" / "workloads" / "growth"
GROWTH_SOURCES = ROOT / "tests" / "growth"

# Undoes the harness's own choices.
DEFAULTS = ["--mode", "auto", "-i", "1"]

# A whole table of jobs that start at once would starve the first of them of looks for seconds.
STARTING = threading.Lock()


def observe(folder, command, is_enough, flags=(), env=None):
    """Returns the job's PID and its reports, up to the first for which `is_enough(reports)`."""
    with contextlib.ExitStack() as cleanup:
        with STARTING:
            job = cleanup.enter_context(contextlib.closing(Job(command)))
            job.expect("ready")
            watching = Watch(folder, [*DEFAULTS, "-p", job.pid, *flags], env)
            cleanup.callback(watching.close)
            watching.wait_until_watching()
            job.go()
        reports = [Report.read(watching.path)]
        deadline = time.monotonic() + PATIENCE
        while not is_enough(reports) and time.monotonic() < deadline:
            time.sleep(0.5)
            assert watching.process.poll() is None, watching.err.read_text()
            reports.append(Report.read(watching.path))
    return job.pid, reports


def age(report):
    return report.data["duration_seconds"]


def with_findings(reports):
    return [report for report in reports if report.data["findings"]]


def has_settled(reports):
    """Whether there has been a finding for a while."""
    found = with_findings(reports)
    return bool(found) and age(reports[-1]) - age(found[0]) >= 8


def is_long_healthy(reports):
    return age(reports[-1]) >= 25 and reports[-1].data["verdict"] in ("healthy", "growing")


def summaries(reports):
    return {finding["summary"] for report in reports for finding in report.data["findings"]}
