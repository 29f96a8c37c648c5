# One proxy in front of a Redis: OBLIVIUM_REQUIREPASS=... docker compose -f docker/compose.yml up
name: oblivium

services:
  proxy:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      OBLIVIUM_BACKEND: redis://store:6379
      OBLIVIUM_REQUIREPASS: ${OBLIVIUM_REQUIREPASS:?choose a password for clients}
    ports:
      - 127.0.0.1:6380:6380
    volumes:
      - state:/var/lib/oblivium
    depends_on:
      store:
        condition: service_healthy
    restart: unless-stopped

  store:
    image: redis:7.0
    command: redis-server --appendonly yes --appendfsync always
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 2s
      start_period: 10m
    volumes:
      - store:/data
    restart: unless-stopped

volumes:
  state:
  store:
