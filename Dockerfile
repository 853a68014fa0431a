FROM node:22-slim AS page
WORKDIR /source/ui
COPY ui/package.json ui/package-lock.json ./
RUN npm ci
COPY docs/brand /source/docs/brand
COPY ui ./
RUN npm run build


FROM python:3.11-slim AS install
ENV UV_PROJECT_ENVIRONMENT=/opt/agent-smith UV_PYTHON_DOWNLOADS=never UV_NO_CACHE=1 PAGE_IS_BUILT=1
RUN pip install --no-cache-dir "uv>=0.14,<0.15"
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-default-groups --extra postgres --no-install-project
COPY README.md LICENSE ./
COPY scripts/build_hook.py scripts/
COPY packaging/bundle_embedder.py packaging/
COPY src src
COPY --from=page /source/src/agent_smith/server/static src/agent_smith/server/static
RUN uv sync --locked --no-default-groups --extra postgres --no-editable \
    && /opt/agent-smith/bin/python packaging/bundle_embedder.py


FROM python:3.11-slim
# The built-in engine needs OpenMP.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data agent \
    && install -d -o agent -g agent -m 700 /data
COPY --from=install /opt/agent-smith /opt/agent-smith
COPY packaging/entrypoint.sh /opt/entrypoint.sh
# The config, if you mount one, is /etc/agent-smith/config.yaml.
ENV PATH=/opt/agent-smith/bin:$PATH AGENT_SMITH_HOME=/data XDG_CONFIG_HOME=/etc
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 9090
HEALTHCHECK CMD ["python", "-I", "-c", "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:9090/healthz')"]
ENTRYPOINT ["sh", "/opt/entrypoint.sh"]
CMD ["--serve", "--addr", "0.0.0.0:9090"]
