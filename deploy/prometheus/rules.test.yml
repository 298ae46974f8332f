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
      - { series: 'sendledger_alert_rule_info{rule="pending_verification_age",severity="critical"}', values: 1 1 }
      - { series: 'sendledger_alert_rule_info{rule="review_share",severity="warning"}', values: 1 1 }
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

  - name: slow sign-in mail is one alert from two instances, which ends when the mail is quick again
    interval: 1m
    input_series:
      - { series: 'sendledger_messages_total{stream="sign-in",instance="a"}', values: 0+20x60 }
      - { series: 'sendledger_messages_total{stream="sign-in",instance="b"}', values: 0+20x60 }
      - {
          series: 'sendledger_time_to_accept_seconds_bucket{stream="sign-in",le="10",instance="a"}',
          values: 0+20x20 416+16x19 740+20x19,
        }
      - {
          series: 'sendledger_time_to_accept_seconds_bucket{stream="sign-in",le="10",instance="b"}',
          values: 0+20x20 416+16x19 740+20x19,
        }
      - { series: 'sendledger_time_to_accept_seconds_bucket{stream="sign-in",le="+Inf",instance="a"}', values: 0+20x60 }
    alert_rule_test:
      - { eval_time: 24m, alertname: SendledgerSignInSlow }
      - eval_time: 38m
        alertname: SendledgerSignInSlow
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Only 80% of sign-in mail was accepted within ten seconds.
              runbook: /alerts/runbook#sendledgersigninslow
      - { eval_time: 55m, alertname: SendledgerSignInSlow }

  - name: sign-in mail that is never accepted counts against the share, as Prometheus 3 names the bucket too
    interval: 1m
    input_series:
      - { series: 'sendledger_messages_total{stream="sign-in",instance="a"}', values: 500+2x30 }
      - { series: 'sendledger_time_to_accept_seconds_bucket{stream="sign-in",le="10.0",instance="a"}', values: 500x30 }
      - { series: 'sendledger_time_to_accept_seconds_bucket{stream="sign-in",le="+Inf",instance="a"}', values: 500x30 }
    alert_rule_test:
      - eval_time: 20m
        alertname: SendledgerSignInSlow
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Only 0% of sign-in mail was accepted within ten seconds.
              runbook: /alerts/runbook#sendledgersigninslow

  - name: a quiet installation does not page, with no mail or with a little that is all slow
    interval: 1m
    input_series:
      - {
          series: 'sendledger_messages_total{stream="sign-in",instance="a"}',
          values: 0x20 1 1 1 2 2 2 3 3 3 4 4 4 5x15,
        }
      - { series: 'sendledger_time_to_accept_seconds_bucket{stream="sign-in",le="10",instance="a"}', values: 0x48 }
    alert_rule_test:
      - { eval_time: 20m, alertname: SendledgerSignInSlow }
      - { eval_time: 24m, alertname: SendledgerSignInSlow }
      - { eval_time: 33m, alertname: SendledgerSignInSlow }

  - name: a busy one does not page for a few slow mails, nor for another stream
    interval: 1m
    input_series:
      - { series: 'sendledger_messages_total{stream="sign-in",instance="a"}', values: 0+100x30 }
      - { series: 'sendledger_time_to_accept_seconds_bucket{stream="sign-in",le="10",instance="a"}', values: 0+97x30 }
      - { series: 'sendledger_messages_total{stream="shipment",instance="a"}', values: 0+900x30 }
      - { series: 'sendledger_time_to_accept_seconds_bucket{stream="shipment",le="10",instance="a"}', values: 0x30 }
    alert_rule_test:
      - { eval_time: 30m, alertname: SendledgerSignInSlow }

  - name: a burst that a scrape catches before it is sent does not page
    interval: 1m
    input_series:
      - { series: 'sendledger_messages_total{stream="sign-in",instance="a"}', values: 0x19 200x20 }
      - {
          series: 'sendledger_time_to_accept_seconds_bucket{stream="sign-in",le="10",instance="a"}',
          values: 0x20 200x19,
        }
    alert_rule_test:
      - { eval_time: 20m, alertname: SendledgerSignInSlow }
      - { eval_time: 21m, alertname: SendledgerSignInSlow }
      - { eval_time: 22m, alertname: SendledgerSignInSlow }
      - { eval_time: 23m, alertname: SendledgerSignInSlow }
