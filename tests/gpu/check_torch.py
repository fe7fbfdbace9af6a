"""PyTorch's caching allocator on a real GPU, against its own counters."""

import contextlib
import os
from pathlib import Path

import pytest
from cuda_harness import DEVICE, Launch, cuda_sites, failures

TOLERANCE = 0.05


def check_counters(watching, pid, word):
    allocated, reserved = watching.job.advance("allocated"), watching.job.expect("reserved")
    watching.job.expect(word)

    report = watching.sync()
    (pool,) = (pool for pool in report.worker(pid)["pools"] if pool["name"] == "torch.cuda")
    asked = [site for site in report.worker(pid)["sites"] if site["pool"] == "torch.cuda"]
    backing = [site for site in cuda_sites(report, pid) if site["domain"] == DEVICE]
    assert pool["device"] == "cuda:0"
    for figure, truth in [
        (pool["in_use_bytes"], allocated),
        (sum(site["live_bytes"] for site in asked), allocated),
        (pool["held_bytes"], reserved),
        (sum(site["live_bytes"] for site in backing), reserved),
    ]:
        assert figure == pytest.approx(truth, rel=TOLERANCE), f"when {word}"
    return report


@pytest.mark.parametrize("expandable", [False, True], ids=["segments", "expandable-segments"])
def test_pool_agrees_with_pytorch(tmp_path, expandable):
    command = [os.environ["GPU_PYTHON"], Path(__file__).with_name("tensors.py")]
    env = {"PYTORCH_CUDA_ALLOC_CONF": f"expandable_segments:{expandable}"}
    with contextlib.closing(Launch(tmp_path, command, env)) as watching:
        pid = watching.wait_until_ready()
        watching.sync()

        for word in ("grown", "shrunk", "emptied"):
            assert failures(check_counters(watching, pid, word)) == []
        report = check_counters(watching, pid, "refused")
        assert [e["bytes"] for e in failures(report) if e["pool"] == "torch.cuda"] == [1 << 44]
        assert watching.job.end() == 0
