# promtool test rules infra/prometheus/rules.test.yaml
rule_files: [rules.yaml]
evaluation_interval: 1m

tests:
  - name: one monitor of two is enough
    interval: 1m
    input_series:
      - series: 'up{job="volstate", instance="a"}'
        values: 1x4 0x20
      - series: 'up{job="volstate", instance="b"}'
        values: 1x9 0x15
    alert_rule_test:
      - { eval_time: 9m, alertname: VolstateDown, exp_alerts: [] }
      - eval_time: 13m
        alertname: VolstateDown
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: "No volstate monitor answers. Its alerts will end without the volumes recovering."

  - name: a monitor that answers without a count of findings has lost its store
    interval: 1m
    input_series:
      - series: 'up{job="volstate", instance="a"}'
        values: 1x30
      - series: 'volstate_open_findings{job="volstate", instance="a", rule="volume-lost"}'
        values: 0x9 stale
    alert_rule_test:
      - { eval_time: 9m, alertname: VolstateStoreUnreadable, exp_alerts: [] }
      - eval_time: 16m
        alertname: VolstateStoreUnreadable
        exp_alerts:
          - exp_labels: { severity: critical, job: volstate, instance: a }
            exp_annotations:
              summary: "a cannot read its store, so it raises and resolves nothing."

  - name: only the cluster whose clock has stopped is late
    interval: 1m
    input_series:
      - series: 'volstate_clock_timestamp_seconds{cluster="east"}'
        values: 0+60x30
      - series: 'volstate_clock_timestamp_seconds{cluster="west"}'
        values: 0+60x5 300x25
    alert_rule_test:
      - { eval_time: 10m, alertname: VolstateClusterNotJudged, exp_alerts: [] }
      - eval_time: 17m
        alertname: VolstateClusterNotJudged
        exp_alerts:
          - exp_labels: { severity: warning, cluster: west }
            exp_annotations:
              summary: "Cluster west lags by over five minutes: a source or the monitor is behind."

  - name: lag adds up over partitions, and a burst is no lag
    interval: 1m
    input_series:
      - series: 'volstate_lag_records{stage="ingest", topic="input", partition="0"}'
        values: 6000x30
      - series: 'volstate_lag_records{stage="ingest", topic="input", partition="1"}'
        values: 6000x30
      - series: 'volstate_lag_records{stage="monitor", topic="facts", partition="0"}'
        values: 90000x5 0x25
    alert_rule_test:
      - { eval_time: 5m, alertname: VolstateLagging, exp_alerts: [] }
      - eval_time: 16m
        alertname: VolstateLagging
        exp_alerts:
          - exp_labels: { severity: warning, stage: ingest, topic: input }
            exp_annotations:
              summary: "The ingest stage is over 10,000 records behind on input."

  - name: the first gap and a later one each alert for an hour
    interval: 1m
    input_series:
      - series: 'volstate_gap_records_total{topic="input"}'
        values: _x5 40x90 70x10
    alert_rule_test:
      - { eval_time: 4m, alertname: VolstateRecordsLost, exp_alerts: [] }
      - eval_time: 6m
        alertname: VolstateRecordsLost
        exp_alerts:
          - exp_labels: { severity: warning, topic: input }
            exp_annotations:
              summary: "Kafka deleted records of input before volstate read them."
      - { eval_time: 80m, alertname: VolstateRecordsLost, exp_alerts: [] }
      - eval_time: 100m
        alertname: VolstateRecordsLost
        exp_alerts:
          - exp_labels: { severity: warning, topic: input }
            exp_annotations:
              summary: "Kafka deleted records of input before volstate read them."

  - name: a few unreadable records are tolerated
    interval: 1m
    input_series:
      - series: 'volstate_records_total{result="recognised"}'
        values: 0+100x60
      - series: 'volstate_records_total{result="unreadable"}'
        values: 0+1x30 60+30x30
    alert_rule_test:
      - { eval_time: 30m, alertname: VolstateRecordsUnreadable, exp_alerts: [] }
      - eval_time: 55m
        alertname: VolstateRecordsUnreadable
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "Over 5% of the input cannot be read. The dead-letter topic has the records."

  - name: a short outage of a sink does not alert
    interval: 1m
    input_series:
      - series: 'volstate_deliveries_total{sink="webhook", result="failed"}'
        values: 0+4x30
      - series: 'volstate_deliveries_total{sink="alertmanager:a:9093", result="failed"}'
        values: 0+4x2 8x28
    alert_rule_test:
      - { eval_time: 6m, alertname: VolstateDeliveryFailing, exp_alerts: [] }
      - eval_time: 12m
        alertname: VolstateDeliveryFailing
        exp_alerts:
          - exp_labels: { severity: warning, sink: webhook }
            exp_annotations:
              summary: "Deliveries to webhook keep failing."

  - name: a driver is slow only over enough steps, of a kind that should be quick
    interval: 1m
    input_series:
      - series: 'volstate_step_duration_seconds_bucket{step="snapshot", driver="slow", le="60"}'
        values: 0x60
      - series: 'volstate_step_duration_seconds_bucket{step="snapshot", driver="slow", le="120"}'
        values: 0+2x60
      - series: 'volstate_step_duration_seconds_bucket{step="snapshot", driver="slow", le="+Inf"}'
        values: 0+2x60
      - series: 'volstate_step_duration_seconds_count{step="snapshot", driver="slow"}'
        values: 0+2x60
      - series: 'volstate_step_duration_seconds_bucket{step="attach", driver="slow", le="60"}'
        values: 0+1x60
      - series: 'volstate_step_duration_seconds_bucket{step="attach", driver="slow", le="120"}'
        values: 0+2x60
      - series: 'volstate_step_duration_seconds_bucket{step="attach", driver="slow", le="+Inf"}'
        values: 0+2x60
      - series: 'volstate_step_duration_seconds_count{step="attach", driver="slow"}'
        values: 0+2x60
      - series: 'volstate_step_duration_seconds_bucket{step="attach", driver="quick", le="60"}'
        values: 0+2x60
      - series: 'volstate_step_duration_seconds_bucket{step="attach", driver="quick", le="120"}'
        values: 0+2x60
      - series: 'volstate_step_duration_seconds_bucket{step="attach", driver="quick", le="+Inf"}'
        values: 0+2x60
      - series: 'volstate_step_duration_seconds_count{step="attach", driver="quick"}'
        values: 0+2x60
      - series: 'volstate_step_duration_seconds_bucket{step="attach", driver="rare", le="60"}'
        values: 0x60
      - series: 'volstate_step_duration_seconds_bucket{step="attach", driver="rare", le="120"}'
        values: 0+0.1x60
      - series: 'volstate_step_duration_seconds_bucket{step="attach", driver="rare", le="+Inf"}'
        values: 0+0.1x60
      - series: 'volstate_step_duration_seconds_count{step="attach", driver="rare"}'
        values: 0+0.1x60
    alert_rule_test:
      - eval_time: 40m
        alertname: VolstateStepsSlow
        exp_alerts:
          - exp_labels: { severity: info, step: attach, driver: slow }
            exp_annotations:
              summary: "Over a tenth of the attach steps of slow take more than a minute."

  - name: a sink that has stopped trying is failing too
    interval: 1m
    input_series:
      - series: 'volstate_sink_paused{instance="a", sink="webhook"}'
        values: 1x30
      - series: 'volstate_sink_paused{instance="a", sink="alertmanager:a:9093"}'
        values: 1x2 0x27
    alert_rule_test:
      - eval_time: 20m
        alertname: VolstateDeliveryFailing
        exp_alerts:
          - exp_labels: { severity: warning, sink: webhook }
            exp_annotations:
              summary: "Deliveries to webhook keep failing."

  - name: one alert for each lasting reason that has none of its own
    interval: 1m
    input_series:
      - series: 'volstate_not_judged{instance="a", cluster="east", rule="detach-stalled", reason="forbidden"}'
        values: 1x19 stale
      - series: 'volstate_not_judged{instance="b", cluster="east", rule="double-attach", reason="forbidden"}'
        values: 1x19 stale
      - series: 'volstate_not_judged{instance="a", cluster="west", rule="volume-lost", reason="listing"}'
        values: 1x9 stale
      - series: 'volstate_not_judged{instance="a", cluster="north", rule="volume-lost", reason="silent"}'
        values: 1x30
      - series: 'volstate_not_judged{instance="a", cluster="south", reason="forbidden"}'
        values: 1x30
    alert_rule_test:
      - { eval_time: 9m, alertname: VolstateRulesNotJudged, exp_alerts: [] }
      - eval_time: 16m
        alertname: VolstateRulesNotJudged
        exp_alerts:
          - exp_labels: { severity: warning, cluster: east, reason: forbidden }
            exp_annotations:
              summary: "Rules are not judged in east (forbidden). The inspector says which, and what to do."
      - { eval_time: 22m, alertname: VolstateRulesNotJudged, exp_alerts: [] }

  - name: having no cluster at all is told too
    interval: 1m
    input_series:
      - series: 'volstate_not_judged{instance="a", rule="volume-lost", reason="no-cluster"}'
        values: 1x20
    alert_rule_test:
      - eval_time: 16m
        alertname: VolstateRulesNotJudged
        exp_alerts:
          - exp_labels: { severity: warning, reason: no-cluster }
            exp_annotations:
              summary: "Rules are not judged in any cluster (no-cluster). The inspector says which, and what to do."

  - name: a fact that was set aside is told for an hour, even from before the first scrape
    interval: 1m
    input_series:
      - series: 'volstate_facts_set_aside_total{instance="a"}'
        values: 1x99 2x99
      - series: 'volstate_facts_set_aside_total{instance="b"}'
        values: 0x199
    alert_rule_test:
      - eval_time: 5m
        alertname: VolstateFactsSetAside
        exp_alerts: &setAside
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "The monitor failed on some facts and left them out, so findings may be wrong. Its log has their offsets."
      - { eval_time: 90m, alertname: VolstateFactsSetAside, exp_alerts: [] }
      - { eval_time: 105m, alertname: VolstateFactsSetAside, exp_alerts: *setAside }
      - { eval_time: 190m, alertname: VolstateFactsSetAside, exp_alerts: [] }
