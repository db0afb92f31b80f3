import js from "@eslint/js";
import typescript from "typescript-eslint";

const names = "console process performance document window location navigator requestAnimationFrame Event Buffer URL";

export default typescript.config(
  { ignores: ["generated"] },
  js.configs.recommended,
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }] },
  },
  {
    files: ["tests/*.js"],
    languageOptions: { globals: Object.fromEntries(names.split(" ").map((name) => [name, "readonly"])) },
  },
);
