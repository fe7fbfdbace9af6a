"""Prints each check's figures at the end, as the table of docs/stress.md."""

import pytest
from e2e.conftest import cleanup, play, start, watch  # noqa: F401


@pytest.fixture
def record(record_property):
    return lambda strain, outcome: record_property("stress", (strain, outcome))


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.stats.get("passed", []):
        for name, figures in report.user_properties:
            if name == "stress":
                terminalreporter.write_line(f"| {figures[0]} | {figures[1]} |")
