// The searchable list of steps and functions, which come from the manual and the server.
import { byId, element, prose } from "./dom.js";
import { fieldsAt } from "./schema.js";
import { fetchText } from "./server.js";
import { ITEM } from "./yaml_place.js";

/**
 * @param {string} manual The text of steps.md, which has a section for each step.
 * @returns {Topic[]}
 */
function stepsIn(manual) {
  return manual
    .split(/^## /m)
    .slice(1)
    .map((section) => ({
      family: "Steps",
      signature: section.slice(0, section.indexOf("\n")),
      description: section
        .slice(section.indexOf("\n"))
        .split(/^\|/m)[0]
        .replace(/^```.*?^```\n\n?/gms, "")
        .replace(/\[([^\]]+)\]\([^)\s]+\)/g, "$1")
        .trim(),
      examples: section.match(/^```yaml\n(.*?)\n```/ms)?.slice(1) ?? [],
    }));
}

/**
 * The totals, such as `count()`, which the steps that take them describe.
 * @param {Topic[]} steps
 * @returns {Topic[]}
 */
function totalsIn(steps) {
  /** @type {Map<string, Topic>} */
  const totals = new Map();
  for (const step of steps.filter(({ signature }) => /^(aggregate|annotate)$/.test(signature))) {
    for (const [, signature, name] of step.description.matchAll(/`((\w+)\([\w, ]*\))`/g)) {
      const description = `A total over a group of records. See \`${step.signature}\`.`;
      if (!totals.has(name))
        totals.set(name, { family: "Totals", signature, description, examples: [] });
    }
  }
  return [...totals.values()];
}

/** @returns {Promise<Reference>} */
export async function loadReference() {
  const paths = ["docs/pipeline.schema.json", "docs/steps.md", "functions"];
  const [schema, manual, functions] = await Promise.all(paths.map(fetchText));
  const steps = stepsIn(manual);
  return {
    schema: JSON.parse(schema),
    steps,
    functions: [...totalsIn(steps), ...JSON.parse(functions)],
  };
}

/**
 * @param {Topic} topic
 * @param {Schema} schema
 */
function articleOf({ family, signature, description, examples }, schema) {
  const [summary, ...more] = description.split(/\n\n|\n(?=- )/);
  const fields = family === "Steps" ? fieldsAt(schema, ["steps", ITEM, signature]) : [];
  const heading = [element("b", {}, signature), element("span", {}, ...prose(summary))];
  const details = [
    ...examples.map((example) => element("pre", {}, example)),
    ...more.map((paragraph) => element("p", {}, ...prose(paragraph))),
    ...fields.map(({ name, description }) =>
      element("p", {}, ...prose(`\`${name}\`: ${description}`)),
    ),
  ];
  return details.length === 0
    ? element("article", {}, ...heading)
    : element("details", {}, element("summary", {}, ...heading), ...details);
}

/** @param {Reference} reference */
export function offerReference({ schema, steps, functions }) {
  const search = byId("search", "input");
  const show = () => {
    const wanted = search.value.trim().toLowerCase();
    const found = [...steps, ...functions].filter(({ signature, description }) =>
      `${signature} ${description}`.toLowerCase().includes(wanted),
    );
    const list = [...Map.groupBy(found, ({ family }) => family)].flatMap(([family, topics]) => [
      element("h3", {}, family),
      ...topics.map((topic) => articleOf(topic, schema)),
    ]);
    byId("topics").replaceChildren(...(list.length > 0 ? list : ["Nothing matches."]));
  };
  search.oninput = show;
  byId("show-reference").onclick = () => {
    show();
    byId("reference", "dialog").showModal();
  };
}
