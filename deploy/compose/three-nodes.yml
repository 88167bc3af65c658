#   install -d -m 700 deploy/compose/secrets
#   (umask 022 && openssl rand -hex 32 > deploy/compose/secrets/peer-secret)
#   docker compose -f deploy/compose/three-nodes.yml up
#
# A secret keeps its owner and mode inside a container, where the broker is another
# user. So the file is readable, and its directory keeps the host's other users out.
# There is no key, so the ports are published on loopback only.
x-node: &node
  build: ../..
  restart: unless-stopped
  secrets: [peer-secret]
  environment:
    VOWQ_OPEN: "true"
    VOWQ_PEERS: a=a:9325,b=b:9325,c=c:9325
    VOWQ_PEER_SECRET_FILE: /run/secrets/peer-secret

services:
  a:
    <<: *node
    command: [serve, --node, a]
    ports: ["127.0.0.1:9324:9324", "127.0.0.1:4150:4150"]
    volumes: ["a:/data"]
  b:
    <<: *node
    command: [serve, --node, b]
    ports: ["127.0.0.1:9334:9324", "127.0.0.1:4250:4150"]
    volumes: ["b:/data"]
  c:
    <<: *node
    command: [serve, --node, c]
    ports: ["127.0.0.1:9344:9324", "127.0.0.1:4350:4150"]
    volumes: ["c:/data"]

secrets:
  peer-secret:
    file: ./secrets/peer-secret

volumes:
  a:
  b:
  c:
