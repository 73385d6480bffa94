// Runs a function in a plain Node.js loop, and prints the seconds that it took after start-up.
// Arguments: a function that gives a record's result or false, the file for those, and the input.
import { once } from "node:events";
import { closeSync, createReadStream, openSync, writeSync } from "node:fs";
import { createInterface } from "node:readline";
import { runInThisContext } from "node:vm";

const [code, target, source] = process.argv.slice(2);
const transform = runInThisContext(code);
const start = performance.now();
const file = openSync(target, "w");
let pending = "";

const lines = createInterface({ input: createReadStream(source) });
lines.on("line", (line) => {
  const result = transform(JSON.parse(line));
  if (result) pending += JSON.stringify(result) + "\n";
  if (pending.length < 65536) return;
  writeSync(file, pending);
  pending = "";
});
await once(lines, "close");
writeSync(file, pending);
closeSync(file);
console.log((performance.now() - start) / 1000);
