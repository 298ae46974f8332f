# Copy .env.example to .env, fill it in, put the provider's key in secrets/INFRAI_API_KEY, then: docker compose up --build
name: sendledger

services:
  # One service for the API and the engine, so that Compose stops the old version whole before it starts a new one.
  sendledger:
    image: sendledger
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    # Longer than the longest send timeout, so that a stop leaves no outcome unknown.
    stop_grace_period: 45s
    env_file: .env
    environment:
      DATABASE_URL: postgres://sendledger:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/sendledger
      SENDLEDGER_SECRET: ${SENDLEDGER_SECRET:?set it in deploy/.env}
    volumes:
      - ${SENDLEDGER_SETTINGS_FILE:-./sendledger.yaml}:/srv/sendledger/sendledger.yaml:ro
      - ${SENDLEDGER_TEMPLATES_DIR:-./templates}:/srv/sendledger/templates:ro
      - ./secrets:/run/secrets/sendledger:ro
      - ./tls:/srv/sendledger/tls:ro
    ports:
      - 127.0.0.1:3000:3000
      - 127.0.0.1:2587:2587
    healthcheck:
      test:
        [CMD, node, -e, "fetch('http://127.0.0.1:3000/api/health').then((answer) => process.exit(answer.ok ? 0 : 1))"]
      interval: 15s
      start_period: 30s
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: sendledger
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes:
      - ledger:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, sendledger]
      interval: 5s

volumes:
  ledger:
