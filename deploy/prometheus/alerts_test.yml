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
  # A follower's full disk keeps its alert on until there is room.
  - interval: 1m
    input_series:
      - {series: 'vowq_disk_full{instance="leader"}', values: 0x70}
      - {series: 'vowq_disk_full{instance="follower"}', values: 1x60 0x10}
      - {series: 'vowq_disk_free_bytes{instance="follower"}', values: 0x70}
      - {series: 'vowq_disk_free_bytes{instance="leader"}', values: 1000-10x70}
    alert_rule_test:
      - eval_time: 59m
        alertname: VowqDiskFull
        exp_alerts:
          - exp_labels: {severity: page, instance: follower}
            exp_annotations: {summary: "follower has no room on disk for sends"}
      - {eval_time: 62m, alertname: VowqDiskFull, exp_alerts: []}
      - eval_time: 59m
        alertname: VowqDiskFillingUp
        exp_alerts:
          - exp_labels: {severity: warning, instance: leader}
            exp_annotations: {summary: "The disk of leader will be full within four hours"}
  # A member that lags for long is told from one that catches up, and from one that is away.
  - interval: 1m
    input_series:
      - {series: 'vowq_cluster_member_lag_batches{member="slow"}', values: 500x10}
      - {series: 'vowq_cluster_member_reachable{member="slow"}', values: 1x10}
      - {series: 'vowq_cluster_member_lag_batches{member="restarted"}', values: 9000x3 2x7}
      - {series: 'vowq_cluster_member_reachable{member="restarted"}', values: 1x10}
      - {series: 'vowq_cluster_member_lag_batches{member="away"}', values: 9000x10}
      - {series: 'vowq_cluster_member_reachable{member="away"}', values: 0x10}
    alert_rule_test:
      - eval_time: 8m
        alertname: VowqMemberLags
        exp_alerts:
          - exp_labels: {severity: warning, member: slow}
            exp_annotations: {summary: "slow stays behind the leader"}
      - eval_time: 8m
        alertname: VowqMemberAway
        exp_alerts:
          - exp_labels: {severity: warning, member: away}
            exp_annotations: {summary: "The leader does not hear from away"}
  # A finding keeps its alert through an election, and one trouble gives one alert.
  - interval: 1m
    input_series:
      - {series: 'vowq_queue_finding{queue="a",code="workers_hang",level="critical",instance="old"}', values: 1x3 stale}
      - {series: 'vowq_queue_finding{queue="a",code="workers_hang",level="critical",instance="new"}', values: _x4 1x16 stale}
      - {series: 'vowq_queue_finding{queue="b",code="push_failing",level="warning",instance="new"}', values: 1x2 stale}
      - {series: 'vowq_queue_finding{queue="b",code="push_failing",level="critical",instance="new"}', values: _x3 1x20}
      - {series: 'vowq_queue_finding{queue="c",code="falling_behind",level="warning",instance="new"}', values: 1x20}
      - {series: 'vowq_queue_finding{queue="d",code="at_rate",level="note",instance="new"}', values: 1x20}
      - {series: 'vowq_topic_finding{topic="t",code="subscriber_full",level="critical"}', values: 1x20}
      - {series: 'vowq_topic_finding{topic="u",code="no_subscriptions",level="note"}', values: 1x20}
    alert_rule_test:
      - eval_time: 6m
        alertname: VowqQueueInTrouble
        exp_alerts:
          - exp_labels: {severity: warning, queue: a, code: workers_hang}
            exp_annotations: {summary: "a has workers_hang; vowq queue show explains it"}
      - {eval_time: 22m, alertname: VowqQueueInTrouble, exp_alerts: []}
      - eval_time: 6m
        alertname: VowqPushFailing
        exp_alerts:
          - exp_labels: {severity: warning, queue: b}
            exp_annotations: {summary: "A push endpoint of b is failing"}
      - {eval_time: 10m, alertname: VowqQueueFallsBehind, exp_alerts: []}
      - eval_time: 16m
        alertname: VowqQueueFallsBehind
        exp_alerts:
          - exp_labels: {severity: warning, queue: c}
            exp_annotations: {summary: "More comes into c than gets done"}
      - eval_time: 6m
        alertname: VowqTopicBlocked
        exp_alerts:
          - exp_labels: {severity: warning, topic: t}
            exp_annotations: {summary: "t refuses sends, because it or a subscriber is full"}
  # A loss that is foreseen alerts through an election, and ends with its finding. A brief one does not alert.
  - interval: 1m
    input_series:
      - {series: 'vowq_queue_finding{queue="slow",code="will_expire",level="warning",instance="old"}', values: 1x3 stale}
      - {series: 'vowq_queue_finding{queue="slow",code="will_expire",level="warning",instance="new"}', values: _x4 1x6 stale}
      - {series: 'vowq_queue_finding{queue="brief",code="will_expire",level="warning",instance="new"}', values: _x4 1x3 stale}
      - {series: 'vowq_queue_finding{queue="other",code="falling_behind",level="warning",instance="new"}', values: 1x20}
    alert_rule_test:
      - eval_time: 6m
        alertname: VowqMessagesWillExpire
        exp_alerts:
          - exp_labels: {severity: warning, queue: slow}
            exp_annotations: {summary: "At its pace, slow will lose messages to its retention"}
      - {eval_time: 12m, alertname: VowqMessagesWillExpire, exp_alerts: []}
  # A counter alerts while it rises, and not for its past.
  - interval: 1m
    input_series:
      - {series: 'vowq_queue_exits_total{queue="bad",exit="damaged"}', values: 0+1x20}
      - {series: 'vowq_queue_exits_total{queue="well",exit="damaged"}', values: 7x20}
      - {series: 'vowq_topic_exits_total{topic="bad",exit="damaged"}', values: 0+1x20}
      - {series: 'vowq_topic_exits_total{topic="well",exit="damaged"}', values: 7x20}
      - {series: 'vowq_checkpoint_failures_total{instance="bad"}', values: 0+1x20}
      - {series: 'vowq_checkpoint_failures_total{instance="well"}', values: 7x20}
      - {series: 'vowq_queue_stale_receipts_total{queue="bad"}', values: 0+1x20}
      - {series: 'vowq_queue_stale_receipts_total{queue="well"}', values: 7x20}
      - {series: 'vowq_queue_exits_total{queue="bad",exit="dead_lettered"}', values: 0+1x20}
      - {series: 'vowq_queue_exits_total{queue="well",exit="dead_lettered"}', values: 7x20}
      - {series: 'vowq_topic_undeliverable_total{topic="bad"}', values: 0+1x20}
      - {series: 'vowq_topic_undeliverable_total{topic="well"}', values: 7x20}
      - {series: 'vowq_queue_exits_total{queue="bad",exit="expired"}', values: 0+1x20}
      - {series: 'vowq_queue_exits_total{queue="well",exit="expired"}', values: 7x20}
      - {series: 'vowq_connections_refused_total{instance="bad"}', values: 0+1x20}
      - {series: 'vowq_connections_refused_total{instance="well"}', values: 7x20}
    alert_rule_test:
      - eval_time: 20m
        alertname: VowqDamagedMessages
        exp_alerts:
          - exp_labels: {severity: page, queue: bad, exit: damaged}
            exp_annotations: {summary: "The disk has damaged messages of bad"}
      - eval_time: 20m
        alertname: VowqDamagedTopicMessages
        exp_alerts:
          - exp_labels: {severity: page, topic: bad, exit: damaged}
            exp_annotations: {summary: "The disk has damaged messages of the topic bad"}
      - eval_time: 20m
        alertname: VowqCheckpointsFail
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: "bad cannot take checkpoints, so it frees no space"}
      - eval_time: 20m
        alertname: VowqTimeoutTooShort
        exp_alerts:
          - exp_labels: {severity: warning, queue: bad}
            exp_annotations: {summary: "Work on bad outlasts its visibility timeout"}
      - eval_time: 20m
        alertname: VowqDeadLetters
        exp_alerts:
          - exp_labels: {severity: warning, queue: bad, exit: dead_lettered}
            exp_annotations: {summary: "bad is dead-lettering messages"}
      - eval_time: 20m
        alertname: VowqUndeliverable
        exp_alerts:
          - exp_labels: {severity: warning, topic: bad}
            exp_annotations: {summary: "bad has a subscription whose queue is missing"}
      - eval_time: 20m
        alertname: VowqMessagesExpire
        exp_alerts:
          - exp_labels: {severity: warning, queue: bad, exit: expired}
            exp_annotations: {summary: "Retention is removing unfinished messages from bad"}
      - eval_time: 20m
        alertname: VowqRefusesConnections
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: "bad is at its limit of connections"}
  # Gauges.
  - interval: 1m
    input_series:
      - {series: 'up{job="vowq",instance="dead"}', values: 0x10}
      - {series: 'up{job="vowq",instance="well"}', values: 1x10}
      - {series: 'vowq_ready{job="vowq",instance="starting"}', values: 0x10}
      - {series: 'vowq_queue_exhausted_messages{queue="q"}', values: 2x10}
      - {series: 'vowq_schedules{state="refused"}', values: 2x6 0x4}
      - {series: 'vowq_schedules{state="active"}', values: 9x10}
      - {series: 'vowq_last_reload_failed{instance="bad"}', values: 1x10}
      - {series: 'vowq_last_reload_failed{instance="mended"}', values: 1x3 0x7}
    alert_rule_test:
      - eval_time: 6m
        alertname: VowqReloadFailed
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: "bad has refused a reload, so its files are not in force"}
      - eval_time: 6m
        alertname: VowqDown
        exp_alerts:
          - exp_labels: {severity: page, job: vowq, instance: dead}
            exp_annotations: {summary: "dead does not serve calls"}
          - exp_labels: {severity: page, job: vowq, instance: starting}
            exp_annotations: {summary: "starting does not serve calls"}
      - eval_time: 6m
        alertname: VowqExhaustedMessages
        exp_alerts:
          - exp_labels: {severity: warning, queue: q}
            exp_annotations: {summary: "The dead-letter queue of q is missing or full"}
      - eval_time: 6m
        alertname: VowqScheduleRefused
        exp_alerts:
          - exp_labels: {severity: warning, state: refused}
            exp_annotations: {summary: "2 schedules cannot send; vowq schedule list says why"}
      - {eval_time: 8m, alertname: VowqScheduleRefused, exp_alerts: []}
  # Histograms.
  - interval: 1m
    input_series:
      - {series: 'vowq_lock_held_seconds_bucket{instance="bad",le="0.1"}', values: 0+90x20}
      - {series: 'vowq_lock_held_seconds_count{instance="bad"}', values: 0+100x20}
      - {series: 'vowq_sync_duration_seconds_bucket{instance="bad",le="0.0512"}', values: 0+90x20}
      - {series: 'vowq_sync_duration_seconds_bucket{instance="bad",le="0.4096"}', values: 0+100x20}
      - {series: 'vowq_sync_duration_seconds_bucket{instance="bad",le="+Inf"}', values: 0+100x20}
      - {series: 'vowq_lock_held_seconds_bucket{instance="well",le="0.1"}', values: 0+100x20}
      - {series: 'vowq_lock_held_seconds_count{instance="well"}', values: 0+100x20}
      - {series: 'vowq_sync_duration_seconds_bucket{instance="well",le="0.0512"}', values: 0+100x20}
      - {series: 'vowq_sync_duration_seconds_bucket{instance="well",le="0.4096"}', values: 0+100x20}
      - {series: 'vowq_sync_duration_seconds_bucket{instance="well",le="+Inf"}', values: 0+100x20}
    alert_rule_test:
      - eval_time: 20m
        alertname: VowqLockHeldLong
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: "All calls to bad keep stopping for over 100 ms"}
      - eval_time: 20m
        alertname: VowqSlowSyncs
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: "Syncs on bad take over 100 ms"}
