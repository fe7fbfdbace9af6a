"""Boots a Debian kernel in QEMU, with no network, and calls into it."""

import contextlib
import socket
import subprocess
import tempfile
from pathlib import Path

import wire
from harness import PATIENCE, ROOT

# Debian builds 6.12 without version 1 of the memory controller.
CGROUP_VERSIONS = {"6.1": 1, "6.12": 2}

# Full preemption lets one thread's uprobe program interrupt another's. On a busy host the kernel
# can misjudge the TSC's rate 20-fold, so it keeps time by the HPET, whose rate it is told. The rest
# saves time, or keeps a starved emulator from looking like a hung processor.
BOOT_PARAMETERS = (
    "preempt=full console=ttyS0 quiet panic=-1 oops=panic mitigations=off no_timer_check "
    "tsc=unstable nowatchdog cryptomgr.notests rcupdate.rcu_cpu_stall_suppress=1 init_on_alloc=0"
)

# Runs in a mount namespace of its own, so that the machine can read these three and write nothing.
SHARE = """
mkdir "$1/usr" "$1/etc" "$1/checkout"
mount --bind -o ro /usr "$1/usr"
mount --bind -o ro /etc "$1/etc"
mount --bind -o ro "$2" "$1/checkout"
exec /usr/lib/qemu/virtiofsd --fd="$3" -o source="$1",cache=always,sandbox=chroot,log_level=err
"""


class Remote:
    """An object in the machine. Its attributes are fetched, and its methods run, there."""

    def __init__(self, machine, handle):
        self._machine, self._handle = machine, handle

    def __getattr__(self, name):
        return self._machine.call(getattr, self, name)

    def __call__(self, *arguments, **options):
        return self._machine.call(self, *arguments, **options)


class Machine(contextlib.ExitStack):
    def __init__(self, kernel):
        super().__init__()
        self.kernel = kernel
        self.images = ROOT / "build" / "vm" / kernel
        assert (self.images / "initramfs").exists(), "no kernel to boot; run `make vm-images`"
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="memwatch-vm")))
        self.console = self.folder / "console"
        self.port = None

    def boot(self):
        """Returns the machine's Guest."""
        self.share_files()
        ours, theirs = socket.socketpair()
        with ours, theirs:
            self.spawn(self.qemu_command(theirs.fileno()), theirs)
            ours.settimeout(2 * PATIENCE)
            self.port = self.enter_context(ours.makefile("rwb"))
        return self.reply()

    def spawn(self, command, channel):
        with self.console.open("a") as log:
            process = subprocess.Popen(
                ["setpriv", "--pdeathsig=KILL", *map(str, command)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[channel.fileno()],
            )
        self.callback(process.wait)
        self.callback(process.kill)

    def share_files(self):
        share = self.folder / "share"
        share.mkdir()
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(self.folder / "files"))
            listener.listen()
            script = ["sh", "-ec", SHARE, "share", share, ROOT, listener.fileno()]
            self.spawn(["unshare", "--mount", *script], listener)

    def qemu_command(self, port):
        ours = f'CHECKOUT="{ROOT}" CGROUPS={CGROUP_VERSIONS[self.kernel]}'
        # One host thread plays both processors: with two, QEMU 7.2 can miss a change to code
        # that is running, and that is how probes are put in.
        options = f"""
            -accel tcg,thread=single -smp 2 -m 2G -nodefaults -nic none -display none -no-reboot
            -object memory-backend-memfd,id=memory,size=2G,share=on -machine memory-backend=memory
            -chardev socket,id=files,path={self.folder}/files
            -device vhost-user-fs-pci,chardev=files,tag=host
            -chardev socket,id=port,fd={port} -device virtio-serial
            -device virtserialport,chardev=port -serial stdio
        """
        return [
            *("qemu-system-x86_64", *options.split(), "-append", f"{BOOT_PARAMETERS} {ours}"),
            *("-kernel", self.images / "vmlinux", "-initrd", self.images / "initramfs"),
        ]

    def call(self, function, *arguments, **options):
        def handle_of(value):
            return value._handle if isinstance(value, Remote) else None

        wire.send(self.port, (function, arguments, options), handle_of)
        return self.reply()

    def reply(self):
        try:
            result, failure = wire.receive(self.port, lambda handle: Remote(self, handle))
        except (EOFError, OSError) as error:
            said = self.console.read_text(errors="replace")[-6000:]
            raise AssertionError(f"Linux {self.kernel} stopped answering:\n{said}") from error
        assert not failure, f"in Linux {self.kernel}:\n{failure}"
        return result
