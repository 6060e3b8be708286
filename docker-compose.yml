# The service on Redis and Postgres, at http://127.0.0.1:8080.
#
#   docker compose up                              start it; codes appear in the log
#   docker compose exec otp cat /data/api-key      read the API key, or admin-key
#   COMPOSE_PROFILES=traces docker compose up      add a trace viewer, at http://127.0.0.1:16686
name: otp

services:
  otp:
    build: .
    restart: unless-stopped
    stop_grace_period: 40s # a shutdown takes up to 30
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ports: ["127.0.0.1:8080:8080"]
    environment:
      OTP_POLICY: /etc/otp/policy.yaml
      OTP_REDIS_URL_FILE: /secrets/redis-url
      OTP_DATABASE_URL_FILE: /secrets/database-url
      # Set only when the viewer runs. The --profile flag is not visible here, but the variable is.
      OTEL_EXPORTER_OTLP_ENDPOINT: ${COMPOSE_PROFILES:+http://traces:4318}
    volumes:
      - data:/data
      - secrets:/secrets:ro
      # A folder, since a mounted file would not show an editor's saves.
      - ./deploy/compose:/etc/otp:ro
    depends_on:
      redis: {condition: service_healthy}
      postgres: {condition: service_healthy}

  secrets:
    image: &redis redis:8-alpine # for its redis user
    network_mode: none
    entrypoint: [sh, /secrets.sh, /secrets]
    volumes:
      - secrets:/secrets
      - ./deploy/compose/secrets.sh:/secrets.sh:ro

  redis:
    image: *redis
    restart: unless-stopped
    command: [redis-server, /secrets/redis.conf, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
      - secrets:/secrets:ro
    healthcheck:
      test: REDISCLI_AUTH=$$(cat /secrets/redis-password) redis-cli ping | grep -q PONG
      interval: 2s
      start_period: 1m
    depends_on: &after-secrets
      secrets: {condition: service_completed_successfully}

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    shm_size: 256m
    environment:
      POSTGRES_USER: otp
      POSTGRES_PASSWORD_FILE: /secrets/postgres-password
    volumes:
      - postgres:/var/lib/postgresql/data
      - secrets:/secrets:ro
    healthcheck:
      # Over TCP, which the image's temporary server for the first start does not answer.
      test: pg_isready --quiet --host 127.0.0.1 --username otp
      interval: 2s
      start_period: 1m
    depends_on: *after-secrets

  traces:
    image: jaegertracing/jaeger:2.10.0
    profiles: [traces]
    restart: unless-stopped
    ports: ["127.0.0.1:16686:16686"]
    environment:
      JAEGER_LISTEN_HOST: 0.0.0.0

volumes:
  data:
  secrets:
  redis:
  postgres:
