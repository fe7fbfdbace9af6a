"""Each way of getting memwatch does the main job in a minimal Debian 12, made by debootstrap.

Each test has its own overlay on that root, so nothing is installed on this machine, and no test
gains from another's packages. The clone is of the last commit, not of the working tree.
"""

import os
import re
import shutil
import subprocess

import pytest
from harness import ROOT, SOURCES, WORKLOADS
from report import Report

BUILD = ROOT / "build"

# What the root needs of this machine in order to reach the same package mirrors.
NETWORK_SETTINGS = ["/etc/resolv.conf", "/etc/hosts", "/etc/pip.conf", "/etc/apt/apt.conf"]

# pivot_root, since a chroot may not make the user namespaces that some tests need.
ENTER = """
mount -t overlay -o "lowerdir=$1,upperdir=upper,workdir=work" none root
for folder in proc sys dev; do mount --rbind "/$folder" "root/$folder"; done
mkdir -p root/work root/old && mount --bind files root/work && mount --bind scratch root/tmp
cd root && pivot_root . old && umount --lazy /old && cd /work
exec env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root DEBIAN_FRONTEND=noninteractive \
    sh -ec "$2"
"""

INSTALL = "apt-get -qq update && apt-get -qq install --no-install-recommends >/dev/null"
MAIN_JOB = "run --mode exact -o report.json -- python3 leaky_pool.py ./libcodec.so --seconds 4"


def debian_sources():
    """This machine's mirror for each suite of Debian 12."""
    command = ["apt-get", "indextargets", "--format", "$(CODENAME) $(REPO_URI)", "Origin: Debian"]
    return dict(line.split() for line in subprocess.check_output(command, text=True).splitlines())


@pytest.fixture(scope="session")
def bare_root(tmp_path_factory):
    root, sources = tmp_path_factory.mktemp("debian"), debian_sources()
    root.chmod(0o755)
    command = ["debootstrap", "--variant=minbase", "bookworm", root, sources["bookworm"]]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    lines = [f"deb {mirror} {suite} main\n" for suite, mirror in sources.items()]
    (root / "etc/apt/sources.list").write_text("".join(lines))
    for path in filter(os.path.exists, NETWORK_SETTINGS):
        shutil.copy(path, root / path[1:])
    yield root
    shutil.rmtree(root)


class Machine:
    def __init__(self, bare_root, folder):
        self.bare_root, self.folder, self.files = bare_root, folder, folder / "files"
        for name in ("upper", "work", "root", "files", "scratch"):
            (folder / name).mkdir()
        (folder / "scratch").chmod(0o1777)
        self.copy_in(SOURCES / "leaky_pool.py", WORKLOADS / "libcodec.so")

    def copy_in(self, *paths):
        for path in paths:
            shutil.copy(path, self.files)

    def run(self, script):
        command = ["unshare", "--mount", "sh", "-ec", ENTER, "sh", self.bare_root, script]
        done = subprocess.run(
            command, cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-4000:]
        return done.stdout

    def check_main_job(self, memwatch):
        self.run(f"{INSTALL} python3; {memwatch} doctor; {memwatch} {MAIN_JOB}")
        report = Report.read(self.files / "report.json")
        leaks = [site for w in report.workers for site in report.sites(w["pid"], "decode_frame")]
        (site,) = (site for site in leaks if site["domain"] == "heap")
        assert site["live_bytes"] == site["live_count"] * 50_000 > 0
        assert report.stack(site)["frames"][0]["file"] == "codec.c"


@pytest.fixture
def machine(bare_root, tmp_path):
    yield Machine(bare_root, tmp_path)
    shutil.rmtree(tmp_path)


def test_static_binary(machine):
    machine.copy_in(BUILD / "static" / "memwatch")
    machine.check_main_job("./memwatch")


def test_debian_package(machine):
    machine.copy_in(max(BUILD.glob("memwatch_*.deb"), key=lambda deb: deb.stat().st_mtime))
    machine.run(f"{INSTALL} ./memwatch_*.deb; memwatch doctor")
    machine.check_main_job("memwatch")
    machine.run("dpkg --purge memwatch; test ! -e /usr/bin/memwatch")


def test_fresh_clone_with_the_readmes_two_commands(machine):
    subprocess.run(["git", "clone", "-q", f"file://{ROOT}", machine.files / "clone"], check=True)
    demo = machine.run(f"{INSTALL} make; cd clone; make demo")
    assert "decode_frame (codec.c:" in demo

    machine.run("cd clone; make install")
    machine.check_main_job("memwatch")

    # CLONE_PYTEST_FLAGS can choose among the tests, which together take minutes.
    flags = os.environ.get("CLONE_PYTEST_FLAGS", "")
    totals = machine.run(f"cd clone; make test PYTEST_FLAGS='{flags}'").splitlines()[-1]
    print(totals)
    assert re.fullmatch(r"[1-9]\d* passed, 0 failed", totals)
