"""make test-jvm-soak: a JVM that compiles, unloads and collects all the time is traced exactly."""

import os
import select

from runtime_checks import JAVA, heap_sites, java_command, managed_frames, sites_at, totals

SECONDS = int(os.environ["SOAK_SECONDS"])


def test_a_busy_jvm_survives_and_every_name_is_right(start, watch, tmp_path):
    small = "-Xmx128m", "-XX:ReservedCodeCacheSize=32m"
    job = start(*java_command(JAVA, "Stress", SECONDS, tmp_path, flags=small))
    watching = watch(job.pid, "-i", "5", "--max-report", "1GB")
    job.go()
    select.select([job.process.stdout], [], [], SECONDS)
    classes = job.expect("classes")
    job.expect("done")
    report = watching.stop()
    assert job.end() == 0

    sites = sites_at(report, job.pid, "java/Stress.java", "stress")
    sites = [site for site in sites if "storage_alloc" in report.functions(site)]
    steps = [
        name
        for site in sites
        for name, _, _ in managed_frames(report, site, "jvm")
        if name.startswith("Plugin.step")
    ]
    assert totals(sites) == (333 * classes, classes)
    assert sorted(steps) == [f"Plugin.step{number:06}" for number in range(classes)]

    cuts = [report.stack(site)["cut"] for site in heap_sites(report, job.pid)]
    unread = sum(cut in ("unknown-code", "runtime-frames") for cut in cuts)
    print(f"{classes} classes, {len(cuts)} sites, {unread} of them not walked to the end")
    assert unread < len(cuts) / 50
