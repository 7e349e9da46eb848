import { defineConfig } from "eslint/config";
import playwright from "eslint-plugin-playwright";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["test-results", "playwright-report"] },
  typescript.configs.strictTypeChecked,
  { languageOptions: { parserOptions: { projectService: true } } },
  { files: ["tests/**"], extends: [playwright.configs["flat/recommended"]] },
);
