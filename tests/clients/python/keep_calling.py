"""See test_replicas.py. With the argument `async`, it uses the asyncio client."""

import asyncio
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import sluice

COUNT = "- aggregate: {totals: {n: count()}}"
CALLERS = 16
stopped = threading.Event()


def tell(outcome):
    sys.stdout.write(f"{outcome}\n")
    sys.stdout.flush()


def keep_calling(client):
    while not stopped.is_set():
        try:
            tell(client.transform(COUNT, [{}, {}]).records[0]["n"])
        except sluice.SluiceError as error:
            tell(error)


async def keep_calling_async(client):
    while not stopped.is_set():
        try:
            tell((await client.transform(COUNT, [{}, {}])).records[0]["n"])
        except sluice.SluiceError as error:
            tell(error)


async def main_async():
    async with sluice.AsyncClient() as client:
        await asyncio.gather(*(keep_calling_async(client) for _ in range(CALLERS)))


threading.Thread(target=lambda: (sys.stdin.read(), stopped.set())).start()
if sys.argv[1:] == ["async"]:
    asyncio.run(main_async())
else:
    with sluice.Client() as client, ThreadPoolExecutor(CALLERS) as pool:
        list(pool.map(keep_calling, [client] * CALLERS))
