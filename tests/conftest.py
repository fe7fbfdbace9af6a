"""Ends every run with one line of totals."""


def pytest_unconfigure(config):
    if hasattr(config, "workerinput"):  # one of several runners
        return
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    failed = len(stats.get("failed", [])) + len(stats.get("error", []))
    print(f"{len(stats.get('passed', []))} passed, {failed} failed")
