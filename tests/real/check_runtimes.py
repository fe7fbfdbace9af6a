"""Python and JVM frames on every supported version, and honesty on the others."""
# ruff: noqa: F401, F811 (fixtures are imported)

import os
import re
import subprocess
from pathlib import Path

import pytest
from e2e.conftest import cleanup, play, start, watch
from harness import ROOT
from observer import has_settled, observe
from runtime_checks import (
    BUILT,
    JAVA,
    SOURCES,
    check_finding,
    check_java_tells_the_same,
    check_jvm_figures,
    check_python_hot_line,
    check_python_paths,
    check_python_tells_the_same,
    check_unknown_python,
    heap_sites,
    java_command,
)

INSTALLED = ROOT / "build" / "real" / "runtimes"
TORCH_PYTHON = ROOT / "build" / "real" / "conda" / "bin" / "python"
SCALA_LIBRARY = "/usr/share/java/scala-library.jar"
MINORS = range(8, 15)

# conda-forge's are static and have symbols. pyenv's, where there are any, use libpython.
CONDA = [INSTALLED / f"python-3.{minor}" / "bin" / "python" for minor in MINORS]
PYENV = [
    folder / "bin" / "python"
    for folder in sorted(
        Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv")).glob("versions/*")
    )
    if (match := re.fullmatch(r"3\.(\d+)\.\d+", folder.name)) and int(match[1]) in MINORS
]


def name_of(python):
    return python.parents[1].name


def java_of(version):
    return INSTALLED / f"openjdk-{version}" / "bin" / "java"


@pytest.mark.parametrize("python", CONDA + PYENV, ids=name_of)
def test_python(play, tmp_path, python):
    check_python_paths(play, tmp_path, python)
    check_python_tells_the_same(play, tmp_path, python, "reuse")
    check_python_hot_line(play, tmp_path, python)


@pytest.mark.parametrize("python", CONDA, ids=name_of)
def test_stripped_python(play, tmp_path, python):
    stripped = python.with_name("python-stripped")
    subprocess.run(["strip", "-o", stripped, python], check=True)
    check_python_paths(play, tmp_path, stripped)


@pytest.mark.parametrize(
    ("package", "build"),
    [("python-3.7", "Python before 3.8"), ("python-freethreading-3.14", "free-threaded")],
)
def test_unknown_python(play, tmp_path, package, build):
    check_unknown_python(play, tmp_path, INSTALLED / package / "bin" / "python", build)


@pytest.mark.parametrize(
    "flags", ["", "-Xint", "-Xbatch", "-Xbatch -XX:TieredStopAtLevel=1", "-XX:+UseParallelGC"]
)
@pytest.mark.parametrize("version", [11, 21])
def test_jvm(play, tmp_path, version, flags):
    check_java_tells_the_same(play, tmp_path, java_of(version), flags.split())


@pytest.mark.parametrize("collector", ["G1", "Parallel", "Serial"])
@pytest.mark.parametrize("version", [11, 21])
def test_jvm_figures(start, watch, version, collector):
    check_jvm_figures(start, watch, java_of(version), [f"-XX:+Use{collector}GC"])


def test_unknown_jvm(play, tmp_path):
    report, pid = play(*java_command(java_of(25), "Frames", tmp_path / "truth"))

    sites = [site for site in heap_sites(report, pid) if "storage_alloc" in report.functions(site)]
    assert {report.stack(site)["cut"] for site in sites} == {"unknown-code"}
    assert {f["language"] for stack in report.stacks.values() for f in stack["frames"]} == {
        "native"
    }
    (spot,) = (s for s in report.data["blind_spots"] if s["kind"] == "runtime-unknown")
    assert "HotSpot 25" in spot["summary"]


def test_undisposed_arrays_are_a_leak_at_the_scala_line(tmp_path):
    command = JAVA, f"-Djava.library.path={BUILT}", "-cp", f"{BUILT}:{SCALA_LIBRARY}", "Undisposed"
    _, reports = observe(tmp_path / "watch", command, has_settled)

    function = "Undisposed$$anonfun$describe$1.apply"
    finding = check_finding(reports, "leak", function, "../real/Undisposed.scala", "scala")
    assert "NDArray.at" in finding["summary"]
    assert "while the Java heap is flat" in finding["summary"]


@pytest.mark.parametrize(
    ("scenario", "kind", "function"),
    [("loss", "leak", "kept_losses"), ("getitem", "copy-on-write", "Captions.__getitem__")],
)
def test_pytorch(tmp_path, scenario, kind, function):
    script = "../real/torch_training.py"
    command = TORCH_PYTHON, "-B", SOURCES / script, scenario
    _, reports = observe(tmp_path / "watch", command, has_settled)

    check_finding(reports, kind, function, script, scenario)
