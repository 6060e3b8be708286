# The default policy. A policy file is laid over it: rules by name, and field by field.
codes: {length: 6, ttl: 10m, guesses: 5}
max_in_flight: 4096
currency: USD

limits:
  # Every send.
  send:
    # Half of the bucket is kept for returning users, so that a flood of new numbers leaves them room.
    - {name: global, limit: 10, per: 1s, algorithm: token_bucket, reserve: 0.5}
    # A fifth of a phone's allowance is kept for an address or device that has verified it.
    - {name: phone-minute, by: phone, limit: 1, per: 1m}
    - {name: phone-hour, by: phone, limit: 5, per: 1h, reserve: 0.2}
    - {name: phone-day, by: phone, limit: 10, per: 1d, reserve: 0.2}
    # Generous, because a carrier or an office puts many people behind one address.
    - {name: ip-minute, by: ip, limit: 20, per: 1m}
    - {name: ip-hour, by: ip, limit: 100, per: 1h}
    - {name: login, by: account|phone, limit: 3, per: 5m, when: {purpose: login}}

  # Wrong codes. These outlive any one code, so that asking for a new code brings few new guesses.
  check:
    - {name: guess-hour, by: phone, limit: 15, per: 1h, reserve: 0.2}
    - {name: guess-day, by: phone, limit: 30, per: 1d, reserve: 0.2}
    - {name: guess-ip, by: ip, limit: 100, per: 1h}

  # Sends marked challenge_passed. Attackers can buy solved challenges, so this too has an end.
  challenge:
    - {name: challenge-hour, by: country, limit: 60, per: 1h}
    - {name: challenge-day, by: country, limit: 300, per: 1d}
    - {name: challenge-ip, by: ip, limit: 20, per: 1h}

  # Password attempts, at /v1/limits/login.
  login:
    - {name: login-pair, by: [account, ip], limit: 3, per: 5m}
    - {name: login-ip, by: ip, limit: 30, per: 5m}
    # Skipped from an address or device that the account knows, so that no stranger can lock it.
    - {name: login-account, by: account, limit: 20, per: 1h}
