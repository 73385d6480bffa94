import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build/", ".tools/"] },
  js.configs.recommended,
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
  { files: ["server/script/**"], languageOptions: { sourceType: "script" } },
];
