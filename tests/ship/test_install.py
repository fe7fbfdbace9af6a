"""make install, the static binary, the man page and the completions."""

import os
import re
import shutil
import subprocess

import pytest
from harness import PATIENCE, ROOT, WORKLOADS
from report import Report

SHARE = ROOT / "build" / "share"
STATIC = ROOT / "build" / "static" / "memwatch"
SOURCE = "".join(path.read_text() for path in (ROOT / "user" / "cli").glob("*.c"))

# From the source, where the generator reads the help: either could miss what the other has.
OPTIONS = set(re.findall(r"""\{(?:0|'\w'), "(--[a-z-]+)",""", SOURCE))
COMMANDS = set(re.findall(r"^int command_(\w+)\(", SOURCE, re.M)) - {"watch"}


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, timeout=PATIENCE, **options)


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def test_install_and_uninstall(tmp_path):
    prefix = tmp_path / "a stage" / "opt"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin" / "neighbour").touch()
    # -o: other tests are running the binary, so it must not be rebuilt now.
    make = ["make", "-C", ROOT, "-o", "build/memwatch", f"DESTDIR={prefix.parent}", "PREFIX=/opt"]
    output_of(*make, "install")

    assert files_under(prefix) >= {
        "bin/memwatch",
        "share/man/man1/memwatch.1",
        "share/bash-completion/completions/memwatch",
        "share/zsh/site-functions/_memwatch",
        "share/doc/memwatch/docs/usage.md",
    }
    assert output_of(prefix / "bin" / "memwatch", "--version").startswith("memwatch ")
    output_of(*make, "uninstall")
    assert files_under(prefix) == {"bin/neighbour"}


def test_static_binary_works_in_a_root_without_libraries(tmp_path):
    shutil.copy(STATIC, tmp_path)
    shutil.copy(WORKLOADS / "accounting-static", tmp_path / "job")
    mounts = "mkdir proc sys dev && for d in proc sys dev; do mount --rbind /$d $d; done"
    command = "chroot . /memwatch run --mode exact -o /report.json -- /job steady-leak 3"
    script = f"{mounts} && exec {command}"
    env = {"PATH": os.environ["PATH"]}
    said = output_of("unshare", "--mount", "sh", "-c", script, cwd=tmp_path, input="\n\n", env=env)

    report = Report.read(tmp_path / "report.json")
    pid = int(said.split()[1])
    assert report.live(pid, "steady_leak") == (60_000, 3)
    assert report.stack(report.site(pid, "steady_leak"))["frames"][0]["file"] == "accounting.c"


def test_man_page_is_sound_and_has_every_option_and_command():
    command = ["groff", "-man", "-Tascii", "-P-cbou", "-ww", SHARE / "memwatch.1"]
    page = subprocess.run(command, capture_output=True, text=True, check=True)
    sections = dict(re.findall(r"^([A-Z][A-Z ]+)\n(.*?)(?=^\S)", page.stdout, re.M | re.S))

    assert page.stderr == ""
    assert {"--pid", "--cgroup"} <= OPTIONS
    assert set(re.findall(r"^ {7}(?:-\w, )?(--[a-z-]+)", sections["OPTIONS"], re.M)) == OPTIONS
    assert set(re.findall(r"memwatch ([a-z]+)", sections["SYNOPSIS"])) == COMMANDS
    assert set(re.findall(r"^ {7}([a-z]+)", sections["COMMANDS"], re.M)) >= COMMANDS
    assert re.findall(r"^ {7}(\d) ", sections["EXIT STATUS"], re.M) == list("0123")


def bash_offers(*words):
    script = (
        'source "$0"; COMP_WORDS=(memwatch "$@"); COMP_CWORD=$#; _memwatch; echo "${COMPREPLY[*]}"'
    )
    return set(output_of("bash", "-c", script, SHARE / "memwatch.bash", *words, cwd=ROOT).split())


def test_bash_completes_every_option_and_command():
    assert bash_offers("--") == OPTIONS
    assert bash_offers("") == COMMANDS


@pytest.mark.parametrize(
    ("words", "offer"),
    [
        (["--mode", "e"], "exact"),
        (["--mode", "=", "e"], "exact"),
        (["-p", ""], "1"),
        (["-o", "Make"], "Makefile"),
        (["--cgroup", "/sys/fs/cg"], "/sys/fs/cgroup"),
        (["run", "--", "pyth"], "python3"),
        (["run", "--", "cat", "READ"], "README.md"),
    ],
)
def test_bash_completes_values(words, offer):
    assert offer in bash_offers(*words)


def zsh_offers(folder, line):
    """Presses Tab in a real zsh, and returns the words that it then shows."""
    shutil.copy(SHARE / "memwatch.zsh", folder / "_memwatch")
    (folder / ".zshrc").write_text(
        f"fpath=({folder} $fpath); autoload compinit; compinit -uD; LISTMAX=1000; LINES=200\n"
        "unsetopt list_ambiguous; finish() { print THE-$((1))-END }\n"
        "zle -N finish; bindkey '^B' finish; PS1=READY\n"
    )
    script = (
        "zmodload zsh/zpty; zpty shell zsh -di; zpty -r shell screen '*READY*';"
        "zpty -wn shell $1$'\\t\\C-b'; zpty -r shell screen '*THE-1-END*'; print -r -- $screen"
    )
    env = os.environ | {"ZDOTDIR": str(folder), "TERM": "vt100"}
    screen = output_of("zsh", "-fc", script, "zsh", line, env=env, cwd=folder)
    return set(re.findall(r"-*[a-z][a-z-]*", re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", " ", screen)))


def test_zsh_completes_every_option_and_command(tmp_path):
    assert zsh_offers(tmp_path, "memwatch --") >= OPTIONS
    assert zsh_offers(tmp_path, "memwatch ") >= COMMANDS
    assert "exact" in zsh_offers(tmp_path, "memwatch --mode ")
