groups:
  - name: seaworthy
    rules:
      - alert: SeaworthyDown
        expr: absent(seaworthy_certificate_expiry_timestamp_seconds)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No Seaworthy replica reports metrics.
          description: Requests may be admitted unchecked. Look at the pods and at the scrape configuration.
      - alert: SeaworthyUnreachable
        expr: max by (job) (seaworthy_self_check_success) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The API server cannot reach Seaworthy.
          description: Requests get no verdict. Look at the webhook configuration, the Service's endpoints and the firewall.
      - alert: SeaworthyCertificateExpiring
        expr: seaworthy_certificate_expiry_timestamp_seconds - time() < 7 * 24 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Seaworthy has no certificate, or one that expires within a week.
          description: The log of {{ $labels.instance }} says why it was not renewed.
      - alert: SeaworthyLoadFailing
        expr: seaworthy_load_success == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Seaworthy cannot load its {{ $labels.source }}.
          description: It keeps the last good one, but a new pod may not start. The log gives the cause.
      - alert: SeaworthyCacheStale
        expr: seaworthy_cache_age_seconds > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Seaworthy cannot watch {{ $labels.kind }}.
          description: Rules that need other objects stay silent. Look at RBAC and at the log of {{ $labels.instance }}.
      - alert: SeaworthySlow
        expr: histogram_quantile(0.99, sum by (job, le) (rate(seaworthy_review_duration_seconds_bucket[5m]))) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Seaworthy takes over 250 ms for one review in a hundred.
          description: Look for CPU throttling on its pods.
      - alert: SeaworthyReviewsCutShort
        expr: sum by (job, unchecked) (rate(seaworthy_reviews_cut_short_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Seaworthy runs out of time and skips checks ({{ $labels.unchecked }}).
          description: The log names the requests. Look for very many overlapping budgets in their namespace, and for CPU throttling.
      - alert: SeaworthyRefusingReviews
        expr: sum by (job, reason) (rate(seaworthy_refusals_total{reason=~"overloaded|too_large|malformed"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Seaworthy refuses requests as {{ $labels.reason }}.
          description: They get no verdict. Add replicas if it is overloaded.
      - alert: SeaworthyRulePanicked
        expr: sum by (job) (increase(seaworthy_panics_total[15m])) > 0
        labels: {severity: info}
        annotations:
          summary: A Seaworthy check failed with an internal error.
          description: The request was admitted with a warning. The log names the object.
      - alert: SeaworthyAuditStopped
        expr: max by (job) (seaworthy_audit_leader) == 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: No Seaworthy replica holds the audit's Lease.
          description: Audit metrics and reports are not being updated.
