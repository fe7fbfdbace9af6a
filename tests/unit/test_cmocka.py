"""Runs each cmocka program, as released and under ASan and UBSan."""

import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent


@pytest.mark.parametrize("build", ["release", "sanitized"])
@pytest.mark.parametrize("name", sorted(source.stem for source in HERE.glob("test_*.c")))
def test_program(name, build):
    program = HERE.parents[1] / "build" / "unit" / build / name
    result = subprocess.run([program], capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "[  PASSED  ]" in result.stderr
