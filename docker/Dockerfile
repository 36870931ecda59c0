# From the root of the repository: docker build -f docker/Dockerfile -t culvert .

FROM debian:12-slim AS build
WORKDIR /src
COPY . .
RUN ./dev package

FROM debian:12-slim
# Python and git are for third-party connectors.
RUN --mount=from=build,source=/src/build/packages,target=/packages \
    apt-get update \
    && apt-get install -y --no-install-recommends /packages/culvert_*.deb \
        ca-certificates git python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/culvert culvert \
    && install -d -m 700 -o culvert -g culvert /var/lib/culvert \
    && install -d -o culvert -g culvert /work
# A number, so that Kubernetes can tell that it is not root.
USER 10001
ENV CULVERT_HOME=/var/lib/culvert
WORKDIR /work
ENTRYPOINT ["culvert"]
CMD ["--help"]
