// What pipeline.schema.json allows at a place in a pipeline.
import { ITEM } from "./yaml_place.js";

/** @import { Path } from "./yaml_place.js" */
/** @typedef {"object" | "array" | "scalar"} Shape */

/**
 * The plain schemas that a value of that shape may follow.
 * @param {Schema} root
 * @param {Schema | false | undefined} schema
 * @param {Shape} shape
 * @param {Set<Schema>} seen
 * @returns {Schema[]}
 */
function formsOf(root, schema, shape, seen = new Set()) {
  // `not` marks a short form, which is never an object.
  if (!schema || seen.has(schema) || (schema.not && shape === "object")) return [];
  seen.add(schema);
  const parts = [
    root.definitions?.[schema.$ref?.split("/").at(-1) ?? ""],
    shape === "array" ? schema.then : schema.else,
    ...(schema.allOf ?? []),
    ...(schema.anyOf ?? []),
  ];
  return [schema, ...parts.flatMap((part) => formsOf(root, part, shape, seen))];
}

/**
 * @param {Schema} root
 * @param {Path} path
 * @param {Shape} shape
 * @returns {Schema[]}
 */
function formsAt(root, path, shape) {
  const last = path.at(-1);
  if (last === undefined) return formsOf(root, root, shape);
  return formsAt(root, path.slice(0, -1), last === ITEM ? "array" : "object")
    .map((form) =>
      last === ITEM ? form.items : (form.properties?.[last] ?? form.additionalProperties),
    )
    .flatMap((schema) => formsOf(root, schema, shape));
}

/**
 * The fields of the mapping at `path`. There are none where users choose the names.
 * @param {Schema} root
 * @param {Path} path
 */
export function fieldsAt(root, path) {
  const forms = formsAt(root, path, "object");
  if (forms.some((form) => form.additionalProperties)) return [];
  // Those without a description are other spellings.
  return forms
    .flatMap((form) => Object.entries(form.properties ?? {}))
    .flatMap(([name, { description }]) => (description ? [{ name, description }] : []));
}

/**
 * The values of the enum or the boolean at `path`.
 * @param {Schema} root
 * @param {Path} path
 */
export function valuesAt(root, path) {
  return formsAt(root, path, "scalar").flatMap((form) =>
    form.type === "boolean" ? ["true", "false"] : (form.enum ?? []),
  );
}
