"""Consumes the Redis stream `events`, and adds each window to the stream `results` exactly once.

The results, the offset and Sluice's state go into one transaction. So the consumer and the sidecar
may die at any moment, and another of each takes over from the last poll that was stored.

usage: consumer.py REDIS_SOCKET, with SLUICE_ADDRESS set
"""

import sys
import time
from pathlib import Path
from typing import Any

import redis
import sluice

PIPELINE = Path(__file__).with_name("pipeline.yaml")
POLL = 500


def store(queue: Any, result: sluice.Result, before: bytes | None, after: bytes) -> None:
    """Raises WatchError if another consumer has gone on meanwhile."""
    with queue.pipeline() as transaction:
        transaction.watch("progress")
        if transaction.hget("progress", "offset") != before:
            raise redis.WatchError
        transaction.multi()
        # The named outputs, `late` and `rejects`, each get a stream too.
        for stream, records in {"results": result.records, **result.outputs}.items():
            for record in records:
                transaction.xadd(stream, {"json": record})
        transaction.hset("progress", mapping={"offset": after, "state": result.state})
        transaction.execute()


def consume(queue: Any, client: sluice.Client) -> None:
    offset, state = queue.hmget("progress", "offset", "state")
    with client.open(PIPELINE, state=state, result_type=bytes) as session:
        while True:
            for _, entries in queue.xread({"events": offset or 0}, count=POLL, block=1000):
                result = session.send([fields[b"json"] for _, fields in entries])
                store(queue, result, before=offset, after=entries[-1][0])
                offset = entries[-1][0]


def main() -> None:
    queue = redis.Redis(unix_socket_path=sys.argv[1], protocol=2)
    while True:
        try:
            with sluice.Client() as client:
                consume(queue, client)
        except (sluice.UnavailableError, redis.WatchError) as error:
            print(f"going back to the last stored poll: {error!r}", file=sys.stderr)
            time.sleep(0.1)


if __name__ == "__main__":
    main()
