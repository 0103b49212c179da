# Serves MCP on stdio, from the package that `make deb` leaves in dist/.
# The base must be the release that the package was built on.
ARG BASE=debian:bookworm-slim
FROM $BASE
COPY dist/plkb_*.deb /tmp/
RUN apt-get update \
    && apt-get install --yes --no-install-recommends /tmp/plkb_*.deb eprover \
    && rm -rf /tmp/plkb_*.deb /var/lib/apt/lists/* \
    && useradd --create-home plkb \
    && install -d -o plkb -g plkb -m 700 /kb
USER plkb
ENV KB_DIR=/kb
VOLUME /kb
ENTRYPOINT ["plkb-mcp"]
