"""What the machine must offer: start-up refuses without it, and `doctor` says how to mend it."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from breakpoints import patched_bytes
from harness import LIBRARIES, PYTHON, ROOT, WORKLOADS, memwatch, with_mounts
from test_bad_input import check_refusal

LOCKED_DOWN = (
    "mount -t tmpfs none /sys/kernel/security && "
    "echo 'none integrity [confidentiality]' >/sys/kernel/security/lockdown"
)
FAULTY_RELEASE = "6.11.0-9-generic"


def on_release(release):
    """A stand-in for another kernel: only its name changes."""
    return with_mounts(
        f"mount -t tmpfs none /mnt && echo {release} >/mnt/release && "
        "mount --bind /mnt/release /proc/sys/kernel/osrelease"
    )


def doctor(*arguments, status=0, **options):
    """Returns (verdict, subject, text) for each check."""
    result = memwatch("doctor", *arguments, **options)
    assert (result.returncode, result.stderr) == (status, ""), result.stdout
    lines = re.findall(r"^  (\w+) +(\S+(?: \S+)*)  +(.*)$", result.stdout, re.M)
    assert all("; " in text for verdict, _, text in lines if verdict == "FAIL")
    return lines


def said(lines, verdict, subject):
    return [text for *key, text in lines if key == [verdict, subject]]


@pytest.mark.parametrize(
    ("prefix", "subject", "phrase"),
    [
        (on_release("6.0.19"), "kernel", "Linux 6.0.19 is too old; boot 6.1 or later"),
        (on_release("5.15.0-91-generic"), "kernel", "too old"),
        (["setpriv", "--bounding-set=-sys_admin"], "privileges", "CAP_SYS_ADMIN"),
        (["unshare", "--map-root-user"], "privileges", "user namespace"),
        (with_mounts("mount -t tmpfs none /sys/kernel/btf"), "BTF", "CONFIG_DEBUG_INFO_BTF"),
        (["unshare", "--pid", "--fork"], "/proc", "another PID namespace"),
        (with_mounts("mount -t tmpfs none /sys/bus"), "uprobes", "CONFIG_UPROBE_EVENTS"),
        (with_mounts(LOCKED_DOWN), "lockdown", "lockdown=integrity"),
        (["prlimit", "--nofile=40"], "open files", "ulimit -Hn"),
    ],
)
def test_a_missing_prerequisite_is_named(tmp_path, prefix, subject, phrase):
    check_refusal(memwatch("run", "--", "touch", tmp_path / "ran", prefix=prefix), 1, phrase)
    assert not (tmp_path / "ran").exists()

    ((_, failed, text),) = (line for line in doctor(prefix=prefix, status=1) if line[0] == "FAIL")
    assert failed == subject
    assert phrase in text


def test_an_old_kernel_can_be_tried_anyway():
    prefix = ["env", "MEMWATCH_ANY_KERNEL=1", *on_release("5.14.0-503.el9")]
    assert memwatch("run", "--", "true", prefix=prefix).returncode == 0


def test_a_seccomp_target_gets_no_probes_where_they_would_crash_it(start, watch):
    free, filtered = start("tree", "hold", 5), start("sandboxed", WORKLOADS / "tree", "hold", 5)
    prefix = on_release(FAULTY_RELEASE)
    watching = watch(f"{free.pid},{filtered.pid}", "--mode", "exact", prefix=prefix)
    assert patched_bytes(filtered.pid) == []
    free.advance("done"), filtered.advance("done")

    report = watching.stop()
    assert report.live(free.pid, "hold_bytes") == (5, 1)
    assert report.blind("probe-failed", filtered.pid)
    assert "upgrade to Linux 6.12.14" in watching.err.read_text()
    assert "gets no probes" in said(doctor("-p", filtered.pid, prefix=prefix), "warn", "seccomp")[1]


def test_doctor_passes_this_machine_and_warns_of_few_descriptors():
    lines = doctor(prefix=["prlimit", "--nofile=1000"])

    assert said(lines, "ok", "BPF")
    assert "ulimit" in said(lines, "warn", "open files")[0]


def test_doctor_names_the_allocators_and_attaches_nothing(start):
    job = start("tree", "hold", 1, env={"LD_PRELOAD": str(LIBRARIES / "libjemalloc.so.2")})
    lines = doctor("-p", job.pid)

    assert {"glibc, in libc.so.6", "jemalloc, in libjemalloc.so.2"} <= set(
        said(lines, "ok", "allocator")
    )
    assert said(lines, "ok", "CUDA") == ["not loaded"]
    assert patched_bytes(job.pid) == []


def test_doctor_names_python_and_the_jvm(start, tmp_path):
    python = start(PYTHON, "-uc", "print('ready 0'); input()")
    source = tmp_path / "Idle.java"
    source.write_text(
        "class Idle { public static void main(String[] words) throws Exception {"
        ' System.out.println("ready 0"); System.in.read(); } }'
    )
    java = start(shutil.which("java"), source)
    lines = doctor("-p", f"{python.pid},{java.pid}")

    assert said(lines, "ok", "runtime") == ["Python, in python3.11", "HotSpot, in libjvm.so"]


def test_doctor_names_pools_and_cuda(start):
    own = start("pools/pool_user", "leak", "plain")
    cuda = start(ROOT / "build/cuda/via_driver", "family")
    spec = "name={},alloc=BufferPool::{},size=arg2,free=Pool::release,ptr=arg2"
    pools = ["--pool", spec.format("mine", "acquire"), "--pool", spec.format("typo", "aquire")]
    lines = doctor("-p", own.pid, *pools)

    assert said(lines, "ok", "pool") == ["mine, in pool_user"]
    assert "(typo)" in said(lines, "warn", "pool-not-found")[0]
    assert said(doctor("-p", cuda.pid), "ok", "CUDA") == ["allocation calls, in libcuda.so.1"]


def test_doctor_gives_the_remedy_for_a_stripped_program_and_escapes_its_name(start, tmp_path):
    program = tmp_path / "a\x1b[2Jb"
    subprocess.run(["objcopy", "-S", WORKLOADS / "accounting-static", program], check=True)
    lines = doctor("-p", start(program, "family").pid)

    assert "run a build with symbols" in said(lines, "warn", "no-allocator")[0]
    assert "a\\x1b[2Jb" in said(lines, "ok", "command")[0]


def test_doctor_fails_for_a_process_that_is_not_there():
    beyond = int(Path("/proc/sys/kernel/pid_max").read_text()) + 1
    assert "no process has PID" in said(doctor("-p", beyond, status=1), "FAIL", "process")[0]
