name: quaymaster

services:
  quaymaster:
    image: quaymaster
    container_name: quaymaster
    restart: unless-stopped
    init: true
    ports:
      - ${QUAYMASTER_PUBLISH:-127.0.0.1:8080}:8080
    environment:
      MCP_AUTH_TOKEN: ${MCP_AUTH_TOKEN:?set it to the output of openssl rand -hex 32}
      QUAYMASTER_STACKS_DIR: ${STACKS_DIR:-/opt/stacks}
    group_add:
      - ${DOCKER_GID:?set it to the output of stat -c %g /var/run/docker.sock}
    volumes:
      - /var/run/docker.sock:/var/run/docker.sock
      # At the same path, or the engine would look for the stacks' own mounts in the wrong place.
      - ${STACKS_DIR:-/opt/stacks}:${STACKS_DIR:-/opt/stacks}
      - state:/var/lib/quaymaster

volumes:
  state:
