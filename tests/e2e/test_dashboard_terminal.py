"""How the dashboard treats its terminal, and shares it with a command."""

import os
import re
import resource
import signal
import termios

import pytest
from harness import EXACT, MEMWATCH, PATIENCE, PYTHON
from report import Report
from terminal import CTRL_C, CTRL_Z, ENTER

COLOUR = re.compile(rb"\x1b\[(\d+;)*[34][0-8](;\d+)*m")


def assert_restored(screen):
    screen.lines()
    assert termios.tcgetattr(screen.slave) == screen.settings_before
    assert not screen.screen.cursor.hidden
    assert screen.raw.rfind(b"1000l") > screen.raw.rfind(b"1000h") > 0  # the mouse


def test_resizing(start, dashboard):
    screen = dashboard(start("tree", "hold", 1))

    for columns, lines in [(1, 1), (20, 6), (300, 100)]:
        screen.resize(columns, lines)
        if lines > 1:
            screen.wait_until(lambda: "qQuit" in screen.lines()[-1], "the key bar to move")
    screen.type("q")
    assert screen.wait_for_exit() == 0


def test_colours_keep_the_background_and_can_be_turned_off(start, dashboard):
    job = start("tree", "hold", 1)
    coloured = dashboard(job)
    cells = [cell for row in coloured.screen.buffer.values() for cell in row.values()]
    assert COLOUR.search(coloured.raw)
    assert {cell.bg for cell in cells} == {"default"}

    plain = dashboard(job, env={"NO_COLOR": "1", "LC_ALL": "C"})
    plain.wait_for("- No stack", "running | overhead")
    assert not COLOUR.search(plain.raw)
    assert plain.raw.isascii()


@pytest.mark.parametrize("key", ["q", CTRL_C], ids=["q", "ctrl-c"])
def test_quitting_restores_the_terminal_and_leaves_a_summary(start, dashboard, tmp_path, key):
    job = start("tree", "hold", 900)
    screen = dashboard(job, flags=[*EXACT, "-o", "r.json"])
    job.advance("done")
    screen.type(key)

    assert screen.wait_for_exit() == 0
    assert_restored(screen)
    assert b"late-attach: Blocks allocated before" in screen.raw
    assert Report.read(tmp_path / "r.json").live(job.pid, "hold_bytes") == (900, 1)


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGABRT], ids=["segv", "abort"])
def test_a_crash_restores_the_terminal(start, dashboard, number):
    screen = dashboard(start("tree", "hold", 1), env={"ASAN_OPTIONS": "handle_segv=0"})
    resource.prlimit(screen.process.pid, resource.RLIMIT_CORE, (0, 0))
    screen.process.send_signal(number)

    assert screen.wait_for_exit() == -number
    assert_restored(screen)


def test_closing_the_terminal_writes_the_report(start, dashboard, tmp_path):
    job = start("tree", "hold", 900)
    screen = dashboard(job, flags=("-o", "r.json"))
    screen.hang_up()

    assert screen.process.wait(PATIENCE) == 0
    assert Report.read(tmp_path / "r.json").data["final"]
    job.advance("done")


def test_suspending_and_resuming_at_another_size(start, terminal):
    job = start("tree", "hold", 1)
    shell = terminal(program=["sh", "-i"], env={"PS1": "prompt>"})
    shell.type(f"{MEMWATCH} -p {job.pid}{ENTER}")
    shell.wait_for("1 running")
    shell.type(CTRL_Z)
    shell.wait_for("Stopped")
    assert_restored(shell)

    shell.resize(100, 30)
    shell.type("fg" + ENTER)
    shell.wait_until(lambda: "qQuit" in shell.lines()[-1], "the screen to come back")
    shell.type("6")
    shell.wait_for("attach tree hold 1")
    shell.type("q")
    shell.wait_for("Blind spots:")


def test_progress_shows_while_it_starts(start, dashboard):
    raw = dashboard(start("tree", "hold", 1)).raw
    assert raw.index(b"Finding") < raw.index(b"Attaching") < raw.index(b"running")


@pytest.mark.parametrize(
    ("flags", "term"), [(["--no-tui"], "linux"), ([], "dumb"), ([], "unheard-of")]
)
def test_plain_text_on_a_terminal(start, terminal, flags, term):
    screen = terminal("-p", start("tree", "hold", 1).pid, "-d", "0.1", *flags, env={"TERM": term})

    assert screen.wait_for_exit() == 0
    screen.wait_for("Blind spots")
    assert b"memwatch: watching" in screen.raw
    assert b"\x1b" not in screen.raw


@pytest.mark.parametrize("flags", [["--no-tui"], []], ids=["plain", "dashboard"])
def test_ctrl_c_under_run_reaches_the_command_once(terminal, flags):
    script = (
        "import signal, sys;"
        "signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGUSR1});"
        "print('listen' + 'ing', flush=True);"
        "signal.sigwait({signal.SIGINT}); print('inter' + 'rupted', flush=True);"
        "signal.sigwait({signal.SIGUSR1}); sys.exit(40 + len(signal.sigpending()))"
    )
    screen = terminal("run", *flags, "--", PYTHON, "-c", script)
    screen.type("7")
    screen.wait_for("listening")
    screen.type(CTRL_C)
    screen.wait_for("interrupted")
    screen.process.send_signal(signal.SIGUSR1)  # passed on after any second SIGINT

    assert screen.wait_for_exit() == 40


def test_a_commands_output_is_kept_off_the_screen_and_never_lost(terminal, tmp_path):
    script = r"seq 20000; printf '\033[9zwarned\n' >&2; read name; echo hello $name; exit 7"
    (tmp_path / "job.sh").write_text(script)
    screen = terminal("run", "--", "sh", "job.sh")
    screen.type("7")
    screen.wait_for("19999\n20000\nwarned", "Output")
    assert b"\x1b[9z" not in screen.raw

    screen.stream.feed = len  # it would take seconds over so many lines
    screen.type("q")
    screen.wait_until(lambda: screen.lines() and b"runs on unwatched" in screen.raw, "the summary")
    screen.type("you" + ENTER)
    assert screen.wait_for_exit() == 7
    screen.lines()
    everything = "".join(f"{number}\r\n" for number in range(1, 20001)) + "\x1b[9zwarned\r\n"
    assert screen.raw.index(everything.encode()) < screen.raw.index(b"memwatch after")
    assert screen.raw.endswith(b"hello you\r\n")


def test_a_command_and_its_output_outlive_a_killed_memwatch(terminal, tmp_path):
    (tmp_path / "job.sh").write_text(r"printf 'before %s.\033[9z' $PPID; read _; echo after")
    shell = terminal(program=["sh", "-c", f"{MEMWATCH} run -- sh job.sh; exec sleep 1000"])
    shell.type("7")
    shell.wait_until(lambda: re.search(r"before \d+\.", shell.text()), "the output")
    pid = int(re.search(r"before (\d+)\.", shell.text())[1])
    os.kill(pid, signal.SIGKILL)

    whole = re.compile(rb"before \d+\.\x1b\[9z.*after", re.S)
    shell.wait_until(lambda: shell.lines() and whole.search(shell.raw), "all of the output")


def test_a_pipe_to_the_command_is_left_alone(terminal):
    screen = terminal(program=["sh", "-c", f"echo quick | {MEMWATCH} run -- cat"])

    assert screen.wait_for_exit() == 0
    screen.lines()
    assert b"quick\r\n" in screen.raw
    assert b"\x1b" not in screen.raw
