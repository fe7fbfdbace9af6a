"""memwatch@.service under a real systemd, in the test machine. Part of `make test-fleet`."""

import json

import pytest
from harness import MEMWATCH, ROOT
from report import Report

# systemd gets namespaces of its own, and knows no units but these.
SET_UP = f"""
mkdir -p /tmp/units/train.service.wants /tmp/var/lib /tmp/bin && cd /tmp/units
cp {ROOT}/packaging/memwatch@.service . && ln -s {MEMWATCH} /tmp/bin/memwatch
ln -s ../memwatch@.service train.service.wants/memwatch@train.service
for name in sysinit basic; do printf '[Unit]\nDefaultDependencies=no\n' > $name.target; done
cat > /tmp/job <<'END'
until grep -qs '_watching{{.* 1$' /var/lib/prometheus/node-exporter/train.prom; do sleep 1; done
dd if=/dev/zero of=/dev/null bs=200M count=1
END
printf '[Service]\nMemoryMax=12M\nExecStart=/bin/sh /tmp/job\n' > train.service
cat > /tmp/boot <<'END'
mkdir -p /run /var && mount -t tmpfs none /run && mount --bind /tmp/var /var
umount /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup
mount --bind /tmp/bin /usr/local/bin
container=test SYSTEMD_UNIT_PATH=/tmp/units exec /lib/systemd/systemd --unit=train.service
END
"""

RUN = """
boot='echo 0 > {cgroup}/cgroup.procs && exec unshare --cgroup sh -e /tmp/boot'
unshare --pid --kill-child --mount-proc sh -c "$boot" >/tmp/log 2>&1 &
for _ in $(seq 150); do
    grep -qs '_watching{{.* 0$' /tmp/var/lib/prometheus/node-exporter/train.prom && break
    sleep 1
done
kill -9 $!
cat /tmp/var/lib/memwatch/train-*Z.json || {{ cat /tmp/log >&2; exit 1; }}
"""


@pytest.mark.only_on("6.12")
def test_the_unit_records_a_services_oom_kill(vm):
    vm.shell(SET_UP)
    report = Report(json.loads(vm.shell(RUN.format(cgroup=vm.cgroup()))))

    assert report.data["final"], str([(w["command"], w["exit"]) for w in report.workers])
    (victim,) = (w for w in report.workers if w["exit"] and w["exit"]["reason"] == "oom-kill")
    assert victim["command"].startswith("dd")
    assert "memwatch_last_oom_kill" in vm.shell("cat /tmp/var/lib/prometheus/*/train.prom")
