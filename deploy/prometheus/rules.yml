# Rules for a job named "sendledger" that scrapes /api/metrics. Every process gives the same numbers, so each rule takes
# the maximum over instances. docs/telemetry.md has the scrape settings.
groups:
  # What Sendledger cannot report through its own channels. Load this group in any case.
  - name: sendledger-watchdog
    rules:
      - alert: SendledgerDown
        expr: absent(up{job="sendledger"} == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No Sendledger process answers, or its database is unreachable.
      - alert: SendledgerLoopStalled
        expr: max by (loop) (sendledger_pass_age_seconds) > 300
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The {{ $labels.loop }} loop has not finished a pass for five minutes.
      - alert: SendledgerAlertChannelFailing
        expr: max(sendledger_alert_notices_failing) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: An alert channel is not taking Sendledger's alerts.
      - alert: SendledgerWebhooksUndelivered
        expr: max(sendledger_undelivered_webhooks{state="failed"}) > 0
        labels: { severity: warning }
        annotations:
          summary: Webhooks to the app were given up on. Replay them from the Webhooks page.

  # A promise that only these totals can check. Load this group in any case.
  - name: sendledger-sign-in
    rules:
      # Against all that was taken in, and not the histogram's own count, so that mail which never goes counts too.
      # Prometheus 3 writes the bucket as 10.0.
      - alert: SendledgerSignInSlow
        expr: |
          max(increase(sendledger_time_to_accept_seconds_bucket{stream="sign-in",le=~"10|10[.]0"}[15m]))
            / max(increase(sendledger_messages_total{stream="sign-in"}[15m])) < 0.95
          and
          max(increase(sendledger_messages_total{stream="sign-in"}[15m]))
            - max(increase(sendledger_time_to_accept_seconds_bucket{stream="sign-in",le=~"10|10[.]0"}[15m])) >= 10
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Only {{ $value | humanizePercentage }} of sign-in mail was accepted within ten seconds.
          runbook: /alerts/runbook#sendledgersigninslow

  # Sendledger's own rules, with their thresholds in sendledger.yaml. Leave this group out if alerts.channels is set.
  - name: sendledger-mail
    rules:
      - alert: SendledgerCritical
        expr: >-
          max by (rule) (sendledger_alerts_firing) > 0
          and on (rule) sendledger_alert_rule_info{severity="critical"}
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.rule }} is firing. The Alerts page says who is affected, and why."
      - alert: SendledgerWarning
        expr: >-
          max by (rule) (sendledger_alerts_firing) > 0
          and on (rule) sendledger_alert_rule_info{severity="warning"}
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.rule }} is firing. The Alerts page says who is affected, and why."
