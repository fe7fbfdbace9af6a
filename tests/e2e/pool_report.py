"""Questions that tests ask about the pools in a report."""


def pool_of(report, pid, name, device="host"):
    pools = report.worker(pid)["pools"]
    found = [pool for pool in pools if (pool["name"], pool["device"]) == (name, device)]
    assert len(found) == 1, f"no one {name} on {device} in {pools}; {report.data['blind_spots']}"
    return found[0]


def totals(pool):
    return pool["in_use_bytes"], pool["held_bytes"]


def add_up(rows, *fields):
    return tuple(sum(row[field] for row in rows) for field in fields)


def asked_by(report, pid, name, function):
    """Bytes and blocks in use that `function` asked the pool for."""
    sites = [s for s in report.sites(pid, function) if (s["domain"], s["pool"]) == ("pool", name)]
    return add_up(sites, "live_bytes", "live_count")


def grown_by(report, pool, function):
    """Bytes and buffers that the pool holds because of `function`'s misses."""
    sites = [site for site in pool["miss_sites"] if function in report.functions(site)]
    return add_up(sites, "held_bytes", "count")


def events_of(report, pid, name, kind):
    return [
        e for e in report.data["events"] if (e["pid"], e["pool"], e["kind"]) == (pid, name, kind)
    ]


def flushed(report, pid, name):
    """Bytes and buffers released. A stall can split a flush, so all are added up."""
    return add_up(events_of(report, pid, name, "pool-flush"), "bytes", "count")
