# Run with: promtool test rules rules_test.yaml
rule_files: [rules.yaml]

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="otp", instance="a"}', values: 1x10 0x10}
      - {series: 'up{job="other", instance="b"}', values: 0x20}
    alert_rule_test:
      - {alertname: OTPInstanceDown, eval_time: 10m}
      - alertname: OTPInstanceDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: otp, instance: a}
            exp_annotations: {summary: "a cannot be scraped."}

  - interval: 1m
    input_series:
      - {series: 'otp_redis_up{instance="a"}', values: 1x10 0x10}
      - {series: 'otp_redis_up{instance="b"}', values: 1x20}
    alert_rule_test:
      - {alertname: OTPRedisDown, eval_time: 11m}
      - alertname: OTPRedisDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "An instance cannot reach Redis, so it sends and approves nothing."}

  - interval: 1m
    input_series:
      - {series: 'otp_audit_journal_writable', values: 1x10 0x10}
    alert_rule_test:
      - {alertname: OTPJournalUnwritable, eval_time: 10m}
      - alertname: OTPJournalUnwritable
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "An instance cannot write its audit journal, so it refuses sends."}

  - interval: 1m
    input_series:
      - {series: 'otp_provider_up{instance="a", provider="main"}', values: 1x10 0x10}
      - {series: 'otp_provider_up{instance="b", provider="main"}', values: 1x20}
      - {series: 'otp_provider_up{instance="a", provider="spare"}', values: 1x20}
    alert_rule_test:
      - {alertname: OTPProviderDown, eval_time: 10m}
      - alertname: OTPProviderDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, provider: main}
            exp_annotations: {summary: "The provider main is down."}

  - interval: 1m
    input_series:
      - {series: 'otp_audit_lag_seconds', values: 0+60x5}
    alert_rule_test:
      - {alertname: OTPAuditBacklog, eval_time: 1m}
      - alertname: OTPAuditBacklog
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The audit journal is backing up."}

  - interval: 1m
    input_series:
      - {series: 'otp_policy_valid', values: 1x10 0x10}
    alert_rule_test:
      - {alertname: OTPPolicyInvalid, eval_time: 12m}
      - alertname: OTPPolicyInvalid
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The policy file is invalid. An older one is in force, and a restart would fail."}

  - interval: 1m
    input_series:
      - {series: 'otp_pumping_blocks', values: 0x10 200 0x10}
    alert_rule_test:
      - {alertname: OTPPumping, eval_time: 10m}
      - alertname: OTPPumping
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "SMS pumping is suspected."}

  - interval: 1m
    input_series:
      - {series: 'otp_budget_used_ratio{instance="a", rule="budget-messages-day"}', values: 0.79x10 0.85x10}
      - {series: 'otp_budget_used_ratio{instance="b", rule="budget-messages-day"}', values: 0.79x10 0.85x10}
    alert_rule_test:
      - {alertname: OTPBudgetRunningOut, eval_time: 10m}
      - alertname: OTPBudgetRunningOut
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, rule: budget-messages-day}
            exp_annotations: {summary: "The budget budget-messages-day is 85% used."}

  - interval: 1m
    input_series:
      - {series: 'otp_decisions_total{outcome="rejected"}', values: 0+50x1500 75500+500x20}
    alert_rule_test:
      - {alertname: OTPRejectionSpike, eval_time: 1500m}
      - alertname: OTPRejectionSpike
        eval_time: 1510m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Rejections have spiked."}

  - interval: 1m
    input_series:
      - {series: 'otp_decisions_total{app="shop", action="send", outcome="sent"}', values: 0+10x240}
      - {series: 'otp_decisions_total{app="shop", action="check", outcome="approved"}', values: 0+8x180 1441+1x59}
      - {series: 'otp_decisions_total{app="silent", action="send", outcome="sent"}', values: 0+10x240}
    alert_rule_test:
      - {alertname: OTPConversionFalling, eval_time: 180m}
      - alertname: OTPConversionFalling
        eval_time: 220m
        exp_alerts:
          - exp_labels: {severity: warning, app: shop}
            exp_annotations: {summary: "Conversion has fallen in the app shop."}

  - interval: 1m
    input_series:
      - {series: 'otp_alert_failures_total', values: 0x10 1x10 2+1x10}
    alert_rule_test:
      - {alertname: OTPAlertsUndelivered, eval_time: 20m}
      - alertname: OTPAlertsUndelivered
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The service's own alerts do not reach a target."}
