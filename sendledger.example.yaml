# Sendledger's settings. ${NAME} reads the environment or .env. Durations are written 500ms, 2s, 3m, 24h, 90d.
# What is commented out shows its default, unless it is marked as an example.

# from: Example <no-reply@example.com>    # example; required with a real provider
templates: ./templates

providers:
  main:
    type: sandbox # mail goes to the dashboard's inbox, and to nobody
  # main:                                 # example; also ses, sendgrid, mailgun, postmark, resend, smtp
  #   type: infrai
  #   apiKey: ${INFRAI_API_KEY}
  #   ratePerSecond: 100                  # example; stated or learned if left out
  #   concurrency: 64                     # most requests in flight, per process

# streams:
#   verification:
#     priority: 1                         # lower goes first
#     retry: { base: 2s, cap: 32s, attempts: 5, elapsed: 3m, timeout: 15s }
#     whenUnsure: resend                  # when nothing shows whether a request was accepted
#     evidenceWindow: 30s
#   shipment:
#     providers: [main]                   # the failover order
#     priority: 5
#     retry: { base: 2s, cap: 300s, attempts: 6, elapsed: 30m, timeout: 10s }
#     whenUnsure: review
#     recovery: manual                    # or automatic
#     closeReviewAfter: 7d                # example; off if left out
#     suppression: enforce                # or observe
#     unsubscribe: false
#     readable: false                     # true lets your team read its mail; not for sign-in links or codes
#   sign-in:                              # always secret
#     lifetime: 15m
#     perRecipient: { max: 10, per: 1h }
#     alertAfter: 3m

# brand: { name: Example, logoUrl: "https://example.com/logo.png", color: "#0b5cad" }   # example

# recipients: { allow: ["@example.com", ann@example.net] }   # example; for staging

# apps:                                   # example
#   shop:
#     from: Shop <no-reply@shop.example>
#     senders: ["@shop.example"]
#     brand: { name: Shop }

# verification:
#   linkLifetime: 24h
#   linkUrl: https://app.example.com/verify?token={token}   # example; the hosted page if left out
#   redirectOrigins: [https://app.example.com]              # example
#   resendCooldown: 60s
#   perMailbox: { max: 5, per: 1h }
#   overall: { max: 10000, per: 1h }

# smtp: { port: 2587, host: 127.0.0.1 }   # example; takes mail by SMTP, which is off unless given

# reconciler: { every: 15s, requestsPerSecond: 2 }

# alerts:
#   every: 15s
#   pendingVerificationAge: 3m
#   terminalFailures: { minimum: 10, percent: 5 }         # of one status class, in 15 minutes
#   duplicateKeys: { minimum: 10 }
#   reviewShare: { minimum: 10, percent: 5 }
#   suppressionSurge: { minimum: 10, percent: 5 }
#   verificationDeliveries: { minimum: 30, percent: 50 }  # of the usual share
#   providerHeldFor: 5m                                   # an outage; a refused key fires at once
#   backlogAfter: 15m
#   reconcilerLag: 10m
#   engineStalledFor: 2m
#   reputation: { minimum: 500, bouncePercent: 2, complaintPercent: 0.05 }   # of a provider's last day
#   disabled: []                                          # names of rules
#   runbookUrl: https://wiki.example.com/sendledger       # example; the dashboard's own if left out
#   channels:                                             # example
#     - { type: webhook, url: "https://ops.example.com/hook" }
#     - { type: slack, url: "${SLACK_WEBHOOK_URL}" }
#     - { type: pagerduty, routingKey: "${PAGERDUTY_KEY}", rules: [pending_verification_age, provider_held] }

# webhooks:                               # example
#   - { url: "https://app.example.com/hooks/email", secret: "${WEBHOOK_SECRET}", events: ["verification.*"] }

# doctor:
#   every: 1h                  # how often senders are checked; off stops it
#   dkimSelectors: [s1]        # example
#   dnsServers: [192.0.2.53]   # example

# retention: { content: 7d, records: 90d }
