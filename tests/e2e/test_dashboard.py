"""The dashboard's views and actions on live jobs, driven through a terminal."""

import os
import shutil
import subprocess

from harness import EXACT, PYTHON, SOURCES, WORKLOADS, wait_until
from report import Report
from terminal import (
    BACKSPACE,
    CTRL_S,
    DOWN,
    END,
    ENTER,
    ESCAPE,
    HOME,
    PAGE_DOWN,
    RELEASE,
    WHEEL_DOWN,
    WHEEL_SIDEWAYS,
)


def test_top_worker_and_its_stack_show_without_a_key(start, dashboard):
    calm, leaky = start("tree", "hold", 1000), start("accounting", "steady-leak", 100_000)
    screen = dashboard(calm, leaky)
    calm.advance("done")
    leaky.go()

    screen.wait_for("in steady_leak (accounting.c:", "from main (accounting.c:", "late-attach")
    screen.wait_for("overhead", "exact")
    screen.type(CTRL_S + END)
    screen.wait_for(f"Top stack of {calm.pid}", "in hold_bytes (tree.c:")


def test_a_leak_is_named_and_opens_down_to_its_frames(start, dashboard):
    job = start(PYTHON, SOURCES / "leaky_pool.py", WORKLOADS / "libcodec.so", "--wait")
    screen = dashboard(job)
    leaker = job.advance("leaker")

    screen.wait_for(
        "LEAK", "in decode_video (leaky_pool.py:", "into decode_frame (codec.c:", " left"
    )
    screen.type(ENTER * 3)
    screen.wait_for(
        "of 50.0 kB on average", f"In worker {leaker}.", "of plumbing", without="ffi_call"
    )
    screen.type("u")
    screen.wait_for("ffi_call")
    screen.type("2r")
    screen.wait_for("4 x python3")

    screen.type("q")
    assert screen.wait_for_exit() == 0
    screen.wait_for(f"In short:\nleak: Worker {leaker} leaks")


def test_tracing_one_worker_exactly_and_stopping_again(start, dashboard):
    job = start("tree", "hold", 900)
    screen = dashboard(job, flags=["--mode", "light"])
    screen.wait_for(" light ")
    screen.type("t")
    screen.wait_for(f"Trace worker {job.pid} exactly?", "not measured")
    screen.type("y")
    screen.wait_for(" pinned ")
    job.advance("done")

    screen.type("4d")
    screen.wait_for("900 B 1 hold_bytes")
    screen.type("1t")
    screen.wait_for(" light ", without="pinned")


def test_an_exec_is_an_event(start, dashboard):
    job = start("tree", "exec", WORKLOADS / "tree", "hold", 5)
    screen = dashboard(job)
    job.advance("before-exec")
    job.advance("ready")

    screen.type("6")
    screen.wait_for(f"{job.pid} exec tree hold 5")


def test_selection_stays_on_its_worker_as_rows_reorder(start, dashboard):
    first, second = start("tree", "hold", 10**6), start("tree", "hold", 10**7)
    screen = dashboard(first, second)
    first.advance("done")
    screen.wait_for("hold_bytes")
    screen.type(DOWN)
    screen.wait_for(f"No stack for {second.pid}", "It holds no block")
    second.advance("done")

    screen.wait_for(f"Top stack of {second.pid}: 10.0 MB in 1 block")
    screen.wait_until(lambda: f"NAME\n{second.pid} " in screen.text(), "it to come first")
    screen.wait_for_selection(str(second.pid))


def test_walking_through_stacks_and_frames(start, dashboard):
    job = start("accounting", "family")
    screen = dashboard(job, lines=14)
    job.advance("done")

    screen.type("\t\t\tds")
    screen.wait_for("heap (d)", "by live bytes (s)", " 1/10")
    screen.type(END)
    screen.wait_for(" 10/10")
    screen.type(HOME + PAGE_DOWN)
    screen.wait_for(" 6/10")
    screen.type(ENTER + END)
    screen.wait_for("on average", f"In worker {job.pid}. Their mean age is ")
    screen.wait_for_selection("_start (accounting)")
    screen.type(ESCAPE)
    screen.wait_for(" 6/10")


def test_mouse(start, dashboard):
    job = start("accounting", "family")
    screen = dashboard(job, lines=14)
    screen.type("4ds1")
    screen.click("Stacks")
    screen.wait_for("heap (d)")
    screen.click("WHERE", [RELEASE, RELEASE, WHEEL_SIDEWAYS])
    job.advance("done")  # none of those may stop the refreshes

    screen.wait_for(" 1/10")
    screen.click("WHERE", [WHEEL_DOWN])
    screen.wait_for(" 4/10")
    screen.type("\x1b[<65;9;9M\x1b[<0;9;4m")  # the wheel and a release, as xterm reports them
    screen.wait_for(" 7/10")
    screen.click("Quit")
    assert screen.wait_for_exit() == 0


def test_mark_filter_and_flame_graph(start, dashboard):
    before, after = start("accounting", "family"), start("tree", "hold", 5_000_000)
    screen = dashboard(before, after)
    before.advance("done")
    screen.type("4d")
    screen.wait_until(lambda: screen.text().count("(accounting.c:") > 10, "all ten stacks")
    screen.type("m")
    screen.wait_for("SINCE", "No traced stack has changed")
    after.advance("done")

    screen.wait_for("+5.0 MB +1 hold_bytes", without="accounting.c")
    screen.type("mfhold_" + ENTER)
    screen.wait_for("FILTER hold_", " 5.0 MB 1 hold_bytes", without="accounting.c")
    screen.type("5d/hold_" + ENTER + ENTER)
    screen.wait_for("5.0 MB in 1 stack; 100% of the zoomed part of heap")
    screen.type(BACKSPACE * 2)
    screen.wait_for("% of heap")


def test_pause_save_and_events(start, dashboard, tmp_path):
    stays, goes = start("tree", "hold", 900), start("tree", "hold", 1)
    screen = dashboard(stays, goes, flags=[*EXACT, "-o", "kept.json"])
    stays.advance("done")
    screen.wait_for("900 B in 1 block")
    screen.type("p")
    screen.wait_for("PAUSED")
    goes.advance("done")
    assert goes.end() == 0

    def is_collected():
        return screen.lines() and Report.read(tmp_path / "kept.json").worker(goes.pid)["exit"]

    wait_until(is_collected, "collection to go on")
    screen.type("w")
    screen.wait_for("Saved memwatch-")
    (path,) = tmp_path.glob("memwatch-*.json")
    assert Report.read(path).live(stays.pid, "hold_bytes") == (900, 1)
    assert Report.read(path).worker(goes.pid)["exit"] is None
    screen.type("p6")
    screen.wait_for(f"{goes.pid} exit exit 0", f"{stays.pid} attach tree hold 900")
    screen.type("b")
    screen.wait_for("late-attach Blocks allocated before")
    screen.type("?")
    screen.wait_for("m Mark now")


def test_a_failed_save_is_reported(start, dashboard, tmp_path):
    screen = dashboard(start("tree", "hold", 1))
    tmp_path.rmdir()
    screen.type("w")
    screen.wait_for("Not saved: cannot write")


def test_names_from_the_target_stay_text(start, dashboard, tmp_path):
    program = tmp_path / os.fsdecode(b"\x1b[9z\xc2\x9b\xff" + "読".encode())
    shutil.copy(WORKLOADS / "tree", program)
    subprocess.run(
        ["objcopy", "-g", "--redefine-sym", "hold_bytes=\x1b]0;t\a", program], check=True
    )
    job = start(program, "hold", 5)
    screen = dashboard(job, columns=120)
    job.advance("done")

    for keys, text in [
        ("2", r"\x1b[9z\xc2\x9b\xff読 hold 5"),
        ("4d", r"\x1b]0;t\x07"),
        (ENTER, "In full"),
        ("5dG", "in 1 stack"),
        ("6", "attach"),
    ]:
        screen.type(keys)
        screen.wait_for(text)
    assert not any(bad in screen.raw for bad in [b"\x1b[9z", b"\x1b]0;", b"\xc2\x9b", b"\xff"])
