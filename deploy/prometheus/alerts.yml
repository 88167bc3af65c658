# Alert rules for vowq. docs/operations.md says what to do about each.
groups:
  - name: vowq
    rules:
      - alert: VowqDown
        expr: up{job="vowq"} == 0 or vowq_ready == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} does not serve calls"
      - alert: VowqDiskFull
        expr: vowq_disk_full == 1
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} has no room on disk for sends"
      - alert: VowqDiskFillingUp
        expr: predict_linear(vowq_disk_free_bytes[30m], 4 * 3600) < 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The disk of {{ $labels.instance }} will be full within four hours"
      - alert: VowqDamagedMessages
        expr: increase(vowq_queue_exits_total{exit="damaged"}[1h]) > 0
        labels: {severity: page}
        annotations:
          summary: "The disk has damaged messages of {{ $labels.queue }}"
      - alert: VowqDamagedTopicMessages
        expr: increase(vowq_topic_exits_total{exit="damaged"}[1h]) > 0
        labels: {severity: page}
        annotations:
          summary: "The disk has damaged messages of the topic {{ $labels.topic }}"
      - alert: VowqCheckpointsFail
        expr: increase(vowq_checkpoint_failures_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot take checkpoints, so it frees no space"
      - alert: VowqSlowSyncs
        expr: histogram_quantile(0.99, rate(vowq_sync_duration_seconds_bucket[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Syncs on {{ $labels.instance }} take over 100 ms"
      - alert: VowqLockHeldLong
        expr: >-
          increase(vowq_lock_held_seconds_count[5m])
          - ignoring (le) increase(vowq_lock_held_seconds_bucket{le="0.1"}[5m]) >= 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "All calls to {{ $labels.instance }} keep stopping for over 100 ms"
      # These show the broker's diagnosis. They leave out the findings that have an alert of their own.
      - alert: VowqQueueInTrouble
        expr: >-
          max by (job, queue, code) (vowq_queue_finding{level="critical",
          code!~"push_failing|cannot_dead_letter|giving_up|losing_messages|timeout_too_short"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.queue }} has {{ $labels.code }}; vowq queue show explains it"
      - alert: VowqQueueFallsBehind
        expr: >-
          max by (job, queue) (vowq_queue_finding{level="warning",code=~"falling_behind|at_rate|at_max_in_flight|group_at_limit|waiting_in_order"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "More comes into {{ $labels.queue }} than gets done"
      - alert: VowqTopicBlocked
        expr: max by (job, topic) (vowq_topic_finding{code=~"subscriber_full|full"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.topic }} refuses sends, because it or a subscriber is full"
      - alert: VowqPushFailing
        expr: max by (job, queue) (vowq_queue_finding{code="push_failing"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A push endpoint of {{ $labels.queue }} is failing"
      - alert: VowqQueueStuck
        expr: >-
          vowq_queue_oldest_age_seconds > 600
          and ignoring (state) vowq_queue_messages{state="ready"} > 0
          and vowq_queue_paused == 0
          and ignoring (exit) increase(vowq_queue_exits_total{exit="deleted"}[10m]) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Messages wait in {{ $labels.queue }}, and none is being deleted"
      - alert: VowqTimeoutTooShort
        expr: increase(vowq_queue_stale_receipts_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Work on {{ $labels.queue }} outlasts its visibility timeout"
      - alert: VowqDeadLetters
        expr: increase(vowq_queue_exits_total{exit="dead_lettered"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.queue }} is dead-lettering messages"
      - alert: VowqExhaustedMessages
        expr: vowq_queue_exhausted_messages > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The dead-letter queue of {{ $labels.queue }} is missing or full"
      - alert: VowqUndeliverable
        expr: increase(vowq_topic_undeliverable_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.topic }} has a subscription whose queue is missing"
      - alert: VowqMessagesWillExpire
        expr: max by (job, queue) (vowq_queue_finding{code="will_expire"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "At its pace, {{ $labels.queue }} will lose messages to its retention"
      - alert: VowqMessagesExpire
        expr: increase(vowq_queue_exits_total{exit="expired"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Retention is removing unfinished messages from {{ $labels.queue }}"
      - alert: VowqScheduleRefused
        expr: vowq_schedules{state="refused"} > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} schedules cannot send; vowq schedule list says why"
      - alert: VowqScheduleSkipped
        expr: vowq_schedule_last_skip_timestamp_seconds > 0 and time() - vowq_schedule_last_skip_timestamp_seconds < 900
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has skipped occurrences of a schedule"
      - alert: VowqRefusesConnections
        expr: increase(vowq_connections_refused_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is at its limit of connections"
      - alert: VowqReloadFailed
        expr: vowq_last_reload_failed == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has refused a reload, so its files are not in force"
      - alert: VowqMemberAway
        expr: vowq_cluster_member_reachable == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The leader does not hear from {{ $labels.member }}"
      - alert: VowqMemberLags
        expr: vowq_cluster_member_lag_batches > 100 and vowq_cluster_member_reachable == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.member }} stays behind the leader"
