#!/usr/bin/env bash
# Starts Redis, the sidecar and the consumer on Unix sockets, adds some events, and shows the windows.
# It needs `./dev build` and `./dev tools`.
set -euo pipefail
cd "$(dirname "$0")/../.."
folder=$(mktemp -d)
trap 'kill $(jobs -p); wait; rm -r "$folder"' EXIT
queue() { redis-cli -s "$folder/redis" --raw "$@"; }
await() {
  for _ in {1..300}; do
    "$@" && return
    sleep 0.1
  done
  echo "waited in vain for: $*" >&2 && exit 1
}
is_stored() { [[ $(queue hget progress offset) == "$1" ]]; }

export SLUICE_ADDRESS=unix:$folder/sluice
redis-server --port 0 --unixsocket "$folder/redis" --dir "$folder" --save '' >"$folder/redis.log" &
"${SLUICE_BUILD:-build}/bin/sluice" serve --listen "$SLUICE_ADDRESS" 2>"$folder/sluice.log" &
await test -S "$folder/redis"
await test -S "$folder/sluice"
PYTHONPATH=client/python .tools/bin/python examples/queue/consumer.py "$folder/redis" &

while read -r event; do last=$(queue xadd events '*' json "$event"); done <examples/queue/events.jsonl
await is_stored "$last"
for stream in results late; do
  echo "== $stream"
  queue xrange $stream - + | grep '^{'
done
