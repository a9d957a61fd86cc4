name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  suite:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    services:
      database:
        image: timescale/timescaledb:2.29.2-pg18
        env:
          POSTGRES_PASSWORD: run-${{ github.run_id }}
          TIMESCALEDB_TELEMETRY: "off"
          TS_TUNE_MAX_CONNS: "200"
        ports: ["127.0.0.1:5432:5432"]
        options: >-
          --shm-size 1g
          --health-cmd "pg_isready --host 127.0.0.1 --username postgres"
          --health-interval 2s
          --health-retries 60
    env:
      TARRY_TEST_DATABASE_URL: postgresql://postgres:run-${{ github.run_id }}@127.0.0.1:5432/postgres
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements.lock
      - name: Install, with the CPU build of torch
        run: |
          python -m venv .venv
          .venv/bin/pip install --constraint requirements.lock --no-deps \
            --index-url https://download.pytorch.org/whl/cpu torch
          make install
      - run: make lint
      - run: make test-all

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: infra/make-secrets
      - run: docker compose up --build --wait
      - run: docker compose exec -T admin tarry doctor
      - if: failure()
        run: docker compose logs
