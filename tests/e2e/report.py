"""Questions that tests ask of a JSON report."""

import json


class Report:
    def __init__(self, data):
        self.data = data
        self.workers = data["workers"]
        self.stacks = {stack["id"]: stack for stack in data["stacks"]}

    @classmethod
    def read(cls, path):
        return cls(json.loads(path.read_bytes()))

    def worker(self, pid):
        (worker,) = (worker for worker in self.workers if worker["pid"] == pid)
        return worker

    def stack(self, site):
        return self.stacks[site["stack"]]

    def functions(self, site):
        return [frame["function"] for frame in self.stack(site)["frames"]]

    def ledger(self, pid, domain=None):
        """The worker's sites of one domain; by default, of all but mappings and pages."""
        sites = self.worker(pid)["sites"]
        if domain:
            return [site for site in sites if site["domain"] == domain]
        return [site for site in sites if site["domain"] not in ("mmap", "pages")]

    def sites(self, pid, function, domain=None):
        """Of those, the ones that have `function` anywhere in their stack."""
        return [site for site in self.ledger(pid, domain) if function in self.functions(site)]

    def site(self, pid, function):
        (site,) = self.sites(pid, function)
        return site

    def live(self, pid, function):
        """Bytes and blocks under `function`, none of which may be an estimate."""
        sites = self.sites(pid, function)
        assert not any(site["estimated"] for site in sites)
        return sum(site["live_bytes"] for site in sites), sum(site["live_count"] for site in sites)

    def blind(self, kind, pid=None):
        """The total count of a kind of blind spot."""
        spots = self.data["blind_spots"]
        return sum(s["count"] for s in spots if s["kind"] == kind and pid in (None, s["pid"]))

    def blind_kinds(self):
        return {spot["kind"] for spot in self.data["blind_spots"]}

    def complete_share(self, pid):
        sites = self.ledger(pid)
        complete = sum(site["live_bytes"] for site in sites if self.stack(site)["complete"])
        return complete / sum(site["live_bytes"] for site in sites)


def in_order(wanted, functions):
    """Whether all of `wanted` occur in `functions`, in that order."""
    rest = iter(functions)
    return all(name in rest for name in wanted)
