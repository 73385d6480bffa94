# Built from the project's root, for the client.
FROM debian:12-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends python3-grpcio python3-protobuf \
 && rm -r /var/lib/apt/lists
WORKDIR /shop
COPY client/python/sluice sluice
COPY examples/service/shop.py .
USER 65532:65532
