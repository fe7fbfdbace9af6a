"""Saved reports open whole, whatever they went through; a broken one is refused by its cause."""

import copy
import gzip
import json
import os
import shutil
import subprocess

import jsonschema
import made_reports as made
import pytest
from harness import MEMWATCH, memwatch
from saved import (
    FIXTURE,
    SCHEMA,
    assert_holds,
    output_of,
    reread,
    save,
    validate,
    with_stacks_in_place,
)
from terminal import Terminal
from test_bad_input import check_refusal
from test_pools import SPECS

STORY = json.dumps(made.story(), indent=1)


@pytest.fixture
def story(tmp_path):
    return save(tmp_path / "story.json", made.story())


def test_every_member_is_read(story):
    again = reread(story)

    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    validate(again)
    assert_holds(with_stacks_in_place(again), with_stacks_in_place(made.story()))


def test_a_real_report_is_valid_and_is_written_again_byte_for_byte(start, watch):
    job, other = start("pools/pool_user", "flush", "malloc"), start("stacks", "many-stacks", 20)
    watching = watch(f"{job.pid},{other.pid}", "--mode", "exact", "--pool", SPECS["malloc"])
    job.advance("served"), other.advance("done"), other.end()
    report = watching.stop()

    validate(report.data)
    assert report.worker(job.pid)["pools"][0]["miss_sites"]
    assert report.data["hosts"][0]["name"] == os.uname().nodename
    assert f"--pool {SPECS['malloc']}" in report.data["hosts"][0]["settings"]["command_line"]
    assert output_of("report", watching.path, "--format=json") == watching.path.read_text()
    summary = output_of("report", watching.path).partition("\n\n")[2]
    assert watching.out.read_text().endswith(summary)


def test_the_report_of_version_1_opens_whole():
    """A real OOM kill, as 0.1.0 recorded it. Never change the file: every release must open it."""
    original = json.loads(FIXTURE.read_text())
    validate(original)
    del original["version"], original["coverage"]
    for worded_anew in original["events"] + original["blind_spots"]:
        del worded_anew["summary"]

    assert_holds(with_stacks_in_place(reread(FIXTURE)), with_stacks_in_place(original))
    assert "The OOM killer ended PID 152 at 54s" in output_of("report", FIXTURE)


def test_the_required_members_are_enough(tmp_path):
    data = made.report([made.worker(7, made.site(9, 1234))], [made.stack(9, "keep", "main")])
    validate(data)
    path = save(tmp_path / "r.json", data)

    assert reread(path)["workers"][0]["heap"]["live_bytes"] == 1234
    assert "keep (codec.c:10)" in output_of("report", path)


def jq(*arguments):
    return lambda text: subprocess.check_output(["jq", *arguments], input=text.encode())


@pytest.mark.parametrize(
    "convert",
    [
        pytest.param(jq("-S", "."), id="jq-sorted"),
        pytest.param(jq("-c", ".stacks |= reverse"), id="jq-compact"),
        pytest.param(jq("--tab", '(.. | objects) += {later: [{"}": "]\\""}]}'), id="unknown"),
        pytest.param(lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), id="notepad"),
        pytest.param(lambda text: text.encode("utf-16"), id="powershell"),
        pytest.param(lambda text: text.encode("utf-16-be"), id="utf-16-be"),
        pytest.param(lambda text: gzip.compress(text.encode()), id="gzip"),
        pytest.param(lambda text: text.replace(": 12000000,", ": 1.2e7,").encode(), id="reals"),
        pytest.param(
            lambda text: text.replace("T04:00:00Z", " 05:00:00.0+01:00").encode(), id="zone"
        ),
    ],
)
def test_other_tools_change_nothing(story, tmp_path, convert):
    path = tmp_path / "converted"
    path.write_bytes(convert(STORY))

    assert path.read_bytes() != STORY.encode()
    assert reread(path) == reread(story)


def test_kinds_from_a_later_release_are_counted(tmp_path):
    data = copy.deepcopy(made.story())
    data["findings"][0]["kind"] = data["events"][0]["kind"] = "later"
    data["workers"][0]["sites"][1]["domain"] = "later"
    data["blind_spots"] = [{"kind": "later", "pid": None, "count": 1, "summary": "No TPU probes."}]
    data["memory"]["history"] = [[time, 9 if time == 500 else 1] for time in range(1000)]
    again = reread(save(tmp_path / "r.json", data))

    assert again["findings"][0]["summary"] == made.LEAK["summary"]
    assert [(spot["kind"], spot["count"], spot["detail"]) for spot in again["blind_spots"]] == [
        ("newer-report", 1, "No TPU probes."),
        ("newer-report", 3, 'such as domain "later"'),
    ]
    history = again["memory"]["history"]
    assert (len(history) <= 120, history[-1][0], max(size for _, size in history)) == (True, 999, 9)


def changed(old, new):
    assert old in STORY
    return STORY.replace(old, new, 1).encode()


BROKEN = {
    "is empty": b" \n",
    "is truncated": STORY[:2000].encode(),
    "truncated gzip": gzip.compress(STORY.encode())[:-20],
    "damaged gzip": gzip.compress(STORY.encode())[:-8] + bytes(8),
    "UTF-16 that is truncated": STORY.encode("utf-16")[:-1],
    "not a memwatch report, which is a JSON object": b"\x7fELF",
    "not a memwatch report: its .schema": b'{"name": "package"}',
    "schema memwatch/2": b'{"workers": 5, "schema": "memwatch/2"}',
    "more text follows": STORY.encode() * 2,
    "line 3: not valid JSON": changed('"findings":', '"findings"'),
    "a NUL byte": changed('"leak",', '"leak",\0'),
    "unable to decode byte 0xe9": changed("gpu-1", "?").replace(b"?", b"\xe9"),
    "limit of 64 levels": b'{"later": ' + b"[" * 1_000_000,
    ".workers is missing": b'{"schema": "memwatch/1"}',
    ".workers should be an array": b'{"schema": "memwatch/1", "workers": {}}',
    ".workers[0].pid has the wrong type": changed('"pid": 4312', '"pid": "4312"'),
    ".workers[0].resident.rss_bytes is negative": changed('"rss_bytes": 9', '"rss_bytes": -9'),
    ".workers[0].sites[1].stack refers to stack 33,": changed('"stack": 3', '"stack": 33'),
    ".findings[0].stack refers to stack 0,": changed('"stack": 1', '"stack": 0'),
    ".stacks[4].id is 4, which another": changed('"id": 5', '"id": 4'),
    ".stacks[0].frames[0].line has the wrong type": changed('"line": 10', '"line": 1.5'),
    ".workers[0].host refers to host 3": changed('"ppid": 1', '"host": 3'),
    "live_bytes is too large": changed('"live_bytes": 1200000000', '"live_bytes": 1e30'),
    ".started_at should be a time": changed("2026-01-31T", "31/01/2026 "),
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_file_is_refused_by_its_cause(tmp_path, cause):
    (tmp_path / "bad.json").write_bytes(BROKEN[cause])

    check_refusal(memwatch("report", "bad.json", cwd=tmp_path), 1, "bad.json", cause)


def test_what_is_no_file_of_a_reports_size_is_refused(story, tmp_path):
    with (tmp_path / "huge").open("wb") as huge:
        huge.truncate(1_000_000_001)

    check_refusal(memwatch("view", tmp_path / "huge"), 1, "larger than the limit of 1.0 GB")
    check_refusal(memwatch("report", "/dev/zero"), 1, "not a memwatch report")
    check_refusal(memwatch("report", story, tmp_path), 1, "Is a directory")
    check_refusal(memwatch("diff", story, tmp_path / "none"), 1, "none: No such file")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("report", "no report to read"),
        ("diff a", "takes two files"),
        ("diff a b --format html", "can't write html"),
        ("report a --format yaml", "give text, json, html, pprof or folded"),
        ("report a --domain heap", "--format pprof"),
        ("report a --format folded --domain stack", "cuda-device"),
        ("report a -p 1", "--pid is for watching"),
        ("view a -o b", "writes no file"),
        ("run --format html -- true", "for saved reports"),
        ("run --max-report 20 -- true", "from 1MB to 1GB"),
        ("report a -o flame.svg", "no format ends as flame.svg does"),
        ("report a -o b.json.gz", "no format ends as b.json.gz does"),
        ("run -o a --metrics-file a -- true", "the same file"),
    ],
)
def test_wrong_usage(words, cause, tmp_path):
    check_refusal(memwatch(*words.split(), cwd=tmp_path), 2, cause)


def test_a_report_is_not_replaced_by_its_own_export(story):
    check_refusal(memwatch("report", story, "-o", story), 1, "would replace the report")
    assert json.loads(story.read_text()) == made.story()


def test_reading_needs_no_root_and_takes_standard_input(story, tmp_path):
    program = os.open(shutil.copy(MEMWATCH, tmp_path), os.O_RDONLY)
    command = [f"/proc/self/fd/{program}", "report", "-"]
    options = {"user": 65534, "group": 65534, "pass_fds": [program], "text": True}
    text = subprocess.check_output(command, input=STORY, **options)
    os.close(program)

    assert text == output_of("report", story) == output_of("view", story)


def test_view_says_why_it_could_not_write(story):
    to_a_full_disk = ["sh", "-c", 'exec "$@" > /dev/full', "sh"]

    check_refusal(memwatch("view", story, prefix=to_a_full_disk), 1, "No space left")


def test_view_shows_the_dashboard(story, cleanup):
    screen = Terminal([MEMWATCH, "view", story], columns=120, lines=40)
    cleanup.callback(screen.close)

    screen.wait_for("4312", "OOM kill", "decode_frame", "Quit")
    screen.type("q")
    assert screen.wait_for_exit() == 0
