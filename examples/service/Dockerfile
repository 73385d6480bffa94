# Built from the project's root, for the client.
FROM python:3.11-slim
COPY client/python /tmp/client
RUN pip install --no-cache-dir /tmp/client && rm -r /tmp/client
WORKDIR /shop
COPY examples/service/shop.py .
USER 65532:65532
