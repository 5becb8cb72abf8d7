const globals = ["Buffer", "URL", "console", "process", "setTimeout"];
const rules = ["eqeqeq", "no-undef", "no-unreachable", "no-unused-vars", "no-var", "prefer-const"];

module.exports = [
  {
    languageOptions: { globals: Object.fromEntries(globals.map((name) => [name, "readonly"])) },
    rules: Object.fromEntries(rules.map((name) => [name, "error"])),
  },
];
