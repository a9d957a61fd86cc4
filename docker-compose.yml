# Run infra/make-secrets, then `docker compose up --build --wait`. See docs/deployment.md.
name: tarry

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}  # It rotates its files, which the default does not.

x-environment: &environment
  TARRY_DATABASE_URL: postgresql://tarry@database:5432/tarry
  PGPASSWORD: ${TARRY_DATABASE_PASSWORD:?run infra/make-secrets}
  TARRY_BROKER_URL: redis://:${TARRY_REDIS_PASSWORD:?run infra/make-secrets}@redis:6379/0
  TARRY_PUBLIC_URL: https://${TARRY_HOST:-localhost}${TARRY_PORT:+:${TARRY_PORT}}
  TARRY_WEBHOOK_TARGETS: ${TARRY_WEBHOOK_TARGETS:-}
  TARRY_URL: http://proxy:8080  # For `tarry doctor`.
  FORWARDED_ALLOW_IPS: "*"  # From outside, only the proxy reaches a service.

x-tarry: &tarry
  <<: *confined
  build: {context: ., dockerfile: infra/Dockerfile, target: service}
  init: true
  tmpfs: [/tmp]
  environment: *environment
  networks: [data]
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-timing: &timing
  interval: 15s
  timeout: 10s
  start_period: 60s

x-service: &service
  <<: *tarry
  networks: [data, services]
  healthcheck:
    <<: *timing
    test: [CMD, python, -c, "from http.client import HTTPConnection as To; to = To('127.0.0.1', 8080); to.request('GET', '/readyz'); exit(to.getresponse().status != 200)"]

services:
  database:
    <<: *confined
    image: timescale/timescaledb:2.29.2-pg18
    user: postgres
    command: [postgres, -c, max_connections=200, -c, max_locks_per_transaction=256, -c, max_wal_size=4GB, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run infra/make-secrets}
      # Text sorts the same after every upgrade of the image.
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale-provider=builtin --builtin-locale=C.UTF-8
      TARRY_DATABASE_PASSWORD: ${TARRY_DATABASE_PASSWORD:?run infra/make-secrets}
      TIMESCALEDB_TELEMETRY: "off"
      TS_TUNE_MAX_CONNS: "200"
    volumes:
      - database:/var/lib/postgresql  # From PostgreSQL 18 on, the data is in 18/docker below it.
      - ./infra/database.sql:/docker-entrypoint-initdb.d/100_tarry.sql:ro,z
    tmpfs: [/tmp, "/var/run/postgresql:mode=1777"]
    shm_size: 1gb
    stop_grace_period: 60s
    networks: [data]
    healthcheck:
      <<: *timing
      # Over TCP, because the server that sets up a new volume listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, postgres]

  redis:
    <<: *confined
    image: redis:8.8.0-alpine
    user: redis
    # It carries only messages that may be lost, so it saves nothing.
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${TARRY_REDIS_PASSWORD:?run infra/make-secrets}"]
    environment:
      REDISCLI_AUTH: ${TARRY_REDIS_PASSWORD:?run infra/make-secrets}
    networks: [data]
    healthcheck:
      <<: *timing
      test: [CMD, redis-cli, -e, -p, "6379", ping]

  migrate:
    <<: *tarry
    command: [migrate]
    restart: "no"
    environment:
      <<: *environment
      TARRY_ADMIN_KEY: ${TARRY_ADMIN_KEY:?run infra/make-secrets}
    depends_on:
      database: {condition: service_healthy}

  ingestion:
    <<: *service
    command: [serve, ingestion, --host, 0.0.0.0, --port, "8080"]

  alerting:
    <<: *service
    command: [serve, alerting, --host, 0.0.0.0, --port, "8080"]
    networks: [data, services, outside]  # For webhooks.

  metrics:
    <<: *service
    command: [serve, metrics, --host, 0.0.0.0, --port, "8080"]

  admin:
    <<: *service
    command: [serve, admin, --host, 0.0.0.0, --port, "8080"]

  training:
    <<: *service
    command: [serve, training, --host, 0.0.0.0, --port, "8080"]

  console:
    <<: *service
    command: [serve, console, --host, 0.0.0.0, --port, "8080"]

  worker:
    <<: *tarry
    build: {context: ., dockerfile: infra/Dockerfile, target: worker}
    command: [worker, --concurrency, "${TARRY_CONCURRENCY:-2}"]
    tmpfs: []
    volumes: [/tmp]  # A training spools the log there, which may be more than fits in memory.
    healthcheck:
      <<: *timing
      interval: 60s
      test: [CMD-SHELL, 'CELERY_BROKER_URL="$$TARRY_BROKER_URL" celery inspect ping --timeout 5 --destination "celery@$$(uname -n)"']

  beat:
    <<: *tarry
    command: [beat]
    healthcheck:
      <<: *timing
      interval: 60s
      # Beat answers nobody, so this shows only that it can reach the broker.
      test: [CMD, python, -c, "import os, redis; redis.from_url(os.environ['TARRY_BROKER_URL']).ping()"]

  proxy:
    <<: *confined
    build: {context: ., dockerfile: infra/Dockerfile, target: proxy}
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    environment:
      TARRY_HOST: ${TARRY_HOST:-localhost}
      TARRY_TLS: ${TARRY_TLS:-internal}
    ports: ["${TARRY_PORT:-443}:8443"]
    volumes:
      - proxy:/data
      - ./infra/certificates:/certificates:ro,z
    networks: [services, outside]
    healthcheck:
      <<: *timing
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:8080/healthz"]

networks:
  data: {internal: true}
  services: {internal: true}
  outside: {}

volumes:
  database: {}
  proxy: {}
