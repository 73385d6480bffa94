# Sluice beside a service that calls it, and beside an Envoy that has it scrub another's responses.
# They share a Unix socket and a user, so Sluice opens no port.
services:
  sluice:
    build: .
    command: [serve, --named-only]
    environment:
      SLUICE_LISTEN: unix:/run/sluice/socket
      SLUICE_CONFIG: /etc/sluice
      # The service can name files here, which is faster than sending their bytes.
      SLUICE_READ_FILES: /data
      SLUICE_WRITE_FILES: /data
    volumes:
      - socket:/run/sluice
      - data:/data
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
      - data:/data
    depends_on:
      sluice: {condition: service_healthy}

  # Try: curl http://127.0.0.1:10000/customers.json
  # These two share the host's network, as they would a pod's, and listen only on its loopback.
  envoy:
    image: envoyproxy/envoy:v1.40.2
    command: [envoy, --config-path, /etc/envoy/envoy.yaml, --disable-hot-restart]
    user: "65532:65532"
    network_mode: host
    volumes:
      - socket:/run/sluice
      - ./deploy/envoy.yaml:/etc/envoy/envoy.yaml:ro
    read_only: true
    cap_drop: [ALL]
    depends_on:
      sluice: {condition: service_healthy}
      customers: {condition: service_started}

  customers:
    image: python:3.11-slim
    command: [python3, -m, http.server, --bind, 127.0.0.1, --directory, /www, "8080"]
    user: "65532:65532"
    network_mode: host
    volumes:
      - ./examples/service/www:/www:ro
    read_only: true
    cap_drop: [ALL]

volumes:
  socket:
  data:
