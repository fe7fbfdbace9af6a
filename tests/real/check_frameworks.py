"""memwatch's figures for real frameworks are within 5% of their own counters, or a known truth."""

import re
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, Job, Watch
from pool_report import flushed, pool_of

HERE = Path(__file__).parent


def python_of(environment):
    return ROOT / "build" / "real" / environment / "bin" / "python"


@pytest.fixture
def watched(request, tmp_path):
    """Starts a script in one of real.mk's environments, and attaches once it is ready."""

    def start_and_watch(environment, script, *arguments, **options):
        job = Job([python_of(environment), "-B", HERE / script, *arguments], **options)
        request.addfinalizer(job.close)
        job.expect("ready")
        watching = Watch(tmp_path / "watch", ["-p", job.pid])
        request.addfinalizer(watching.close)
        watching.wait_until_watching()
        watching.sync()
        return job, watching

    return start_and_watch


@pytest.fixture
def compare(capsys):
    """Prints a pool's figure beside the truth, and checks it."""

    def compare_figure(pool, field, truth):
        with capsys.disabled():
            print(f"\n{pool['name']} {field}: memwatch {pool[field]:,}, truth {truth:,}", end=" ")
        assert pool[field] == pytest.approx(truth, rel=0.05)

    return compare_figure


@pytest.fixture
def onnx_model(tmp_path):
    path = tmp_path / "square.onnx"
    subprocess.run([python_of("wheels"), HERE / "onnx_model.py", path], check=True)
    return path


def test_tvm_vm_fed_new_shapes_has_a_mostly_idle_pool(watched, compare):
    job, watching = watched("wheels", "tvm_vm.py")
    in_use, held = job.advance("in-use"), job.expect("held")
    job.expect("served")

    pool = pool_of(watching.sync(), job.pid, "tvm.pooled")
    compare(pool, "in_use_bytes", in_use)
    compare(pool, "held_bytes", held)
    compare(pool, "idle_buffer_bytes", held - in_use)
    assert pool["idle_buffer_bytes"] > 0.9 * pool["held_bytes"]
    # Each of the 200 runs asks for two tensors, which miss, and one page, which misses only once.
    assert held == 2 * sum(range(100, 300)) * 4096 + 4096
    assert (pool["requests"], pool["misses"]) == (3 * 200, 2 * 200 + 1)

    assert job.advance("held") == 0
    job.expect("done")
    report = watching.stop()
    assert pool_of(report, job.pid, "tvm.pooled")["held_bytes"] == 0
    assert flushed(report, job.pid, "tvm.pooled")[0] == pytest.approx(held, rel=0.05)
    assert not report.blind("pool-not-hooked")
    assert job.end() == 0


def test_tvm_workspace(watched, compare):
    job, watching = watched("wheels", "tvm_workspace.py")
    held = job.advance("held")
    job.expect("computed")

    pool = pool_of(watching.sync(), job.pid, "tvm.workspace")
    compare(pool, "held_bytes", held)
    assert (pool["in_use_bytes"], pool["requests"], pool["misses"]) == (0, 10, 1)

    in_use = job.advance("in-use")
    job.expect("done")
    compare(pool_of(watching.stop(), job.pid, "tvm.workspace"), "in_use_bytes", in_use)
    assert job.end() == 0


@pytest.mark.parametrize(
    ("name", "environment", "script"),
    [("mxnet.storage", "mxnet", "mxnet_arrays.py"), ("torch.cpu", "conda", "torch_tensors.py")],
    ids=["mxnet", "torch"],
)
def test_cpu_tensors_which_are_not_cached(watched, compare, name, environment, script):
    job, watching = watched(environment, script)
    in_use = job.advance("in-use")
    job.expect("done")

    report = watching.stop()
    compare(pool_of(report, job.pid, name), "in_use_bytes", in_use)
    compare(pool_of(report, job.pid, name), "held_bytes", in_use)
    assert not report.blind("pool-not-hooked")
    assert job.end() == 0


@pytest.mark.parametrize("environment", ["conda", "wheels"], ids=["by-symbol", "by-vtable"])
def test_onnxruntime_arena(watched, compare, onnx_model, tmp_path, environment):
    with (tmp_path / "log").open("w") as log:
        job, watching = watched(environment, "onnx_session.py", onnx_model, stderr=log)
    in_use = job.advance("in-use")
    job.expect("done")

    report = watching.stop()
    totals = re.findall(r"Total allocated bytes: (\d+)", (tmp_path / "log").read_text())
    pool = pool_of(report, job.pid, "onnxruntime.arena")
    compare(pool, "in_use_bytes", in_use)
    compare(pool, "held_bytes", int(totals[-1]))
    assert pool["misses"] == len(totals)
    assert not report.blind("pool-not-hooked")
    assert job.end() == 0
