# Limits for an app's own endpoints. Ask before doing the work:
#
#   POST /v1/limits/register  {"ip": "203.0.113.9"}
#   POST /v1/limits/query     {"account": "alice"}
#   POST /v1/limits/payment   {"account": "alice"}
#
# The default stacks, login among them, stay in force.
limits:
  register:
    - name: register-ip
      by: ip
      limit: 1
      per: 1h
      message: An account was made from this address a short while ago.
  query:
    - name: query-user
      by: account
      limit: 100
      per: 1m
  payment:
    - name: payment-user
      by: account
      limit: 10
      per: 1m
      message: Too many payments at once. Try again in a minute.

# While Redis is away, each instance counts queries by itself. The other stacks answer 503.
on_outage:
  query: local
