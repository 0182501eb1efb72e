groups:
  - name: robopg-server
    rules:
      - alert: RobopgServerDown
        expr: up{job="robopg-server"} == 0
        for: 30s
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.instance }} does not answer." }

      - alert: RobopgServerSlow
        expr: histogram_quantile(0.99, rate(robopg_server_request_seconds_bucket[2m])) > 0.005
        for: 2m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} takes over 5 ms for more than 1% of its requests." }

      - alert: RobopgServerNearlyFull
        expr: robopg_server_streams > 0.9 * robopg_server_max_streams
        for: 1m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} has over 90% of its --max-streams." }

      - alert: RobopgServerFailing
        expr: increase(robopg_server_errors_total{code="INTERNAL"}[10m]) > 0
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.instance }} failed to answer. Its log says why." }

      - alert: RobopgClientsRefused
        expr: increase(robopg_server_refused_total{reason!="stopping"}[10m]) > 0
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} refused a client: {{ $labels.reason }}." }

      - alert: RobopgPolicyRefused
        expr: increase(robopg_server_policy_loads_total{outcome="refused"}[10m]) > 0
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} refused a policy file. robopg status says why." }

      - alert: RobopgCertificateExpiring
        expr: >-
          (robopg_server_certificate_expiry_timestamp_seconds or robopg_driver_certificate_expiry_timestamp_seconds)
          - time() < 30 * 86400
        labels: { severity: warning }
        annotations: { summary: "The certificate of {{ $labels.instance }} expires within 30 days." }

  - name: robopg-driver
    rules:
      - alert: RobopgArmFault
        expr: robopg_driver_state{state="fault"} == 1
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.instance }} has a fault, and waits for a reset." }

      # People start and stop drivers, so one that is down matters only for a while.
      - alert: RobopgDriverGone
        expr: up{job="robopg-driver"} == 0 and max_over_time(up[10m]) == 1
        for: 30s
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} has gone. Unless it was parked, its arm still has torque on." }

      - alert: RobopgMissedTicks
        expr: rate(robopg_driver_missed_ticks_total[2m]) > 0.01 * rate(robopg_driver_ticks_total[2m])
        for: 1m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} misses over 1% of its ticks." }

      - alert: RobopgLateReplies
        expr: rate(robopg_driver_late_replies_total[2m]) > 0.01 * rate(robopg_driver_round_trip_seconds_count[2m])
        for: 1m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} brakes for over 1% of its replies, which come too late." }

      - alert: RobopgServerUnreachable
        expr: robopg_driver_server_up == 0
        for: 1m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} gets no answer from {{ $labels.server }}." }

      - alert: RobopgVersionRefused
        expr: increase(robopg_driver_rollouts_total{outcome="refused"}[10m]) > 0
        labels: { severity: warning }
        annotations: { summary: "A new version does not fit the arm of {{ $labels.instance }}, which keeps the old one." }

      - alert: RobopgOutOfRange
        expr: increase(robopg_driver_out_of_range_total[10m]) > 0
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} has had a joint or a goal beyond what its policy was trained on." }

      - alert: RobopgGoalsMissed
        expr: >-
          increase(robopg_driver_episodes_total{outcome="timed_out"}[15m]) > 2.5 and ignoring (outcome)
          increase(robopg_driver_episodes_total{outcome="timed_out"}[15m])
          > ignoring (outcome) increase(robopg_driver_episodes_total{outcome="reached"}[15m]) / 4
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} misses over a fifth of its goals." }
