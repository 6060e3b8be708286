# The policy of docker-compose.yml. The service reloads it when you save.
#
# `console` writes each message to the log and sends nothing. A provider that really sends also
# needs `countries` and `budget`.
providers:
  - {name: console, type: console}
