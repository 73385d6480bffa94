// A job as the gRPC API's JSON, and the way back from its results.

/** @param {string} text */
export function toBase64(text) {
  const bytes = new TextEncoder().encode(text);
  let binary = "";
  for (let start = 0; start < bytes.length; start += 8192) {
    binary += Reflect.apply(String.fromCharCode, null, bytes.subarray(start, start + 8192));
  }
  return btoa(binary);
}

/** @param {string} base64 */
function fromBase64(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

/**
 * A TransformRequest whose results are JSON.
 * @param {Job} job
 * @param {object} [settings] More fields of the request's job.
 */
export function requestOf({ source, inputs, params, descriptors }, settings = {}) {
  return {
    job: {
      source,
      encoding: "ENCODING_JSON",
      ...(params && { paramsJson: params }),
      ...(descriptors && { descriptors }),
      ...settings,
    },
    inputs: inputs.map(({ name, format, text }) => ({ name, [format]: toBase64(text) })),
  };
}

/**
 * The whole text of one output.
 * @param {RunResponse} response
 * @param {string} name
 */
export function outputText({ outputs }, name) {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  return outputs
    .filter((batch) => batch.name === name)
    .map((batch) => decoder.decode(fromBase64(batch.json ?? batch.csv ?? ""), { stream: true }))
    .join("");
}
