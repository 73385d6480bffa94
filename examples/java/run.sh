#!/usr/bin/env bash
# It needs the Java packages that tools/packages.txt lists under `clients`.
set -euo pipefail
cd "$(dirname "$0")"
out=$(mktemp -d)
trap 'rm -r "$out"' EXIT

jars=(/usr/share/java/{grpc-{api,context,core,netty,protobuf,protobuf-lite,stub},protobuf,guava}.jar
  /usr/share/java/{netty-{buffer,codec,codec-http,codec-http2,common,handler,handler-proxy,resolver,transport},perfmark-api}.jar
  /usr/share/java/geronimo-annotation-1.3-spec.jar)
classpath=$(IFS=: && echo "$out:${jars[*]}")

protoc -I ../../proto --java_out "$out" --grpc_out "$out" \
  --plugin=protoc-gen-grpc=/usr/bin/grpc_java_plugin ../../proto/sluice/v1/*.proto
javac -encoding UTF-8 -cp "$classpath" -d "$out" "$out"/dev/sluice/v1/*.java Example.java
java -cp "$classpath" Example
