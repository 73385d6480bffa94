// Joins the parts of the page: every edit is saved, checked and run.
import { placesOf } from "./blame.js";
import { addCompletion } from "./completion.js";
import { offerCopies } from "./copy.js";
import { byId, element, notify } from "./dom.js";
import { Editor } from "./editor.js";
import { Inputs } from "./inputs.js";
import { checkedJob, csvOptionsOf, withInputs } from "./job.js";
import { Menu } from "./menu.js";
import { detectFormat, formatOfName } from "./records.js";
import { loadReference, offerReference } from "./reference.js";
import { Results } from "./results.js";
import { Failure, run } from "./server.js";
import { showDone, showFailed, showInvalid, showRunning } from "./status.js";
import { onUploads, targetOf, textOf } from "./uploads.js";
import { fileOf, followTables } from "./work.js";

const RUN_DELAY_MS = 250;
const TRACED_RECORDS = 50;
const PAGE_ID = crypto.randomUUID();

const menu = new Menu(open);
const pipeline = new Editor(byId("pipeline"), edited);
const inputs = new Inputs(edited);
const results = new Results();

/** @type {Work} */
let work;
/** @type {Job | undefined} The last version of the work that passed its check. */
let checked;
/** Counts the changes, so that an answer about an earlier version is ignored. */
let version = 0;
let runTimer = 0;

/** @param {Work} opened */
function open(opened) {
  work = opened;
  checked = undefined;
  pipeline.show(fileOf(work, "pipeline"), "Pipeline", "");
  inputs.open(work);
  results.clear();
  showProblem();
  runAfter(0);
}

function edited() {
  menu.edited();
  runAfter(RUN_DELAY_MS);
}

/** @param {number} delay */
function runAfter(delay) {
  version++;
  showRunning();
  clearTimeout(runTimer);
  runTimer = setTimeout(checkAndRun, delay);
}

async function checkAndRun() {
  const started = version;
  /** @type {Job | undefined} */
  let job;
  try {
    const next = await checkedJob(work);
    if (started !== version) return;
    if (followTables(work, checked?.plan.tables ?? [], next.plan.tables)) menu.edited();
    checked = next;
    inputs.follow(next.plan);
    job = withInputs(next, work);
    const response = await run(job, { trace: TRACED_RECORDS }, PAGE_ID);
    if (started !== version) return;
    showProblem();
    results.showResponse(job, response);
    showDone(response.report);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (started !== version) return;
    showProblem(error.problem, job);
    if (!job) return showInvalid();
    results.showFailure(job, error.problem);
    showFailed();
  }
}

/**
 * Shows a problem and marks its lines, or clears the last one.
 * @param {Problem} [problem]
 * @param {Job} [job]
 */
function showProblem(problem, job) {
  const places = problem ? placesOf(problem, work, job) : [];
  pipeline.clearMarks();
  inputs.editor.clearMarks();
  inputs.markTab(places.find(({ file }) => file.kind !== "pipeline")?.file);
  const buttons = places.map(({ file, lines, what }) => {
    const editor = file.kind === "pipeline" ? pipeline : inputs.editor;
    editor.mark(file, lines);
    if (editor === pipeline || file === inputs.chosen) editor.reveal(lines[0]);
    const onclick = () => {
      if (editor !== pipeline) inputs.choose(file);
      editor.goTo(lines[0]);
    };
    return element("button", { onclick }, `Go to the ${what}`);
  });
  byId("error-text").textContent = problem?.message ?? "";
  byId("error-places").replaceChildren(...buttons);
  byId("error").hidden = !problem;
}

/**
 * @param {File[]} uploads
 * @param {boolean} isOnPipeline
 */
async function take(uploads, isOnPipeline) {
  const into = work;
  const aimedAt = isOnPipeline ? fileOf(work, "pipeline") : inputs.chosen;
  /** @type {Map<WorkFile, string>} */
  const taken = new Map();
  for (const upload of uploads) {
    const file = targetOf(upload.name, into, aimedAt);
    if (taken.has(file)) {
      notify(
        `${upload.name} was not opened, because it would replace ${taken.get(file)}. ` +
          "If it is a table, use it in the pipeline, and then open it in the table's tab.",
      );
      continue;
    }
    const format = formatOfName(upload.name);
    const encoding = format === "csv" && csvOptionsOf(checked?.outline, file.name)?.encoding;
    const text = await textOf(upload, encoding || "UTF-8");
    if (text === undefined || work !== into) continue;
    taken.set(file, upload.name);
    file.format = format === detectFormat(text) ? undefined : format;
    (file.kind === "pipeline" ? pipeline : inputs.editor).replace(file, text);
    if (file.kind !== "pipeline") inputs.choose(file);
  }
}

const [reference] = await Promise.all([loadReference(), menu.start()]);
addCompletion(pipeline.view, reference);
offerReference(reference);
offerCopies(async () => withInputs(await checkedJob(work), work));
onUploads(take);
document.body.inert = false;
