# Two replicas on PostgreSQL. Put BOT_ADMIN_TOKEN, POSTGRES_PASSWORD and your Slack tokens in .env,
# and DOCS=/your/folder to answer from your own docs. Then: docker compose up -d
x-bot: &bot
  build: .
  command: [serve, --docs, /docs]
  env_file: [{path: .env, required: false}]
  environment:
    BOT_DATABASE_URL: postgres://pinpoint@postgres/pinpoint
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    BOT_ADMIN_TOKEN: ${BOT_ADMIN_TOKEN:?set BOT_ADMIN_TOKEN in .env to a long random text}
    BOT_LISTEN: 0.0.0.0:8080
  volumes:
    - cache:/data
    - ${DOCS:-./examples/docs}:/docs:ro
  depends_on:
    postgres: {condition: service_healthy}
  restart: unless-stopped
  stop_grace_period: 30s

services:
  bot-1:
    <<: *bot
    ports: ["127.0.0.1:8080:8080"]
  bot-2:
    <<: *bot
    ports: ["127.0.0.1:8081:8080"]
  postgres:
    image: pgvector/pgvector:pg18
    environment:
      POSTGRES_USER: pinpoint
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    command: [postgres, -c, shared_buffers=512MB]
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, pinpoint]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  cache:
  postgres:
