"""What the tests on stand-ins and those on a real GPU share."""

from collections import defaultdict

from harness import EXACT, MEMWATCH, Job, Watch, wait_until

DEVICE, MANAGED, PINNED = "cuda-device", "cuda-managed", "cuda-pinned"


class Launch(Watch):
    """`memwatch run`, which sees a workload from its start. Talk to the workload through `job`."""

    def __init__(self, folder, command, env=None):
        self.path, self.err = folder / "launch.json", folder / "launch.err"
        with self.err.open("w") as err:
            arguments = [MEMWATCH, "run", "-o", self.path, "-i", "0.05", *EXACT, "--", *command]
            self.job = Job(arguments, env, stderr=err)
        self.process = self.job.process

    def wait_until_ready(self):
        """Returns the workload's PID."""
        pid = self.job.expect("ready")
        wait_until(self.path.exists, "the first report")
        return pid

    def after(self, word):
        """Lets the workload run to that checkpoint, and returns the report there."""
        self.job.advance(word)
        return self.sync()

    def close(self):
        self.job.close()


def cuda_sites(report, pid):
    return [site for site in report.worker(pid)["sites"] if site["domain"].startswith("cuda-")]


def user_of(report, site):
    """The workload's `use_` function in the stack of a site or an event, or None."""
    return next((name for name in report.functions(site) if (name or "").startswith("use_")), None)


def cuda_memory(report, pid):
    """All that is live, as {(user, domain, device): (bytes, blocks)}."""
    groups = defaultdict(list)
    for site in cuda_sites(report, pid):
        assert not site["estimated"]
        groups[user_of(report, site), site["domain"], site["device"]].append(site)
    return {
        key: (sum(s["live_bytes"] for s in sites), sum(s["live_count"] for s in sites))
        for key, sites in groups.items()
    }


def failures(report):
    return [event for event in report.data["events"] if event["kind"] == "allocation-failed"]
