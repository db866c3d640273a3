# promtool test rules deploy/alerts.test.yaml
rule_files: [chart/monitoring/alerts.yaml]
tests:
  - name: a healthy pair raises nothing
    interval: 1m
    input_series:
      - {series: 'seaworthy_certificate_expiry_timestamp_seconds{job="s", instance="a"}', values: 9000000x30}
      - {series: 'seaworthy_self_check_success{job="s", instance="a"}', values: 1x30}
      - {series: 'seaworthy_audit_leader{job="s", instance="a"}', values: 1x30}
      - {series: 'seaworthy_audit_leader{job="s", instance="b"}', values: 0x30}
      - {series: 'seaworthy_load_success{job="s", instance="a", source="config"}', values: 1x30}
      - {series: 'seaworthy_cache_age_seconds{job="s", instance="a", kind="Pod"}', values: 0x30}
      - {series: 'seaworthy_refusals_total{job="s", instance="a", reason="handshake"}', values: 0+1x30}
      - {series: 'seaworthy_panics_total{job="s", instance="a"}', values: 1x30}
      - {series: 'seaworthy_reviews_cut_short_total{job="s", instance="a", unchecked="object"}', values: 0x10 1x20}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 25m, exp_samples: []}
  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'seaworthy_certificate_expiry_timestamp_seconds{job="s", instance="a"}', values: 90000x30}
      - {series: 'seaworthy_self_check_success{job="s", instance="a"}', values: 0x30}
      - {series: 'seaworthy_audit_leader{job="s", instance="a"}', values: 0x30}
      - {series: 'seaworthy_load_success{job="s", instance="a", source="config"}', values: 0x30}
      - {series: 'seaworthy_cache_age_seconds{job="s", instance="a", kind="Pod"}', values: 0+60x30}
      - {series: 'seaworthy_refusals_total{job="s", instance="a", reason="overloaded"}', values: 0+1x30}
      - {series: 'seaworthy_panics_total{job="s", instance="a"}', values: 0+1x30}
      - {series: 'seaworthy_reviews_cut_short_total{job="s", instance="a", unchecked="object"}', values: 0+1x30}
      - {series: 'seaworthy_review_duration_seconds_bucket{job="s", le="0.512"}', values: 0x30}
      - {series: 'seaworthy_review_duration_seconds_bucket{job="s", le="+Inf"}', values: 0+9x30}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="SeaworthyAuditStopped"}', value: 1}
          - {labels: '{alertname="SeaworthyCacheStale"}', value: 1}
          - {labels: '{alertname="SeaworthyCertificateExpiring"}', value: 1}
          - {labels: '{alertname="SeaworthyLoadFailing"}', value: 1}
          - {labels: '{alertname="SeaworthyRefusingReviews"}', value: 1}
          - {labels: '{alertname="SeaworthyReviewsCutShort"}', value: 1}
          - {labels: '{alertname="SeaworthyRulePanicked"}', value: 1}
          - {labels: '{alertname="SeaworthySlow"}', value: 1}
          - {labels: '{alertname="SeaworthyUnreachable"}', value: 1}
  - name: no metrics at all
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="SeaworthyDown"}', value: 1}
