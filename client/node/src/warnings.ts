// Logs the warnings in reports, which a service would otherwise never see.
import { createHash } from "node:crypto";
import type { Warning } from "./generated/sluice/v1/report_pb.js";

/** Past this many distinct warnings the oldest is forgotten, and may be logged again. */
const REMEMBERED = 1000;
/** Hashes, oldest first. */
const logged = new Set<string>();

/** Logs each summary once for the process. A warning's message may quote records. */
export function logWarnings(warnings: Warning[]): void {
  for (const { step, summary } of warnings) {
    const line = step ? `step ${step}: ${summary}` : summary;
    const hash = createHash("sha256").update(line).digest("base64");
    if (logged.has(hash)) continue;
    if (logged.size === REMEMBERED) logged.delete(logged.values().next().value as string);
    logged.add(hash);
    process.emitWarning(line, "SluiceWarning");
  }
}
