groups:
  - name: shop
    rules:
      - alert: CheckoutErrors
        expr: rate(checkout_errors_total[5m]) > 1
        labels: {service: checkout, severity: critical}
      - alert: SearchSlow
        expr: search_latency_seconds > 2
        labels: {service: search, severity: warning}
      - alert: MailQueueFull
        expr: mail_queue_length > 10000
        labels: {service: mailer, severity: critical}
