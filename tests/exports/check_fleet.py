"""The metrics, the alert rules and the unit, under Debian's own node exporter and promtool."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import urllib.request
from pathlib import Path

from harness import ROOT, WORKLOADS, Job, Watch, wait_until
from test_pools import SPECS

TOOLS = ROOT / "build" / "prometheus" / "usr" / "bin"
RULES = ROOT / "packaging" / "memwatch-alerts.yml"


def check(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def start_exporter(stack, folder):
    """Returns a function that scrapes it."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    flags = ["--collector.disable-defaults", "--collector.textfile"]
    flags += [f"--collector.textfile.directory={folder}", f"--web.listen-address={address}"]
    exporter = subprocess.Popen([TOOLS / "prometheus-node-exporter", *flags])
    stack.callback(exporter.wait), stack.callback(exporter.kill)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def scrape():
        assert exporter.poll() is None
        with contextlib.suppress(OSError), direct.open(f"http://{address}/metrics") as page:
            return page.read().decode()
        return ""

    return scrape


def watch(stack, folder, name, *command):
    job = stack.enter_context(contextlib.closing(Job(command)))
    job.expect("ready")
    arguments = ["-p", job.pid, "--mode", "exact", "--pool", SPECS["plain"]]
    watching = Watch(folder / name, [*arguments, "--metrics-file", folder / f"{name}.prom"])
    stack.callback(watching.close)
    watching.wait_until_watching()
    job.go()
    return watching


def test_node_exporter_serves_two_jobs(tmp_path):
    odd_name = shutil.copy(WORKLOADS / "accounting", tmp_path / os.fsdecode(b'a"}\\\n\xff'))
    wanted = [
        r'^memwatch_pool_in_use_bytes{device="host",pool="mine",.*watch="pools"} 3.006e\+06$',
        r'^memwatch_findings{kind="leak",role="a\\"}.*,watch="leaky"} 1$',
        r'^memwatch_limit_eta_seconds{watch="leaky"} ',
    ]
    with contextlib.ExitStack() as stack:
        scrape = start_exporter(stack, tmp_path)
        watch(stack, tmp_path, "pools", WORKLOADS / "pools" / "pool_user", "flush", "plain")
        leaky = watch(stack, tmp_path, "leaky", odd_name, "steady-leak", 1_000_000)
        wait_until(lambda: all(re.search(one, scrape(), re.M) for one in wanted), wanted)
        page = scrape()
        descriptors = Path(f"/proc/{leaky.process.pid}/fd").iterdir()
        sockets = [one for one in descriptors if one.is_socket()]

    assert "\nnode_textfile_scrape_error 0\n" in page
    assert (page.count("\nmemwatch_watching{"), sockets) == (2, [])
    assert "pid=" not in page
    for path in tmp_path.glob("*.prom"):
        assert check(TOOLS / "promtool", "check", "metrics", input=path.read_text()) == ""


def test_alert_rules():
    source = (ROOT / "user" / "export" / "metrics.c").read_text()

    assert "SUCCESS" in check(TOOLS / "promtool", "check", "rules", RULES)
    assert "SUCCESS" in check(
        TOOLS / "promtool", "test", "rules", Path(__file__).with_name("alerts_test.yml")
    )
    for name in re.findall(r"memwatch_(\w+)", RULES.read_text()):
        assert f'{{"{name}",' in source


def test_systemd_accepts_the_unit(tmp_path):
    unit = shutil.copy(ROOT / "packaging" / "memwatch@.service", tmp_path / "memwatch@job.service")

    assert check("systemd-analyze", "verify", "--man=no", unit) == ""
