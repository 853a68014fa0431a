# Three replicas on one PostgreSQL, behind nginx. See docs/replicas.md.
#
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 16)" >> .env
#   docker compose --file compose.replicas.yaml up --build     The first start prints the access key.
name: agent-smith-replicas

x-replica: &replica
  build: .
  pull_policy: build # no registry has this image; one of the same name would be a stranger's
  init: true
  restart: unless-stopped
  stop_grace_period: 40s # server.drain_seconds, and a margin
  depends_on:
    postgres: {condition: service_healthy}
    ollama: {condition: service_started}
  environment:
    AGENT_SMITH_DATABASE_URL: postgresql://smith:${POSTGRES_PASSWORD:?Set it in .env}@postgres/smith
  configs: [{source: settings, target: /etc/agent-smith/config.yaml}]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  healthcheck:
    test: [CMD, python, -I, -c, "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:9090/readyz')"]
    interval: 5s
    start_period: 5m

services:
  replica-1: {<<: *replica, volumes: ["indexes-1:/data"]}
  replica-2: {<<: *replica, volumes: ["indexes-2:/data"]}
  replica-3: {<<: *replica, volumes: ["indexes-3:/data"]}

  nginx:
    image: nginx:stable
    restart: unless-stopped
    depends_on: # it looks their addresses up when it starts
      replica-1: {condition: service_healthy, restart: true}
      replica-2: {condition: service_healthy, restart: true}
      replica-3: {condition: service_healthy, restart: true}
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./configs/replicas.nginx.conf:/etc/nginx/conf.d/default.conf:ro"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: smith
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, smith]
      interval: 2s
      start_period: 1m

  ollama: # it has no access control, so its port is not published
    image: ollama/ollama
    restart: unless-stopped
    volumes: [models:/root/.ollama]

configs:
  settings:
    content: |
      providers:
        ollama: {base_url: "http://ollama:11434", remote: false}

volumes:
  indexes-1:
  indexes-2:
  indexes-3:
  database:
  models:
