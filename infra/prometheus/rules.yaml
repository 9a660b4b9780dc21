# Findings go straight to Alertmanager. These rules say when volstate may be missing some.
groups:
  - name: volstate
    rules:
      - alert: VolstateDown
        expr: absent(up{job="volstate"} == 1)
        # Shorter than the five minutes after which volstate's own alerts lapse.
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No volstate monitor answers. Its alerts will end without the volumes recovering.

      - alert: VolstateStoreUnreadable
        expr: up{job="volstate"} == 1 unless on (job, instance) volstate_open_findings
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot read its store, so it raises and resolves nothing."

      - alert: VolstateClusterNotJudged
        expr: time() - max by (cluster) (volstate_clock_timestamp_seconds) > 300
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Cluster {{ $labels.cluster }} lags by over five minutes: a source or the monitor is behind."

      - alert: VolstateRulesNotJudged
        # A late clock has the alert above, and a silent collector or a failing monitor is a finding.
        expr: max by (cluster, reason) (volstate_not_judged{rule!="", reason!~"behind|silent|monitor-failing"})
        # A first list may take ten minutes.
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Rules are not judged in {{ or $labels.cluster `any cluster` }} ({{ $labels.reason }}). The inspector says which, and what to do."

      - alert: VolstateFactsSetAside
        # increase() alone would not see what was counted before the first scrape.
        expr: >-
          sum(
            increase(volstate_facts_set_aside_total[1h]) > 0
            or (volstate_facts_set_aside_total > 0 unless volstate_facts_set_aside_total offset 1h)
          )
        labels: { severity: warning }
        annotations:
          summary: The monitor failed on some facts and left them out, so findings may be wrong. Its log has their offsets.

      - alert: VolstateLagging
        expr: sum by (stage, topic) (volstate_lag_records) > 10000
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.stage }} stage is over 10,000 records behind on {{ $labels.topic }}."

      - alert: VolstateRecordsLost
        # The series begins with the first gap, which increase() alone would not see.
        expr: >-
          sum by (topic) (
            increase(volstate_gap_records_total[1h]) > 0
            or (volstate_gap_records_total > 0 unless volstate_gap_records_total offset 1h)
          )
        labels: { severity: warning }
        annotations:
          summary: "Kafka deleted records of {{ $labels.topic }} before volstate read them."

      - alert: VolstateRecordsUnreadable
        expr: >-
          sum(rate(volstate_records_total{result="unreadable"}[10m]))
          / sum(rate(volstate_records_total[10m])) > 0.05
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over 5% of the input cannot be read. The dead-letter topic has the records.

      - alert: VolstateDeliveryFailing
        expr: >-
          sum by (sink) (rate(volstate_deliveries_total{result="failed"}[5m])) > 0
          or max by (sink) (volstate_sink_paused) == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Deliveries to {{ $labels.sink }} keep failing."

      # A healthy provision, resize or snapshot can take minutes.
      - alert: VolstateStepsSlow
        expr: >-
          histogram_quantile(0.9,
            sum by (step, driver, le) (
              rate(volstate_step_duration_seconds_bucket{step=~"attach|mount|detach"}[30m]))) > 60
          and sum by (step, driver) (increase(volstate_step_duration_seconds_count[30m])) >= 10
        for: 15m
        labels: { severity: info }
        annotations:
          summary: "Over a tenth of the {{ $labels.step }} steps of {{ $labels.driver }} take more than a minute."
