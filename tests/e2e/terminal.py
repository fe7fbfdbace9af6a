"""Runs a program on a pseudo-terminal, and emulates the screen."""

import fcntl
import os
import select
import struct
import subprocess
import termios

import pyte
from harness import wait_until

# As the Linux console sends them.
UP, DOWN, RIGHT, LEFT = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D"
HOME, END, PAGE_UP, PAGE_DOWN = "\x1b[1~", "\x1b[4~", "\x1b[5~", "\x1b[6~"
ENTER, ESCAPE, BACKSPACE, CTRL_C, CTRL_S, CTRL_Z = "\r", "\x1b", "\x7f", "\x03", "\x13", "\x1a"
LEFT_BUTTON, RELEASE, WHEEL_DOWN, WHEEL_SIDEWAYS = 0, 3, 65, 66


def squeezed(text):
    return " ".join(text.split())


class Terminal:
    def __init__(self, command, env=None, columns=80, lines=24, cwd=None):
        self.master, self.slave = os.openpty()
        self.screen = pyte.Screen(columns, lines)
        self.stream = pyte.ByteStream(self.screen)
        self.raw = b""
        self.resize(columns, lines)
        self.settings_before = termios.tcgetattr(self.slave)
        inherited = {
            k: v for k, v in os.environ.items() if k not in ("LINES", "COLUMNS", "NO_COLOR")
        }
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *map(str, command)],
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            cwd=cwd,
            env=inherited | {"TERM": "linux", "LC_ALL": "C.UTF-8"} | (env or {}),
        )

    def resize(self, columns, lines):
        self.screen.resize(lines, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    def lines(self):
        while select.select([self.master], [], [], 0)[0]:
            data = os.read(self.master, 65536)
            self.raw += data
            self.stream.feed(data)
        return self.screen.display

    def text(self):
        """The screen, with each run of spaces as one."""
        return "\n".join(map(squeezed, self.lines()))

    def selected(self):
        """The text that is bold and reversed, as the selection and the open tab are."""
        self.lines()
        rows = (sorted(row.items()) for _, row in sorted(self.screen.buffer.items()))
        return squeezed("".join(c.data for row in rows for _, c in row if c.bold and c.reverse))

    def wait_until(self, condition, what):
        try:
            wait_until(condition, what)
        except AssertionError:
            print(*self.lines(), sep="\n")
            raise

    def wait_for(self, *texts, without=None):
        def is_shown():
            screen = self.text()
            return all(text in screen for text in texts) and not (without and without in screen)

        self.wait_until(is_shown, texts)

    def wait_for_selection(self, text):
        self.wait_until(lambda: text in self.selected(), f"{text} to be selected")

    def click(self, text, buttons=(LEFT_BUTTON, RELEASE)):
        def find():
            return [(line.index(text), y) for y, line in enumerate(self.lines()) if text in line]

        x, y = wait_until(find, text)[0]
        for button in buttons:
            os.write(self.master, b"\x1b[M" + bytes([32 + button, 33 + x, 33 + y]))

    def type(self, keys):
        os.write(self.master, keys.encode())

    def wait_for_exit(self):
        wait_until(lambda: self.lines() and self.process.poll() is not None, "the program to exit")
        return self.process.returncode

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
        self.master = None

    def close(self):
        self.process.kill()
        self.process.wait()
        self.hang_up()
        os.close(self.slave)
