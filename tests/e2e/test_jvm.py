"""JVM frames, on Debian's JDK. tests/real/check_runtimes.py covers other versions."""

import pytest
from runtime_checks import JAVA, check_java_tells_the_same, check_jvm_figures

# A hot method is then sure to be compiled in time, and the class archive to be mapped read-only.
STRICT = "-Xbatch", "-XX:+UnlockDiagnosticVMOptions", "-XX:ArchiveRelocationMode=0"


@pytest.mark.parametrize("flags", [(), STRICT], ids=["plain", "strict"])
def test_every_call_path_is_one_site_as_the_jvm_tells_it(play, tmp_path, flags):
    check_java_tells_the_same(play, tmp_path, JAVA, flags)


def test_the_jvms_own_memory_is_as_it_tells_it(start, watch):
    check_jvm_figures(start, watch, JAVA)
