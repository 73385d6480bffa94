# Sluice beside a service. They share a Unix socket and a user, so no port is open.
services:
  sluice:
    build: .
    command: [serve, --named-only]
    environment:
      SLUICE_LISTEN: unix:/run/sluice/socket
      SLUICE_CONFIG: /etc/sluice
    volumes:
      - socket:/run/sluice
      - ./examples/service/config:/etc/sluice:ro
      # For spilling. A tmpfs would count as memory.
      - /tmp
    read_only: true
    cap_drop: [ALL]
    mem_limit: 512m
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, sluice, health]
      interval: 2s

  shop:
    build: {context: ., dockerfile: examples/service/Dockerfile}
    command: [python3, shop.py]
    environment:
      SLUICE_ADDRESS: unix:/run/sluice/socket
    volumes:
      - socket:/run/sluice
    depends_on:
      sluice: {condition: service_healthy}

volumes:
  socket:
