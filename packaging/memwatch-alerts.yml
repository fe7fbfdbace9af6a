# Prometheus alert rules for memwatch's --metrics-file. Add this file to `rule_files`.
# The metrics file outlives memwatch, so most rules ask whether it is still watching.
groups:
  - name: memwatch
    rules:
      - alert: MemwatchLeak
        expr: |
          memwatch_finding_growth_bytes_per_second{kind!="delayed-free"} > 1e6 / 60
            and on (instance, watch) memwatch_watching == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.role }} grows by {{ $value | humanize }}B/s ({{ $labels.kind }}).

      - alert: MemwatchLimitNear
        expr: |
          memwatch_limit_eta_seconds < 3600
            and on (instance, watch) memwatch_watching == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.watch }} will reach its memory limit in {{ $value | humanizeDuration }}.

      - alert: MemwatchOomKill
        expr: time() - memwatch_last_oom_kill_timestamp_seconds < 3600
        labels:
          severity: critical
        annotations:
          summary: The OOM killer ended a worker of {{ $labels.role }}.

      - alert: MemwatchBlind
        expr: |
          memwatch_blind_spot{grave="true"}
            and on (instance, watch) memwatch_watching == 1
        for: 15m
        labels:
          severity: info
        annotations:
          summary: memwatch can't see all of {{ $labels.watch }} ({{ $labels.kind }}).

      - alert: MemwatchStalled
        expr: |
          time() - memwatch_last_update_timestamp_seconds > 300
            and on (instance, watch) memwatch_watching == 1
        labels:
          severity: warning
        annotations:
          summary: memwatch stopped updating {{ $labels.watch }} without finishing.
