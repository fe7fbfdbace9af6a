"""The stated limits hold, and past them memwatch degrades in the open."""

import pytest
from harness import wait_until

QUIETLY = ("-i", "1h")  # these reports are large, so only the final one is written


def test_5_million_blocks_and_50_large_ones(start, watch):
    job = start("accounting", "many-blocks", 5_000_000)
    watching = watch(job.pid)
    job.advance("full")

    report = watching.stop()
    assert report.live(job.pid, "keep_small_blocks") == (160_000_000, 5_000_000)
    assert report.live(job.pid, "keep_large_blocks") == (50_000_000, 50)


def test_past_the_block_limit_small_blocks_are_estimated(start, watch):
    job = start("accounting", "many-blocks", 400_000)
    watching = watch(job.pid, "--max-blocks", 100_000)
    job.advance("full")

    report = watching.sync()
    small = report.site(job.pid, "keep_small_blocks")
    assert small["estimated"]
    # The standard deviation is 1.1%.
    assert small["live_bytes"] == pytest.approx(400_000 * 32, rel=0.08)
    assert report.live(job.pid, "keep_large_blocks") == (50_000_000, 50)
    assert report.blind("blocks-sampled", job.pid) > 250_000
    assert "raise --max-blocks" in watching.err.read_text()

    job.advance("done")
    assert watching.stop().live(job.pid, "keep_small_blocks") == (0, 0)


def test_blocks_of_exited_workers_make_room(start, watch):
    first = start("accounting", "many-blocks", 9000)
    later = [start("accounting", "many-blocks", 9000) for _ in range(8)]
    watching = watch(",".join(str(job.pid) for job in [first, *later]), "--max-blocks", 10_000)
    first.advance("full")
    first.close()

    def next_worker_is_exact():
        for _ in range(20):
            watching.sync()
        job = later.pop()
        job.advance("full")
        site = watching.sync().site(job.pid, "keep_small_blocks")
        job.close()
        return not site["estimated"] and site["live_count"] == 9000

    wait_until(next_worker_is_exact, "a sweep")
    assert watching.stop().live(first.pid, "keep_small_blocks") == (9000 * 32, 9000)


def test_250_000_stacks(play):
    report, pid = play("stacks", "many-stacks", 250_000, flags=(*QUIETLY, "--max-report", "1GB"))

    sites = report.sites(pid, "follow_path")
    assert len({site["stack"] for site in sites}) == 250_000
    assert {(site["live_bytes"], site["live_count"]) for site in sites} == {(10, 1)}
    assert report.blind_kinds() == {"late-attach"}


def test_past_the_stack_limit_bytes_are_kept_without_stacks(play):
    report, pid = play("stacks", "many-stacks", 5000, flags=("--max-stacks", 1000))

    named = len(report.sites(pid, "follow_path"))
    (unnamed,) = (s for s in report.ledger(pid) if not report.stack(s)["frames"])
    assert named >= 1000
    assert unnamed["live_count"] == report.blind("stack-table-full", pid) == 5000 - named
    assert report.stack(unnamed)["cut"] == "not-recorded"
    assert report.live(pid, "keep_large_block") == (1_000_000, 1)
    assert report.worker(pid)["heap"]["live_bytes"] == 5000 * 10 + 1_000_000


def test_empty_stacks_are_reclaimed(start, watch):
    job = start("stacks", "passing-stacks", 600)
    watching = watch(job.pid, "--max-stacks", 1000)
    rounds = 0

    def has_named_the_limit_three_times_over():
        nonlocal rounds
        rounds += 1
        job.advance("round")
        for _ in range(10):
            report = watching.sync()
        assert report.worker(job.pid)["heap"]["live_bytes"] == rounds * 77
        return rounds * 601 - report.blind("stack-table-full") > 3000

    wait_until(has_named_the_limit_three_times_over, "slots to be reused")
