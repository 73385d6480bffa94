"""The asyncio client's driver. See ../drivers.py."""

import asyncio
import json
import sys

import driver
import sluice
from driver import job_of, options_of, records_of, summary, tables_of


async def each(records):
    for record in records:
        yield record


def as_async(records):
    return records if isinstance(records, bytes | sluice.Csv | sluice.ServerFile) else each(records)


async def call(client, sessions, request):
    match request["call"]:
        case "transform":
            records = records_of(request)
            return summary(await client.transform(records=records, **options_of(request)))
        case "stream":
            results = client.stream(records=records_of(request, as_async), **options_of(request))
            async for record in results:
                driver.show(record)
            return summary(results)
        case "open":
            sessions.append(client.open(state=driver.state_of(request), **options_of(request)))
            return {}
        case "send":
            result = await sessions[-1].send(records_of(request), **driver.checkpoint_of(request))
            return driver.saved(request, result)
        case "flush":
            records, tables = records_of(request), tables_of(request)
            return summary(await sessions[-1].transform(records, tables=tables, id=request["id"]))
        case "check":
            return driver.plan(await client.check(**job_of(request)))
        case "list":
            return {"pipelines": [each.name for each in (await client.list_pipelines()).pipelines]}


async def main():
    client, sessions = sluice.AsyncClient(**driver.settings()), []
    while line := await asyncio.to_thread(sys.stdin.readline):
        try:
            driver.close_call(await call(client, sessions, json.loads(line)))
        except (sluice.SluiceError, driver.SourceError) as error:
            driver.close_call(driver.failure(error))


asyncio.run(main())
