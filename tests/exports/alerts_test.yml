# For `promtool test rules`. "done" has finished, and its stale figures must raise nothing.
rule_files:
  - ../../packaging/memwatch-alerts.yml
tests:
  - interval: 1m
    input_series:
      - {series: 'memwatch_watching{watch="train"}', values: 1x90}
      - {series: 'memwatch_watching{watch="done"}', values: 0x90}
      - {series: 'memwatch_last_update_timestamp_seconds{watch="train"}', values: 0+60x30 1800x59}
      - {series: 'memwatch_last_update_timestamp_seconds{watch="done"}', values: 0x90}
      - series: 'memwatch_finding_growth_bytes_per_second{watch="train",role="w",kind="leak"}'
        values: 2000000x90
      - series: 'memwatch_finding_growth_bytes_per_second{watch="train",role="slow",kind="leak"}'
        values: 100x90
      - series: 'memwatch_finding_growth_bytes_per_second{watch="done",role="w",kind="leak"}'
        values: 2000000x90
      - {series: 'memwatch_limit_eta_seconds{watch="train"}', values: 4200-60x60}
      - {series: 'memwatch_limit_eta_seconds{watch="done"}', values: 5x90}
      - {series: 'memwatch_last_oom_kill_timestamp_seconds{watch="done",role="w"}', values: 0x90}
      - {series: 'memwatch_blind_spot{watch="train",kind="no-allocator",grave="true"}', values: 1x90}
      - {series: 'memwatch_blind_spot{watch="train",kind="late-attach",grave="false"}', values: 1x90}
    alert_rule_test:
      - {eval_time: 10m, alertname: MemwatchLeak}
      - eval_time: 20m
        alertname: MemwatchLeak
        exp_alerts:
          - exp_labels: {severity: warning, watch: train, role: w, kind: leak}
            exp_annotations: {summary: w grows by 2MB/s (leak).}
      - {eval_time: 10m, alertname: MemwatchLimitNear}
      - eval_time: 20m
        alertname: MemwatchLimitNear
        exp_alerts:
          - exp_labels: {severity: critical, watch: train}
            exp_annotations: {summary: train will reach its memory limit in 50m 0s.}
      - eval_time: 1m
        alertname: MemwatchOomKill
        exp_alerts:
          - exp_labels: {severity: critical, watch: done, role: w}
            exp_annotations: {summary: The OOM killer ended a worker of w.}
      - {eval_time: 70m, alertname: MemwatchOomKill}
      - eval_time: 20m
        alertname: MemwatchBlind
        exp_alerts:
          - exp_labels: {severity: info, watch: train, kind: no-allocator, grave: "true"}
            exp_annotations: {summary: memwatch can't see all of train (no-allocator).}
      - {eval_time: 30m, alertname: MemwatchStalled}
      - eval_time: 40m
        alertname: MemwatchStalled
        exp_alerts:
          - exp_labels: {severity: warning, watch: train}
            exp_annotations: {summary: memwatch stopped updating train without finishing.}
