# The policy server: see docs/deployment.md.
name: robopg

services:
  server:
    image: robopg
    pull_policy: build
    build: { context: ../.., dockerfile: deploy/container/Dockerfile, target: cpu }
    user: ${ROBOPG_USER:?set it to the uid:gid that owns the keys and the policies}
    ports: ["50051:50051"]
    volumes:
      - { type: bind, source: "${ROBOPG_POLICIES:?set it to the absolute path of the policies}", target: /policies }
      - type: bind
        source: ${ROBOPG_CERTS:?set it to the absolute path of certs/server}
        target: /certs
        read_only: true
      - cache:/cache
    tmpfs: [/tmp]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 20s # it drains for 10 s at most
    logging: { driver: local } # which, unlike the default, rotates

volumes: { cache: {} }
