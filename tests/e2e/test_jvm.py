"""JVM frames, on Debian's JDK. tests/real/check_runtimes.py covers other versions."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from observer import has_settled, is_long_healthy, observe, summaries
from runtime_checks import (
    JAVA,
    check_finding,
    check_java_tells_the_same,
    check_jvm_figures,
    java_command,
)

# A hot method is then sure to be compiled in time, and the class archive to be mapped read-only.
STRICT = "-Xbatch", "-XX:+UnlockDiagnosticVMOptions", "-XX:ArchiveRelocationMode=0"


@pytest.mark.parametrize("flags", [(), STRICT], ids=["plain", "strict"])
def test_every_call_path_is_one_site_as_the_jvm_tells_it(play, tmp_path, flags):
    check_java_tells_the_same(play, tmp_path, JAVA, flags)


def test_the_jvms_own_memory_is_as_it_tells_it(start, watch):
    check_jvm_figures(start, watch, JAVA)


GROWING = "undisposed", "buffers-kept", "phantom", "buffers-dropped"
HEALTHY = "scoped", "buffer-reused"


@pytest.fixture(scope="module")
def reports_of(tmp_path_factory):
    """Trends take time, so all the jobs run at once, in the default mode."""
    folder = tmp_path_factory.mktemp("handles")
    ends = dict.fromkeys(GROWING, has_settled) | dict.fromkeys(HEALTHY, is_long_healthy)
    with ThreadPoolExecutor(len(ends)) as threads:
        runs = {
            name: threads.submit(observe, folder / name, java_command(JAVA, "Handles", name), end)
            for name, end in ends.items()
        }
    return lambda name: runs[name].result()[1]


@pytest.mark.xdist_group("handles")
@pytest.mark.parametrize("name", ["undisposed", "buffers-kept"])
def test_native_memory_that_java_never_frees_is_a_leak_at_its_caller(reports_of, name):
    finding = check_finding(reports_of(name), "leak", "Handles.step", "java/Handles.java", name)

    assert finding["domain"] == "heap"
    assert "while the Java heap is flat" in finding["summary"]


@pytest.mark.xdist_group("handles")
@pytest.mark.parametrize("name", ["phantom", "buffers-dropped"])
def test_native_memory_that_collections_free_is_a_delayed_free(reports_of, name):
    check_finding(reports_of(name), "delayed-free", "Handles.step", "java/Handles.java", name)


@pytest.mark.xdist_group("handles")
@pytest.mark.parametrize("name", HEALTHY)
def test_native_memory_that_is_closed_or_reused_gives_no_finding(reports_of, name):
    assert not summaries(reports_of(name))
    assert reports_of(name)[-1].data["verdict"] == "healthy"
