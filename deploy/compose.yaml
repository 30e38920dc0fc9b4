# Ambit on PostgreSQL and Qdrant. The three secrets come from a .env file beside this one: see docs/deployment.md.
name: ambit

services:
  ambit:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      AMBIT_ADMIN_KEY: ${AMBIT_ADMIN_KEY:?set it in deploy/.env}
      AMBIT_CATALOG: postgres://ambit@postgres/ambit?sslmode=disable
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
      AMBIT_INDEX: qdrant://qdrant:6334
      AMBIT_QDRANT_API_KEY: ${QDRANT_API_KEY:?set it in deploy/.env}
      AMBIT_METRICS_LISTEN: 0.0.0.0:9090
      HF_ENDPOINT: # passed on if set
    ports:
      - 127.0.0.1:7070:7070
    networks: [default, storage]
    volumes:
      - ambit:/var/lib/ambit
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 45s
    restart: unless-stopped
    depends_on:
      postgres: {condition: service_healthy}
      qdrant: {condition: service_healthy}

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: ambit
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    networks: [storage]
    volumes:
      - postgres:/var/lib/postgresql/data
    shm_size: 256mb
    healthcheck:
      # Over TCP, because the server that sets up a new database listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=ambit]
      interval: 5s
      start_period: 1m
    restart: unless-stopped

  qdrant:
    image: qdrant/qdrant:v1.19.0
    environment:
      QDRANT__SERVICE__API_KEY: ${QDRANT_API_KEY:?set it in deploy/.env}
      QDRANT__TELEMETRY_DISABLED: "true"
    networks: [storage]
    volumes:
      - qdrant:/qdrant/storage
    ulimits:
      nofile: 65536
    healthcheck:
      # The image has no HTTP client.
      test: [CMD, bash, -c, ": < /dev/tcp/127.0.0.1/6334"]
      interval: 5s
      start_period: 5m
    restart: unless-stopped

networks:
  storage:
    internal: true

volumes:
  ambit:
  postgres:
  qdrant:
