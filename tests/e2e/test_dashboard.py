"""The live screen, driven through a terminal."""

import signal
import termios

import pytest
from harness import MEMWATCH, PATIENCE, PYTHON, wait_until
from report import Report
from terminal import Terminal

DOWN, END, CTRL_S = "\x1b[B", "\x1b[4~", "\x13"


@pytest.fixture
def terminal(cleanup):
    def open_terminal(*arguments, **options):
        opened = Terminal([MEMWATCH, "-i", "0.05", *arguments], **options)
        cleanup.callback(opened.close)
        return opened

    return open_terminal


def test_top_worker_and_its_stack_show_without_a_key(start, terminal):
    calm, leaky = start("tree", "hold", 1000), start("accounting", "steady-leak", 100_000)
    screen = terminal("-p", f"{calm.pid},{leaky.pid}")
    screen.wait_for("2 running")
    calm.advance("done")
    leaky.go()

    lines = screen.wait_for("0  steady_leak (accounting.c:", "main (accounting.c:", "late-attach")
    assert [line.split()[0] for line in lines[2:5]] == ["PID", str(leaky.pid), str(calm.pid)]
    screen.type(CTRL_S + DOWN)
    screen.wait_for(f"(worker {calm.pid})", "hold_bytes (tree.c:")


def test_selection_stays_on_its_worker_as_rows_reorder(start, terminal):
    first, second = start("tree", "hold", 10**6), start("tree", "hold", 10**7)
    screen = terminal("-p", f"{first.pid},{second.pid}")
    screen.wait_for("2 running")
    first.advance("done")
    screen.wait_for("hold_bytes")
    screen.type("j")
    screen.wait_for(f"(worker {second.pid})", "It holds no block")
    second.advance("done")

    lines = screen.wait_for(f"(worker {second.pid})", "10.0 MB         1  hold_bytes")
    assert lines[3].split()[0] == str(second.pid)


def test_walking_through_stacks_and_frames(start, terminal):
    job = start("accounting", "family")
    screen = terminal("-p", job.pid, lines=16)
    screen.wait_for("1 running")
    job.advance("done")
    screen.wait_for("(1 of 10)")

    screen.type("\t" + END)
    screen.wait_for("(10 of 10)")
    screen.type("\t" + END)
    screen.wait_for("_start (accounting)")


def test_resizing(start, terminal):
    job = start("tree", "hold", 1)
    screen = terminal("-p", job.pid)
    screen.wait_for("1 running")

    for columns, lines in [(20, 5), (1, 1), (200, 60)]:
        screen.resize(columns, lines)
    wait_until(lambda: "q quit" in screen.lines()[59], "the key bar to move down")
    screen.type("q")
    assert screen.wait_for_exit() == 0


@pytest.mark.parametrize("key", ["q", "\x03"], ids=["q", "ctrl-c"])
def test_quitting_restores_the_terminal_and_leaves_a_summary(start, terminal, tmp_path, key):
    job = start("tree", "hold", 900)
    screen = terminal("-p", job.pid, "-o", tmp_path / "r.json")
    screen.wait_for("1 running")
    job.advance("done")
    screen.type(key)

    assert screen.wait_for_exit() == 0
    assert termios.tcgetattr(screen.slave) == screen.settings_before
    screen.wait_for("late-attach: Blocks allocated before")
    assert not screen.screen.cursor.hidden
    assert Report.read(tmp_path / "r.json").live(job.pid, "hold_bytes") == (900, 1)


def test_closing_the_terminal_writes_the_report(start, terminal, tmp_path):
    job = start("tree", "hold", 900)
    screen = terminal("-p", job.pid, "-o", tmp_path / "r.json")
    screen.wait_for("1 running")
    screen.hang_up()

    assert screen.process.wait(PATIENCE) == 0
    assert Report.read(tmp_path / "r.json").data["final"]
    job.advance("done")


@pytest.mark.parametrize(
    ("flags", "term"), [(["--no-tui"], "linux"), ([], "dumb"), ([], "unheard-of")]
)
def test_plain_text_on_a_terminal(start, terminal, flags, term):
    screen = terminal("-p", start("tree", "hold", 1).pid, "-d", "0.1", *flags, env={"TERM": term})

    assert screen.wait_for_exit() == 0
    screen.wait_for("Blind spots")
    assert b"memwatch: watching" in screen.raw
    assert b"\x1b" not in screen.raw


def test_ctrl_c_under_run_reaches_the_command_once(terminal):
    script = (
        "import signal, sys;"
        "signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGUSR1});"
        "print('listening', flush=True);"
        "signal.sigwait({signal.SIGINT}); print('interrupted', flush=True);"
        "signal.sigwait({signal.SIGUSR1}); sys.exit(40 + len(signal.sigpending()))"
    )
    screen = terminal("run", "--", PYTHON, "-c", script)
    screen.wait_for("listening")
    screen.type("\x03")
    screen.wait_for("interrupted")
    screen.process.send_signal(signal.SIGUSR1)  # passed on after any second SIGINT

    assert screen.wait_for_exit() == 40
