// Users' text reaches the page only as text nodes, and records are never parsed into numbers.
const FATES = ["used", "filtered", "unmatched", "duplicates", "rejected"];
const EXAMPLE_TABLES = { orders: ["customers"] };
const MAX_ROWS = 200;
const MAX_LINE_NUMBERS = 5000;

const byId = (id) => document.getElementById(id);
const state = {
  inputs: new Map([["", ""]]),
  tables: [],
  input: "",
  views: new Map(),
  view: "",
  problem: null,
  run: 0,
};

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function toBase64(text) {
  return btoa(
    Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(""),
  );
}

const fromBase64 = (text) =>
  new TextDecoder().decode(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)));
const textOf = (name) => state.inputs.get(name) ?? "";

function request() {
  const inputs = [...state.tables, ""].map((name) => ({ name, json: toBase64(textOf(name)) }));
  return { job: { source: byId("pipeline").value }, inputs };
}

// A compact record's names, each with its value's JSON.
function fieldsOf(json) {
  const fields = new Map();
  let depth = 0;
  let start = 1;
  let name = null;
  for (const { 0: token, index } of json.matchAll(/"(?:[^"\\]|\\.)*"|[{}[\],:]/g)) {
    if (depth === 1 && ":,}".includes(token)) {
      if (token === ":") name = JSON.parse(json.slice(start, index));
      else if (name !== null) fields.set(name, json.slice(start, index));
      start = index + 1;
    }
    depth += "{[".includes(token) - "}]".includes(token);
  }
  return fields;
}

function showTabs(id, labels, chosen, choose) {
  const tabs = [...labels].map(([key, label]) =>
    element(
      "button",
      { role: "tab", ariaSelected: key === chosen, onclick: () => choose(key) },
      label,
    ),
  );
  byId(id).replaceChildren(...tabs);
}

function showLineNumbers(id, wrong) {
  const area = byId(id);
  const length = Math.min(area.value.split("\n").length, MAX_LINE_NUMBERS);
  const numbers = Array.from({ length }, (_, i) =>
    element("div", { className: i + 1 === wrong ? "wrong" : "" }, i + 1),
  );
  area.previousElementSibling.replaceChildren(...numbers);
  area.previousElementSibling.scrollTop = area.scrollTop;
}

function showEditors() {
  const { kind, line, step, message } = state.problem ?? {};
  const inInput = state.input ? message?.startsWith(`table \`${state.input}\``) : step === "input";
  showLineNumbers("pipeline", kind === "PROBLEM_KIND_PIPELINE" && Number(line));
  showLineNumbers("input", kind === "PROBLEM_KIND_INPUT" && inInput && Number(line));
  const labels = ["", ...state.tables].map((name) => [name, name ? `Table ${name}` : "Records"]);
  showTabs("input-tabs", labels, state.input, chooseInput);
}

function chooseInput(name) {
  state.input = name;
  byId("input").value = textOf(name);
  showEditors();
}

function showView(key) {
  state.view = state.views.has(key) ? key : "";
  const { lines, count } = state.views.get(state.view);
  const tabs = [...state.views].filter(([other, view]) => !view.isStep || other === state.view);
  showTabs(
    "output-tabs",
    tabs.map(([other, view]) => [other, `${view.label} (${view.count})`]),
    state.view,
    showView,
  );
  for (const row of byId("ledger").children) row.ariaPressed = row.dataset.view === state.view;

  const rows = lines
    .slice(0, MAX_ROWS)
    .map((line) => (line.endsWith("…") ? new Map([["…", line]]) : fieldsOf(line)));
  const names = [...new Set(rows.flatMap((row) => [...row.keys()]))].slice(0, MAX_ROWS);
  const classOf = (json = "") => (/^[-\d]/.test(json) ? "number" : json.length > 48 ? "long" : "");
  const heading = names.map((name) =>
    element("th", { className: classOf(rows[0].get(name)) }, name),
  );
  const cells = (row) =>
    names.map((name) => element("td", { className: classOf(row.get(name)) }, row.get(name) ?? ""));
  byId("output").replaceChildren(
    element("tr", {}, ...heading),
    ...rows.map((row) => element("tr", {}, ...cells(row))),
  );
  byId("shown").textContent =
    count === 0 ? "No records" : rows.length < count ? `The first ${rows.length}` : "";
}

function ledgerRow(step, widest) {
  const parts = FATES.filter((fate) => step[fate] !== "0").map((fate) => {
    const part = element("span", { className: fate, title: `${step[fate]} ${fate}` }, step[fate]);
    part.style.flexGrow = step[fate];
    return part;
  });
  const bar = element("span", { className: "bar" }, ...parts);
  bar.style.width = `${(100 * step.recordsIn) / widest}%`;
  const counts = element("span", {}, `${step.recordsIn} → ${step.recordsOut}`);
  const view = `step ${step.step}`;
  const row = element(
    "button",
    { title: "Show its output", onclick: () => showView(view) },
    element("span", {}, step.step),
    bar,
    counts,
  );
  row.dataset.view = view;
  state.views.set(view, {
    label: `After ${step.step}`,
    lines: step.trace,
    count: Number(step.recordsOut),
    isStep: true,
  });
  return row;
}

function showResponse({ outputs, report }) {
  state.views = new Map();
  for (const { name, records } of [{ name: "", records: report.recordsOut }, ...report.outputs]) {
    const text = outputs
      .filter((batch) => batch.name === name)
      .map((batch) => fromBase64(batch.json))
      .join("");
    state.views.set(name && `output ${name}`, {
      label: name || "Result",
      lines: text.split("\n").slice(0, -1),
      count: Number(records),
    });
  }
  const steps = [...report.tables.flatMap((table) => table.steps), ...report.steps];
  const widest = Math.max(1, ...steps.map((step) => step.recordsIn));
  byId("ledger").replaceChildren(...steps.map((step) => ledgerRow(step, widest)));
  const notes = [
    ...report.warnings.map((warning) => [warning.step, warning.message]),
    ...(report.rejectedInput === "0"
      ? []
      : [["input", `malformed lines in rejects: ${report.rejectedInput}`]]),
    ...report.totals.map((total) => [total.name, total.json]),
    ...report.logs.map((log) => [`${log.step} logged`, log.text]),
  ];
  byId("notes").replaceChildren(
    ...notes.map(([title, text]) => element("li", {}, element("b", {}, title), text)),
  );
  byId("notes").hidden = notes.length === 0;
  showView(state.view);
}

async function run() {
  const number = ++state.run;
  const body = request();
  body.job.trace = 50;
  const answer = await fetch("run", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  })
    .then((response) => response.json())
    .catch(() => ({
      problem: { message: "The playground has stopped, or the input is too large for it." },
    }));
  if (number !== state.run) return;
  const tables = answer.plan?.problems.length === 0 ? answer.plan.tables : state.tables;
  if (JSON.stringify(tables) !== JSON.stringify(state.tables)) {
    state.tables = tables;
    if (!tables.includes(state.input)) chooseInput("");
    return run();
  }
  state.problem = answer.problem;
  byId("error").textContent = answer.problem?.message ?? "";
  byId("error").hidden = !answer.problem;
  byId("notes").hidden = true;
  document.body.classList.toggle("stale", !!answer.problem);
  showEditors();
  if (answer.response) showResponse(answer.response);
}

async function loadExample() {
  const example = byId("example").value;
  const read = async (part) => (await fetch(`examples/${example}/${part}`)).text();
  byId("pipeline").value = await read("pipeline");
  state.tables = EXAMPLE_TABLES[example] ?? [];
  state.inputs = new Map([["", await read("input")]]);
  for (const name of state.tables) state.inputs.set(name, await read(name));
  state.view = "";
  chooseInput("");
  await run();
}

// JSON's strings are Python's and JavaScript's too.
const quote = (text) => JSON.stringify(text.toWellFormed());
const tablesAs = (wrap) =>
  `{${state.tables.map((name) => `${quote(name)}: ${wrap(quote(textOf(name)))}`).join(", ")}}`;
const SNIPPETS = {
  python: () => `import sluice

result = sluice.Client().transform(
    ${quote(byId("pipeline").value)},
    ${quote(textOf(""))}.encode(),
    tables=${tablesAs((text) => `${text}.encode()`)},
)
print(result.records)
`,
  node: () => `import { Client } from "sluice-client";

const result = await new Client().transform(
  ${quote(byId("pipeline").value)},
  Buffer.from(${quote(textOf(""))}),
  { tables: ${tablesAs((text) => `Buffer.from(${text})`)} },
);
console.log(result.records);
`,
  grpcurl:
    () => `grpcurl -plaintext -d @ 127.0.0.1:50051 sluice.v1.TransformService/Transform <<'REQUEST'
${JSON.stringify(request())}
REQUEST
`,
};

function showFailure(message) {
  Object.assign(byId("error"), { textContent: message, hidden: false });
}

let timer;
for (const area of [byId("pipeline"), byId("input")]) {
  area.oninput = () => {
    state.inputs.set(state.input, byId("input").value);
    showEditors();
    clearTimeout(timer);
    timer = setTimeout(run, 150);
  };
  area.onscroll = () => (area.previousElementSibling.scrollTop = area.scrollTop);
  area.ondragover = (event) => event.preventDefault();
  area.ondrop = async (event) => {
    const [file] = event.dataTransfer.files;
    if (!file) return;
    event.preventDefault();
    try {
      area.value = new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
      area.oninput();
    } catch {
      showFailure(`${file.name} is not UTF-8; save it as UTF-8.`);
    }
  };
}
for (const button of byId("copy").querySelectorAll("button")) {
  button.onclick = async () => {
    await navigator.clipboard.writeText(SNIPPETS[button.dataset.as]());
    byId("copy-label").textContent = "Copied";
    setTimeout(() => (byId("copy-label").textContent = "Copy as"), 1500);
  };
}
byId("legend").append(...FATES.map((fate) => element("span", { className: fate }, fate)));
byId("example").onchange = loadExample;
await loadExample();
