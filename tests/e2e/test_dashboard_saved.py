"""The dashboard on a saved report, which has one of everything and never changes."""

import json

import made_reports as made
import pytest
from harness import MEMWATCH
from terminal import BACKSPACE, ENTER, LEFT, PAGE_UP, RIGHT, UP


@pytest.fixture
def view(terminal, tmp_path):
    (tmp_path / "story.json").write_text(json.dumps(made.story()))
    screen = terminal("story.json", program=[MEMWATCH, "view"])
    screen.wait_for("Overview", "blind spot")
    return screen


def play(screen, *steps):
    for keys, *texts in steps:
        screen.type(keys)
        screen.wait_for(*texts)


def test_from_the_finding_down_to_its_frames_and_back(view):
    play(
        view,
        ("", "LEAK", "The OOM killer ended 4312 at 9m00s", "decode_frame (codec.c:"),
        (ENTER, "Overview › Finding", "Confidence is high", "At stake 1.2 GB"),
        (ENTER, "Finding › Worker", "live heap +1.2 GB", "shared -4.0 MB"),
        (
            ENTER,
            "Worker › Stack",
            "1.2 GB in 600 blocks of 2.0 MB on average",
            "1 load (data.py:7) Python",
        ),
        (BACKSPACE * 3, "1 Overview"),
    )


def test_every_view(view):
    play(
        view,
        ("2", "OOM kill", "Growth of 4312"),
        ("r", "1 x java Serve", "▸ 1 exited"),
        ("3", "312 MB 12.0 MB ~300 MB", "to 67.1 MB 300 MB 5x", "past 1h00m 240 MB 4x"),
        ("4", "all running workers", "[cuda:1]", "[window at 1m18s]"),
        ("1/4312" + ENTER + BACKSPACE + "4as", "worker 4312 at its exit", "~40.0 MB resident"),
        ("5ag", "in 2 stacks; 100% of heap"),
        ("j" + RIGHT + UP + PAGE_UP + "d" * 7 + "g", "100% of heap"),
        ("6", "4312 OOM kill", "4312 fork"),
    )
    assert b"\x1b[2J" not in view.raw
    assert not any(key in view.text() for key in ["Mark", "Pause", "Trace", "Save"])


def test_the_cursor_goes_back_through_time(view):
    play(
        view,
        (LEFT * 3, "Memory 1.9 GB at 8m06s", "4312 +2.2 MB/s 1.3 GB"),
        ("]", "AT 9m00s", "Last event: at 9m00s, 4312: ended by the OOM killer"),
        (RIGHT * 2, "1 running"),
    )


@pytest.mark.parametrize(("columns", "lines"), [(20, 5), (300, 100)])
def test_the_smallest_and_the_largest_screen(view, columns, lines):
    view.resize(columns, lines)
    play(view, ("2", "4312"), ("3", "12.0 MB"), ("4", "312 MB"), ("5g", "cuda:1"), ("?", "Show"))
