# docker compose -f deploy/compose/one-node.yml up
# There is no key, so the ports are published on loopback only.
services:
  vowq:
    build: ../..
    restart: unless-stopped
    environment:
      VOWQ_OPEN: "true"
    ports:
      - 127.0.0.1:9324:9324
      - 127.0.0.1:4150:4150
      - 127.0.0.1:4151:4151
    volumes:
      - data:/data

volumes:
  data:
