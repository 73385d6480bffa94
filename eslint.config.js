import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default typescript.config(
  { ignores: ["build/", ".*/", "client/node/dist/", "client/node/src/generated/"] },
  js.configs.recommended,
  { files: ["**/*.ts"], extends: [typescript.configs.strict] },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
  {
    files: ["server/playground/**"],
    languageOptions: { globals: { ...globals.browser, CodeMirror: "readonly" } },
  },
  { files: ["server/script/**"], languageOptions: { sourceType: "script" } },
);
