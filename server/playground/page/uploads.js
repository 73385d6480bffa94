// Files that the user drops on the page, or opens.
import { byId, notify } from "./dom.js";
import { fileOf } from "./work.js";

const MAX_MIB = 32;

/**
 * The work's file that an upload replaces.
 * @param {string} name
 * @param {Work} work
 * @param {WorkFile} aimedAt The file that it was dropped on.
 */
export function targetOf(name, work, aimedAt) {
  if (/\.proto$/i.test(name)) return fileOf(work, "proto", name);
  if (/\.ya?ml$/i.test(name)) return fileOf(work, "pipeline");
  const stem = name.replace(/\.[^.]*$/, "");
  const table = work.files.find((file) => file.kind === "table" && file.name === stem);
  if (table) return table;
  const takesJson = aimedAt.kind === "pipeline" || aimedAt.kind === "params";
  if (aimedAt.kind === "table" || (takesJson && /\.json$/i.test(name))) return aimedAt;
  return fileOf(work, "records");
}

/**
 * An upload's text. If it can't be read, the user is told why.
 * @param {File} upload
 * @param {string} encoding A byte order mark overrides it.
 */
export async function textOf(upload, encoding) {
  if (upload.size > MAX_MIB * 2 ** 20) {
    notify(`${upload.name} is larger than ${MAX_MIB} MiB. Open a sample, or use sluice run.`);
    return undefined;
  }
  try {
    const bytes = new Uint8Array(await upload.arrayBuffer());
    const marked = { "255,254": "UTF-16LE", "254,255": "UTF-16BE", "239,187": "UTF-8" };
    encoding = Reflect.get(marked, bytes.subarray(0, 2).join()) ?? encoding;
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    notify(
      `${upload.name} is not text in ${encoding}. Save it as UTF-8, or for CSV name its ` +
        "encoding in the pipeline first, as in csv: {encoding: windows-1252}.",
    );
    return undefined;
  }
}

/** @param {(uploads: File[], isOnPipeline: boolean) => void} take */
export function onUploads(take) {
  const picker = byId("picker", "input");
  byId("open").onclick = () => picker.click();
  picker.onchange = () => {
    take([...(picker.files ?? [])], false);
    picker.value = "";
  };
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    const isOnPipeline = event.composedPath().includes(byId("pipeline"));
    take([...(event.dataTransfer?.files ?? [])], isOnPipeline);
  });
}
