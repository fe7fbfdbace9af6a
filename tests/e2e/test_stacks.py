"""Stacks are whole and rightly named, or say that they are not."""

import re
import shutil
import subprocess

import pytest
from harness import EXACT, PYTHON, ROOT, WORKLOADS, line_of, memwatch
from report import Report, in_order

BOTH_COMPILERS = pytest.mark.parametrize("program", ["stacks", "stacks-clang"])


def check_inlining(report, pid):
    frames = report.stack(report.site(pid, "inlining"))["frames"]
    assert [(f["function"], f["file"], f["line"], f["inlined"]) for f in frames[:3]] == [
        ("inlined_inner", "stacks.c", line_of("stacks.c", "inner"), True),
        ("inlined_outer", "stacks.c", line_of("stacks.c", "outer"), True),
        ("inlining", "stacks.c", line_of("stacks.c", "host"), False),
    ]


@BOTH_COMPILERS
def test_lines_and_inlined_calls(play, program):
    check_inlining(*play(program, "inlining"))


@BOTH_COMPILERS
def test_signal_handler_realigned_stack_alloca_and_huge_frame(play, program):
    report, pid = play(program, "awkward")

    site = report.site(pid, "leaf")
    path = ["leaf", "with_huge_frame", "with_alloca", "with_realigned_stack", "in_signal_handler"]
    assert report.functions(site)[:5] == path
    assert in_order(["raise", "awkward", "main", "_start"], report.functions(site))
    assert report.stack(site)["complete"]


def test_deep_stack_is_whole(play):
    report, pid = play("stacks", "deep", 240)

    site = report.site(pid, "main")
    assert report.functions(site).count("recurse") == 240
    assert report.stack(site)["complete"]


def test_too_deep_stack_is_marked(play):
    report, pid = play("stacks", "deep", 400)

    site = report.site(pid, "recurse")
    assert report.functions(site) == ["recurse"] * 256
    assert (report.stack(site)["complete"], report.stack(site)["cut"]) == (False, "too-deep")
    assert report.blind("incomplete-stacks", pid) == 1


def test_generated_code_cuts_the_stack_without_a_name(play):
    report, pid = play("stacks", "generated")

    stack = report.stack(report.site(pid, "leaf"))
    assert (stack["complete"], stack["cut"]) == (False, "unknown-code")
    assert (stack["frames"][1]["function"], stack["frames"][1]["module"]) == (None, None)


def test_stripped_function_does_not_borrow_a_neighbours_name(start, watch, tmp_path):
    program = tmp_path / "partly-stripped"
    subprocess.run(["objcopy", "-g", "-N", "leaf", WORKLOADS / "stacks", program], check=True)
    symbols = subprocess.check_output(["nm", "-S", WORKLOADS / "stacks"], text=True)
    begin, size = (int(n, 16) for n in re.search(r"(\w+) (\w+) t leaf$", symbols, re.M).groups())
    job = start(program, "awkward")
    watching = watch(job.pid)
    job.advance("done")

    report = watching.stop()
    frame = report.stack(report.site(job.pid, "with_huge_frame"))["frames"][0]
    assert (frame["function"], frame["file"], frame["line"]) == (None, None, None)
    assert begin <= int(frame["address"], 16) < begin + size
    assert f"partly-stripped+{frame['address']}" in watching.out.read_text()


def split_debug_file(source, program, debug, *options):
    debug.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        ["objcopy", "--only-keep-debug", "--compress-debug-sections", source, debug], check=True
    )
    subprocess.run(["objcopy", "--strip-all", *options, source, program], check=True)


@pytest.mark.parametrize(
    "options", [[], ["-R", ".note.gnu.build-id"]], ids=["build-id", "checksum"]
)
def test_debug_link(play, tmp_path, options):
    debug = tmp_path / ".debug" / "program.dbg"
    link = f"--add-gnu-debuglink={debug}"
    split_debug_file(WORKLOADS / "stacks", tmp_path / "program", debug, link, *options)

    check_inlining(*play(tmp_path / "program", "inlining"))


def test_debug_file_of_another_build_is_ignored(play, tmp_path):
    debug = tmp_path / "program.dbg"
    split_debug_file(
        WORKLOADS / "stacks", tmp_path / "program", debug, f"--add-gnu-debuglink={debug}"
    )
    shutil.copy(WORKLOADS / "stacks-clang", debug)

    report, pid = play(tmp_path / "program", "inlining")
    (site,) = report.ledger(pid)
    assert report.functions(site)[0] is None
    assert report.stack(site)["complete"]


def test_debug_file_by_build_id_in_the_targets_root(play, tmp_path):
    """The program is static and stripped, so even its allocator is known only from that file."""
    source = WORKLOADS / "accounting-static"
    notes = subprocess.check_output(["readelf", "-n", source], text=True)
    build_id = re.search(r"Build ID: (\w+)", notes)[1]
    debug = tmp_path / "usr/lib/debug/.build-id" / build_id[:2] / f"{build_id[2:]}.debug"
    split_debug_file(source, tmp_path / "program", debug)

    report, pid = play("/usr/sbin/chroot", tmp_path, "/program", "steady-leak", 1)
    assert report.stack(report.site(pid, "steady_leak"))["frames"][0]["file"] == "accounting.c"


def test_deleted_program_is_still_named(start, watch, tmp_path):
    program = tmp_path / "doomed"
    shutil.copy(WORKLOADS / "stacks", program)
    job = start(program, "inlining")
    program.unlink()
    watching = watch(job.pid)
    job.advance("done")

    report = watching.stop()
    check_inlining(report, job.pid)
    assert report.stack(report.site(job.pid, "inlining"))["frames"][0]["module"] == "doomed"


def run_to_report(tmp_path, *command):
    result = memwatch("run", *EXACT, "-i", "1h", "-o", tmp_path / "report.json", "--", *command)
    assert result.returncode == 0, result.stderr
    report = Report.read(tmp_path / "report.json")
    return report, report.workers[0]


def test_python_has_complete_stacks(tmp_path):
    script = (
        "import ast, os, argparse, typing;"
        "trees = [ast.parse(open(m.__file__).read()) for m in (argparse, typing, ast)];"
        "code = [compile(t, 'x', 'exec') for t in trees];"
        "text = [ast.dump(t) for t in trees];"
        "os._exit(0)"
    )
    report, worker = run_to_report(tmp_path, PYTHON, "-c", script)

    assert worker["heap"]["live_bytes"] > 2_000_000
    assert report.complete_share(worker["pid"]) >= 0.99


@pytest.mark.parametrize("launcher", [[], ["env", "nice"]], ids=["direct", "launched"])
def test_clang_has_complete_stacks(tmp_path, launcher):
    source = ROOT / "tests" / "workloads" / "stacks.c"
    command = ["clang", "-O2", "-c", f"-I{ROOT}", source, "-o", tmp_path / "stacks.o"]
    report, worker = run_to_report(tmp_path, *launcher, *command)

    assert worker["heap"]["live_bytes"] > 1_000_000
    assert report.complete_share(worker["pid"]) >= 0.99
    functions = {frame["function"] for stack in report.stacks.values() for frame in stack["frames"]}
    assert any(
        name and name.startswith("clang::CompilerInstance::ExecuteAction(") for name in functions
    )
