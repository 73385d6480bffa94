// See test_replicas.py.
import { Client } from "sluice-client";

const client = new Client();
process.stdin.resume();

async function keepCalling() {
  while (!process.stdin.readableEnded) {
    await client.transform("- aggregate: {totals: {n: count()}}", [{}, {}]).then(
      ({ records }) => console.log(`${records[0].n}`),
      ({ message }) => console.log(message),
    );
  }
}

await Promise.all(Array.from({ length: 16 }, keepCalling));
client.close();
