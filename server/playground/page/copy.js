// "Copy as": puts the job on the clipboard as a command or a program, and shows it.
import { go, java, node, python } from "./client_snippets.js";
import { byId, element, notify, prose } from "./dom.js";
import { Failure } from "./server.js";
import { commandLine, grpcurl } from "./shell_snippets.js";

const SERVE = "Start `sluice serve`, and then";
const TARGETS = [
  {
    name: "Command line",
    write: commandLine,
    advice: "Paste it into a shell. It writes the files to a new folder, and calls `sluice run`.",
  },
  { name: "Go", write: go, advice: `${SERVE} run this as \`main.go\` with the Go client.` },
  { name: "Java", write: java, advice: `${SERVE} run this as \`Main.java\` with the Java client.` },
  { name: "Python", write: python, advice: `${SERVE} run this with the Python client.` },
  { name: "Node", write: node, advice: `${SERVE} run this as a module with the Node client.` },
  { name: "grpcurl", write: grpcurl, advice: `${SERVE} paste this into a shell.` },
];

/**
 * @param {(typeof TARGETS)[number]} target
 * @param {Job} job
 */
async function copy({ name, write, advice }, job) {
  const text = write(job);
  const outcome = await navigator.clipboard.writeText(text).then(
    () => "Copied to the clipboard.",
    () => "The browser refused the clipboard, so select the text and copy it.",
  );
  byId("snippet-title").textContent = name;
  byId("snippet-advice").replaceChildren(element("b", {}, outcome), " ", ...prose(advice));
  byId("snippet-text", "textarea").value = text;
  byId("snippet", "dialog").showModal();
}

/** @param {string} params */
function isObjectOrEmpty(params) {
  try {
    return params === "" || (params.startsWith("{") && Boolean(JSON.parse(params)));
  } catch {
    return false;
  }
}

/** @param {() => Promise<Job>} currentJob */
export function offerCopies(currentJob) {
  for (const target of TARGETS) {
    const onclick = async () => {
      try {
        const job = await currentJob();
        if (isObjectOrEmpty(job.params)) await copy(target, job);
        else notify("Nothing was copied. The parameters must be one JSON object.");
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        notify(`Nothing was copied. ${error.message.split("\n")[0]}`);
      }
    };
    byId("copy").append(element("button", { onclick }, target.name));
  }
}
