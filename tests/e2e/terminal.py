"""Runs a program on a pseudo-terminal, and emulates the screen."""

import fcntl
import os
import select
import struct
import subprocess
import termios

import pyte
from harness import wait_until


class Terminal:
    def __init__(self, command, env=None, columns=80, lines=24):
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

    def wait_for(self, *texts):
        """Waits until the screen shows them all, and returns its lines."""
        wait_until(lambda: all(text in "\n".join(self.lines()) for text in texts), texts)
        return self.lines()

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
