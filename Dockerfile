FROM debian:12-slim AS build
WORKDIR /source
COPY . .
RUN ./dev package

FROM debian:12-slim
COPY --from=build /source/build/package/sluice_*.deb /tmp/
RUN apt-get update \
 && apt-get install -y --no-install-recommends /tmp/sluice_*.deb \
 && rm -r /tmp/sluice_*.deb /var/lib/apt/lists \
 && install -d -o 65532 -g 65532 /run/sluice /data
USER 65532:65532
# By default only this container, or its pod, can call. docs/operating.md has the line for `-p`.
HEALTHCHECK --interval=10s CMD ["sluice", "health"]
ENTRYPOINT ["sluice"]
CMD ["serve"]
