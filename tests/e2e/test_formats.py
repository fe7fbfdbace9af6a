"""What `report` and `diff` make of saved reports."""

import collections
import copy
import json
import re
import subprocess

import made_reports as made
import pytest
from harness import PATIENCE, memwatch
from made_reports import MB
from report import Report
from saved import folded_lines, output_of, reread, save, validate

SAFE_NAME = '</script><b>\\x1b[2J"\\;\\x0a<!--'


@pytest.fixture
def story(tmp_path):
    return save(tmp_path / "story.json", made.story())


def test_text_tells_the_story(story):
    text = output_of("report", story)

    for line in (
        "Recorded from 2026-01-31 04:00:00 UTC in mode auto.",
        "Host gpu-1: Linux 6.12.0, 8 CPUs, 64.0 GB; memwatch 0.1.0",
        "The OOM killer ended PID 4312 at 9m00s: python3 -m loader",
        "Its tightest limit was the cgroup's, of 2.0 GB.",
        "Its memory: 200 MB at 0s, 440 MB at 1m48s, 800 MB at 4m30s, 1.0 GB at 6m18s, 1.4 GB at",
        "Beside it ran 1 worker with 590 MB: PID 4300 590 MB.",
        "leak: Worker 4312 leaks 2.0 MB/s in decode_frame.",
        f"- Its neighbour is {SAFE_NAME}.",
        "Confidence: high",
        "Next step: Free what decode_frame returns.",
        "4312   +1.2 GB: live heap +1.2 GB, freed heap +14.0 MB, shared -4.0 MB",
    ):
        assert line in text
    assert text.replace("\n", "").isprintable()


def test_text_keeps_the_users_line_in_sight(tmp_path):
    """However deep the interpreter is, and in however many ways the leak touches its pages."""
    interpreter = [made.frame(f"step_{i}", module="python3.12") for i in range(20)]
    own = [made.managed("python", name, "app.py", 6) for name in ("row", "serve")]
    stacks = [made.stack(n, *interpreter[n:], *own) for n in range(1, 9)] + [made.stack(9, "other")]
    pages = [made.site(n, 2 * MB, "pages") for n in range(2, 9)]
    worker = made.worker(1, made.site(1, 14 * MB), *pages, made.site(9, MB))
    new = save(tmp_path / "new.json", made.report([worker], stacks))
    old = save(tmp_path / "old.json", made.report([], []))

    for text in (output_of("report", new), output_of("diff", old, new)):
        assert re.search(r"\(19 frames of plumbing\)\n +row \(app.py:6\)\n +serve ", text)
        assert "[pages]" not in text
        assert re.search(r"other \(codec.c:10\)\n +\.\.\. 7 more stacks\n", text)


def test_a_deep_library_leaves_room_for_the_users_line(tmp_path):
    library = [f"step_{i}" for i in range(30)]
    own = [made.managed("python", name, "app.py", 6) for name in ("row", "serve")]
    data = made.report([made.worker(1, made.site(1, MB))], [made.stack(1, *library, *own)])
    text = output_of("report", save(tmp_path / "deep.json", data))

    assert re.search(r"step_7 .*\n +\(22 more library frames\)\n +row .*\n +serve ", text)


@pytest.mark.parametrize("profile", ["folded", "pprof"])
def test_a_profile_that_lacks_most_of_the_memory_says_so(tmp_path, profile):
    """A busy worker's heap is known only by what one window has left."""
    sites = made.site(1, MB, as_of_seconds=5), made.site(1, 60 * MB, "pages", detail="heap")
    path = save(tmp_path / "r.json", made.report([made.worker(1, *sites)], [made.stack(1, "f")]))
    command = "report", path, "--format", profile, "-o", tmp_path / "profile"

    assert re.search("only 1.0 MB.* 60.0 MB; try --domain pages", memwatch(*command).stderr)
    assert memwatch(*command, "--domain", "pages").stderr == ""


@pytest.mark.parametrize(("name", "start"), [("a.pprof", b"\x1f\x8b"), ("a.htm", b"<!DOCTYPE")])
def test_the_ending_chooses_the_format(story, tmp_path, name, start):
    output_of("report", story, "-o", tmp_path / name)

    assert (tmp_path / name).read_bytes().startswith(start)


def test_folded_stacks_count_each_byte_once(story):
    assert folded_lines(story) == {
        "python3 -m loader;main;load (data.py)_[p];decode_frame": 1200 * MB,
        f"python3 -m loader;main;</script><b>;{SAFE_NAME.replace(';', ':')};[estimate]": 100 * MB,
        "python3 -m loader;main;reserve;[mmap]": 40 * MB,
        "java Serve;main;Serve.run_[j];tvm::Alloc(unsigned long);[cuda-device]": 312 * MB,
        "java Serve;[incomplete];libcodec.so+0x1f40": 30 * MB,
    }
    assert folded_lines(story, "--domain", "pool") == {
        "java Serve;main;Serve.run_[j];tvm::Alloc(unsigned long);[tvm.pooled]": 12 * MB
    }
    empty = memwatch("report", story, "--format", "folded", "--domain", "cuda-pinned")
    assert "warning: no stack holds memory in cuda-pinned" in empty.stderr


def test_go_tool_pprof_reads_the_profile(story, tmp_path):
    profile = tmp_path / "heap.pb.gz"
    output_of("report", story, "-o", profile)

    def pprof(*flags):
        command = ["go", "tool", "pprof", "-unit=B", *flags, profile]
        return subprocess.check_output(command, text=True, timeout=PATIENCE)

    def flat(*flags):
        rows = re.findall(r"^ *(\d+)B? +\S+% +\S+% +\S+ +\S+% +(.+)$", pprof("-top", *flags), re.M)
        return {name: int(size) for size, name in rows if int(size)}

    assert flat() == {
        "decode_frame": 1200 * MB,
        "tvm::Alloc(unsigned long)": 312 * MB,
        SAFE_NAME: 100 * MB,
        "reserve": 40 * MB,
        "libcodec.so+0x1f40": 30 * MB,
    }
    assert flat("-inuse_objects", "-focus=decode_frame") == {"decode_frame": 600}
    assert flat("-tagfocus=worker=^4300$", "-tagignore=domain=cuda") == {
        "libcodec.so+0x1f40": 30 * MB
    }
    assert flat("-sample_index=pool_space", "-tagfocus=pool=tvm.pooled") == {
        "tvm::Alloc(unsigned long)": 12 * MB
    }
    raw = pprof("-raw")
    assert all(text in raw for text in ("load /src/data.py:7", "[python]", "[jvm]", "host:[gpu-1]"))


def test_html_has_the_report_and_no_markup_from_it(story):
    page = output_of("report", story, "--format", "html")
    embedded = re.search(r'id="report">(.*?)</script>', page, re.S)[1]

    assert json.loads(embedded) == reread(story)
    assert (page.count("</script>"), page.count("<!--")) == (2, 0)
    assert "<b>" not in page.replace(embedded, "")


def test_reports_of_many_hosts_merge(story, tmp_path):
    later = copy.deepcopy(made.story("gpu-2", "2026-01-31T04:00:54Z"))
    later["roles"].reverse()
    for holder, key in [(r, "id") for r in later["roles"]] + [
        (w, "role") for w in later["workers"]
    ]:
        holder[key] += 10
    later["findings"][0] |= {"bytes_per_second": 3 * MB, "role": 12}
    later["findings"].append(made.LEAK | {"stack": 4, "bytes_per_second": 1})
    paths = [save(tmp_path / "later.json", later), story]
    merged = reread(*paths)
    hosts = [host["name"] for host in merged["hosts"]]
    roles = {role["id"]: role for role in merged["roles"]}

    validate(merged)
    assert (merged["started_at"], merged["duration_seconds"]) == ("2026-01-31T04:00:00Z", 654)
    assert (merged["memory"]["bytes"], len(merged["stacks"])) == (2 * 590 * MB, 5)
    assert [540, (1990 + 1870) * MB] in merged["memory"]["history"]
    kills = [(hosts[e["host"]], e["time"]) for e in merged["events"] if e["kind"] == "oom-kill"]
    assert kills == [("gpu-1", 540), ("gpu-2", 594)]
    assert [roles[w["role"]]["exited"] for w in merged["workers"]] == [2, 2, 0, 0]
    assert [(hosts[f["host"]], f["bytes_per_second"]) for f in merged["findings"]] == [
        ("gpu-2", 3 * MB),
        ("gpu-2", 1),
        ("gpu-1", 2 * MB),
    ]
    assert "in 2 of 2 reports, at +5.0 MB/s in all" in merged["findings"][0]["evidence"][-1]
    assert folded_lines(*paths) == {path: 2 * size for path, size in folded_lines(story).items()}
    assert re.search(r"^gpu-2 +4312 ", output_of("report", *paths), re.M)
    assert reread(save(tmp_path / "merged.json", merged)) == merged


def test_merging_a_run_with_itself_is_warned_of(story):
    assert "are of the same run" in memwatch("report", story, story).stderr


def test_diff_matches_stacks_by_name(tmp_path):
    def version(name, line, suffix, library, sizes):
        nameless = made.frame(None, None, file=None, module=library, address=hex(line))
        stacks = [
            made.stack(line + 1, made.frame(f"keep{suffix}", line), *[nameless] * line, "main"),
            made.stack(line + 2, made.frame("cache", line), "main"),
            made.stack(line + 3, made.managed("python", "<module>", f"{name}.py", 1)),
            made.stack(line + 4, made.frame("steady", line), "main"),
        ]
        sites = [made.site(line + 1 + i, size) for i, size in enumerate(sizes)]
        workers = [made.worker(line, *sites), made.worker(line + 1, made.site(line + 1, MB))]
        return save(tmp_path / name, made.report(workers, stacks))

    old = version("old", 1, "", "libffi.so.7", [500_000, 9 * MB, 1, 7])
    new = version("new", 3, ".isra.0", "libffi.so.8.1", [32 * MB, 2 * MB, 2, 7])
    data = json.loads(output_of("diff", old, new, "--format", "json"))
    text = output_of("diff", old, new)

    assert [(c["old_bytes"], c["new_bytes"]) for c in data["changes"]] == [
        (1_500_000, 33 * MB),
        (0, 2),
        (1, 0),
        (9 * MB, 2 * MB),
    ]
    assert "  +24.5 MB   10.5 MB   35.0 MB  heap\n" in text
    assert "GREW\n  +31.5 MB    1.5 MB   33.0 MB  keep.isra.0 (codec.c:3)\n" in text
    assert "SHRANK\n   -7.0 MB    9.0 MB    2.0 MB  cache (codec.c:3)\n" in text
    assert "No stack grew." in output_of("diff", old, old)


def test_diff_of_two_real_builds(play, tmp_path):
    """gcc's and clang's builds differ in every address. The paths differ only in their lines."""
    paths = []
    for program, count in (("stacks", 2), ("stacks-clang", 5)):
        report, _ = play(program, "many-stacks", count, flags=("--mode", "exact"))
        paths.append(save(tmp_path / program, report.data))

    data = json.loads(output_of("diff", *paths, "--format", "json"))
    heap = [(c["old_bytes"], c["new_bytes"]) for c in data["changes"] if c["domain"] == "heap"]
    assert heap == [(20, 50)]


def totals(data):
    sums = collections.Counter()
    for worker in data["workers"]:
        state = worker["exit"] is None
        sums[state, "rss"] += worker["resident"]["rss_bytes"]
        sums[state, "held"] += sum(pool["held_bytes"] for pool in worker["pools"])
        for site in worker["sites"]:
            for field in ("live_bytes", "live_count", "bytes_per_second"):
                sums[state, site["domain"], site["pool"], field] += site[field]
    return sums


@pytest.mark.parametrize("name", ["plain", "\x01\N{SNOWMAN}" * 100], ids=["plain", "escaped"])
def test_a_month_is_folded_to_the_limit_with_totals_intact(tmp_path, name):
    data = made.long_run(workers=400, sites=30, stacks=1500, depth=8)
    data["workers"][-1]["exit"] = {"reason": "oom-kill", "code": 9}
    for stack in data["stacks"]:
        stack["frames"].append(made.frame(name))
    path, small = save(tmp_path / "month.json", data), tmp_path / "small.json"
    output_of("report", path, "--max-report", "1MB", "-o", small)
    report = Report.read(small)
    kept = [worker["pid"] for worker in report.workers]

    assert 500_000 < small.stat().st_size <= MB
    assert totals(report.data) == totals(data)
    assert (kept[:4], kept[-2:]) == ([1000, 1001, 1002, 1003], [1399, 0])
    assert report.blind("workers-folded") == 400 - (len(kept) - 1)
    assert report.blind("sites-folded") > 1000
    assert report.data["findings"][0]["summary"] == made.LEAK["summary"]
    leak, *_, other = (s for s in report.worker(1000)["sites"] if s["domain"] == "heap")
    assert (leak["live_bytes"], len(report.functions(leak))) == (500 * MB, 9)
    assert report.stack(other)["cut"] == "folded"
    assert sum(report.stack(s)["complete"] for s in report.worker(1399)["sites"]) >= 25
    assert output_of("report", small, "--format", "json") == small.read_text()
