ARG BUILD_IMAGE=rust:1.100-trixie
ARG BASE_IMAGE=debian:trixie-slim
ARG DOCKER_IMAGE=docker:29-cli

FROM ${BUILD_IMAGE} AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked && cp target/release/quaymaster /quaymaster

FROM ${DOCKER_IMAGE} AS docker

FROM ${BASE_IMAGE}
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates openssh-client && \
    rm -rf /var/lib/apt/lists
RUN useradd --uid 1000 --create-home quaymaster && install -d -o quaymaster -m 700 /var/lib/quaymaster
COPY --from=docker /usr/local/bin/docker /usr/local/bin/
COPY --from=docker /usr/local/libexec/docker/cli-plugins/docker-compose /usr/local/libexec/docker/cli-plugins/
COPY --from=build /quaymaster /usr/local/bin/
USER quaymaster
ENV MCP_HOST=0.0.0.0 QUAYMASTER_STATE_DIR=/var/lib/quaymaster
VOLUME /var/lib/quaymaster
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=5s --start-period=5s CMD ["quaymaster", "health"]
ENTRYPOINT ["quaymaster"]
CMD ["serve"]
