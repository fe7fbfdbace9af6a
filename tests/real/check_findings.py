"""Findings on real frameworks, in the default mode."""

from pathlib import Path

import pytest
from harness import ROOT
from observer import age, observe, summaries, with_findings

HERE = Path(__file__).parent


def script(environment, name, *arguments):
    return [ROOT / "build" / "real" / environment / "bin" / "python", "-B", HERE / name, *arguments]


def after(seconds):
    return lambda reports: age(reports[-1]) >= seconds


def test_a_steady_training_loop_is_healthy(tmp_path):
    _, reports = observe(tmp_path / "watch", script("conda", "torch_steady.py"), after(90))

    assert not with_findings(reports), summaries(reports)
    assert reports[-1].data["verdict"] == "healthy"


@pytest.mark.parametrize("uses", [0, 300], ids=["one-worker", "recycled"])
def test_a_leak_planted_in_tvms_build_workers_is_named(tmp_path, uses):
    command = script("wheels", "tvm_builds.py", 100_000, uses)
    pid, reports = observe(tmp_path / "watch", command, after(90))
    finding = reports[-1].data["findings"][0]

    assert (finding["kind"], finding["hidden_by_restarts"]) == ("leak", uses > 0)
    assert " in remember_build (" in finding["summary"]
    assert pid not in finding["pids"]


def test_tvms_own_growth_is_accounted_for(tmp_path, capsys):
    """Prints what docs/findings.md records."""
    pid, reports = observe(tmp_path / "watch", script("wheels", "tvm_builds.py", 0, 0), after(180))
    last = reports[-1]
    (worker,) = (worker for worker in last.workers if worker["pid"] != pid)
    split = worker["split"]
    with capsys.disabled():
        print("", last.data["verdict"], worker["memory"]["shape"], split, sep="\n")
        print(*summaries([last]), sep="\n")

    assert last.data["verdict"] in ("healthy", "growing")
    assert abs(split["unexplained"]) <= max(1_000_000, 0.25 * split["total"])
