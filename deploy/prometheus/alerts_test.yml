# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'vowq_queue_oldest_age_seconds{queue="stuck"}', values: 0+60x30}
      - {series: 'vowq_queue_messages{queue="stuck",state="ready"}', values: 5x30}
      - {series: 'vowq_queue_paused{queue="stuck"}', values: 0x30}
      - {series: 'vowq_queue_exits_total{queue="stuck",exit="deleted"}', values: 7x30}
      - {series: 'vowq_queue_oldest_age_seconds{queue="busy"}', values: 0+60x30}
      - {series: 'vowq_queue_messages{queue="busy",state="ready"}', values: 5x30}
      - {series: 'vowq_queue_paused{queue="busy"}', values: 0x30}
      - {series: 'vowq_queue_exits_total{queue="busy",exit="deleted"}', values: 0+1x30}
    alert_rule_test:
      - eval_time: 20m
        alertname: VowqQueueStuck
        exp_alerts:
          - exp_labels: {severity: warning, queue: stuck}
            exp_annotations: {summary: "Messages wait in stuck, and none is being deleted"}
  - interval: 1m
    input_series:
      - {series: 'vowq_schedule_last_skip_timestamp_seconds{instance="restarted"}', values: _x4 290x30}
      - {series: 'vowq_schedule_last_skip_timestamp_seconds{instance="well"}', values: 0x35}
    alert_rule_test:
      - eval_time: 10m
        alertname: VowqScheduleSkipped
        exp_alerts:
          - exp_labels: {severity: warning, instance: restarted}
            exp_annotations: {summary: "restarted has skipped occurrences of a schedule"}
      - {eval_time: 25m, alertname: VowqScheduleSkipped, exp_alerts: []}
