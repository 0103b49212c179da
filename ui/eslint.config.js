import js from "@eslint/js";

const MARKUP = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"];

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-restricted-properties": ["error", ...MARKUP.map((property) => ({ property, message: "Use h() of dom.js." }))],
      // tsc knows the browser's names.
      "no-undef": "off",
      "prefer-const": ["error", { destructuring: "all" }],
    },
  },
];
