# promtool test rules deploy/prometheus/rules.test.yml
rule_files: [rules.yml]
tests:
  - name: one instance down pages nobody, and all of them do
    interval: 1m
    input_series:
      - { series: 'up{job="sendledger",instance="a"}', values: 0x10 }
      - { series: 'up{job="sendledger",instance="b"}', values: 1x4 0x5 }
    alert_rule_test:
      - { eval_time: 4m, alertname: SendledgerDown }
      - eval_time: 8m
        alertname: SendledgerDown
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: "No Sendledger process answers, or its database is unreachable." }

  - name: a stalled loop is one alert, however many instances report it
    interval: 1m
    input_series:
      - { series: 'sendledger_pass_age_seconds{loop="poll",instance="a"}', values: 0+60x10 }
      - { series: 'sendledger_pass_age_seconds{loop="poll",instance="b"}', values: 0+60x10 }
      - { series: 'sendledger_pass_age_seconds{loop="retention",instance="a"}', values: 60x10 }
    alert_rule_test:
      - { eval_time: 5m, alertname: SendledgerLoopStalled }
      - eval_time: 8m
        alertname: SendledgerLoopStalled
        exp_alerts:
          - exp_labels: { severity: critical, loop: poll }
            exp_annotations: { summary: The poll loop has not finished a pass for five minutes. }

  - name: what could not be told to a channel or to the app
    interval: 1m
    input_series:
      - { series: sendledger_alert_notices_failing, values: 1x10 }
      - { series: 'sendledger_undelivered_webhooks{state="pending"}', values: 9x10 }
      - { series: 'sendledger_undelivered_webhooks{state="failed"}', values: 0x4 2x5 }
    alert_rule_test:
      - { eval_time: 4m, alertname: SendledgerAlertChannelFailing }
      - { eval_time: 4m, alertname: SendledgerWebhooksUndelivered }
      - eval_time: 6m
        alertname: SendledgerAlertChannelFailing
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: An alert channel is not taking Sendledger's alerts. }
      - eval_time: 6m
        alertname: SendledgerWebhooksUndelivered
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Webhooks to the app were given up on. Replay them from the Webhooks page. }

  - name: Sendledger's own alerts keep their severity
    interval: 1m
    input_series:
      - { series: 'sendledger_alerts_firing{rule="pending_verification_age"}', values: 1 0 }
      - { series: 'sendledger_alerts_firing{rule="review_share"}', values: 1 1 }
    alert_rule_test:
      - eval_time: 0m
        alertname: SendledgerCritical
        exp_alerts:
          - exp_labels: { severity: critical, rule: pending_verification_age }
            exp_annotations:
              summary: pending_verification_age is firing. The Alerts page says who is affected, and why.
      - eval_time: 0m
        alertname: SendledgerWarning
        exp_alerts:
          - exp_labels: { severity: warning, rule: review_share }
            exp_annotations:
              summary: review_share is firing. The Alerts page says who is affected, and why.
      - { eval_time: 1m, alertname: SendledgerCritical }
