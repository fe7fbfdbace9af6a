"""JVM frames, on Debian's JDK. tests/real/check_runtimes.py covers other versions."""

import pytest
from runtime_checks import JAVA, check_java_tells_the_same


# With -Xbatch a hot method is sure to be compiled before the workload ends.
@pytest.mark.parametrize("flags", [[], ["-Xbatch"]], ids=["plain", "batch"])
def test_every_call_path_is_one_site_as_the_jvm_tells_it(play, tmp_path, flags):
    check_java_tells_the_same(play, tmp_path, JAVA, flags)
