"""Python frames, on Debian's interpreter. tests/real/check_runtimes.py covers other versions."""

import gzip
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import EXACT, PYTHON, ROOT, memwatch
from report import Report
from runtime_checks import (
    check_python_hot_line,
    check_python_paths,
    check_python_tells_the_same,
    check_unknown_python,
    heap_sites,
    managed_frames,
    play_python,
    python_command,
    sites_at,
    totals,
)


def test_every_call_path_is_as_python_tells_it(play, tmp_path):
    check_python_paths(play, tmp_path, PYTHON)


def test_code_in_the_place_of_freed_code_has_its_own_name(play, tmp_path):
    check_python_tells_the_same(play, tmp_path, PYTHON, "reuse")


def test_a_line_stays_one_site_as_it_is_specialized(play, tmp_path):
    check_python_hot_line(play, tmp_path, PYTHON)


def test_each_domain_names_the_line(start, watch, tmp_path):
    job = start(*python_command(PYTHON, "other_domains", tmp_path), env={"BUILD": ROOT / "build"})
    watching = watch(job.pid)
    job.advance("loaded")
    watching.sync()
    job.advance("done")
    report = watching.stop()

    for domain in "cuda-device", "pool":
        sites = sites_at(report, job.pid, "python_frames.py", domain, domain)
        assert totals(sites) == (1 << 20, 1), domain
    assert len(sites_at(report, job.pid, "python_frames.py", "mmap", "mmap")) == 1
    touched = sites_at(report, job.pid, "python_frames.py", "pages", "pages")
    assert totals(touched)[0] == pytest.approx(64 << 20, rel=0.5)
    assert all(site["estimated"] for site in touched)


def test_every_export_has_the_frames(start, watch, tmp_path):
    job = start(*python_command(PYTHON, "hot_line", tmp_path))
    watching = watch(job.pid)
    job.advance("done")
    watching.stop()

    for form in "text", "json", "html", "pprof", "folded":
        path = tmp_path / f"export.{form}"
        assert memwatch("report", watching.path, "--format", form, "-o", path).returncode == 0
        data = gzip.decompress(path.read_bytes()) if form == "pprof" else path.read_bytes()
        assert b"hot_line" in data.replace(b" hot_line /", b""), form  # not the command's word


def test_deep_stacks_keep_their_innermost_frames(play, tmp_path):
    for scenario in "deep", "deep_through_c":
        report, (site,), (truth,) = play_python(play, tmp_path, PYTHON, scenario)
        frames = [tuple(frame) for frame in managed_frames(report, site, "python")]

        assert report.stack(site)["cut"] == "too-deep"
        assert len(frames) > 30
        assert frames == list(truth[: len(frames)])


def test_workers_that_end_at_once_have_names_and_share_a_stack(tmp_path):
    script = tmp_path / "brief.py"
    script.write_text(
        "import os\ndef job():\n    return bytearray(777_776)\nk = job()\nos._exit(0)"
    )
    runner = tmp_path / "runner.py"
    runner.write_text(
        "import os, runpy, time\n"
        "for _ in range(2):\n"
        "    if os.fork() == 0:\n"
        "        while f'\"pid\": {os.getpid()},' not in open('report.json').read():\n"
        "            time.sleep(0.01)\n"
        "        runpy.run_path('brief.py')\n"
        "    os.wait()\n"
    )
    (tmp_path / "report.json").touch()
    arguments = "run", *EXACT, "-i", "0.2", "-o", "report.json", "--", PYTHON, runner
    assert memwatch(*arguments, cwd=tmp_path).returncode == 0

    report = Report.read(tmp_path / "report.json")
    sites = [site for worker in report.workers for site in heap_sites(report, worker["pid"])]
    first, second = (site for site in sites if site["live_bytes"] == 777_777)
    assert first["stack"] == second["stack"]
    frames = managed_frames(report, first, "python")
    assert frames[:2] == [["job", "brief.py", 3], ["<module>", "brief.py", 4]]


def with_version(tmp_path, minor):
    """A copy of Debian's interpreter that claims another version."""
    copy = Path(shutil.copy(PYTHON, tmp_path / "python3"))
    symbols = subprocess.check_output(["nm", "-D", copy], text=True).splitlines()
    address = next(int(line.split()[0], 16) for line in symbols if line.endswith(" Py_Version"))
    sections = subprocess.check_output(["objdump", "-h", copy], text=True).splitlines()
    _, _, _, start, _, offset, _ = next(line for line in sections if " .rodata " in line).split()
    with copy.open("r+b") as file:
        file.seek(address - int(start, 16) + int(offset, 16) + 2)
        file.write(bytes([minor]))
    return copy


def test_an_unknown_version_has_native_frames_and_a_blind_spot(play, tmp_path):
    check_unknown_python(play, tmp_path, with_version(tmp_path, 99), "Python 3.99")


def test_a_build_that_is_not_what_it_claims_gets_no_names(play, tmp_path):
    report, sites, _ = play_python(play, tmp_path, with_version(tmp_path, 12), "paths")

    assert {report.stack(site)["cut"] for site in sites} == {"runtime-frames"}
    assert not any(managed_frames(report, site, "python") for site in sites)
    assert report.blind("incomplete-stacks")
