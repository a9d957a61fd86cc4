# Three images: `service`, `worker` (the same, with torch) and `proxy`.

FROM python:3.11-slim-trixie AS libraries
ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1
# Or the C library keeps each thread's freed memory for that thread.
ENV MALLOC_ARENA_MAX=2
WORKDIR /build
COPY pyproject.toml requirements.lock ./
RUN python -c "import tomllib; print(*(each for each in tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'] if not each.startswith('torch')), sep='\n')" > libraries.txt
RUN pip install --constraint requirements.lock --requirement libraries.txt
RUN useradd --uid 10001 --no-create-home --home-dir /tmp tarry

FROM libraries AS wheel
COPY README.md ./
COPY shared shared
COPY services services
RUN pip wheel --no-deps --wheel-dir wheels .

FROM libraries AS service
COPY --from=wheel /build/wheels wheels
RUN pip install --no-deps wheels/*.whl
USER 10001
WORKDIR /tmp
ENTRYPOINT ["tarry"]

FROM libraries AS worker
# The usual build of torch brings gigabytes of CUDA. The second line adds what the CPU build needs.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --constraint requirements.lock --no-deps --index-url "$TORCH_INDEX" torch
RUN pip install --constraint requirements.lock torch
COPY --from=wheel /build/wheels wheels
RUN pip install --no-deps wheels/*.whl
USER 10001
WORKDIR /tmp
ENTRYPOINT ["tarry"]

FROM caddy:2.11.2-alpine AS proxy
# A program that is marked with a capability cannot start in a container that has dropped them all.
RUN setcap -r /usr/bin/caddy && chown -R 10001 /data /config
COPY --chmod=644 infra/Caddyfile /etc/caddy/Caddyfile
COPY --chmod=644 openapi/tarry.json /srv/openapi/tarry.json
RUN chmod 755 /srv/openapi
USER 10001
WORKDIR /srv
