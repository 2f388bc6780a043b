// What `make lint` asks of all JavaScript. It runs from the top of the tree.
import js from "@eslint/js";
import globals from "globals";

export default [
    { ignores: ["build/"] },
    js.configs.recommended,
    {
        // Tests hand functions to the browser, so they see its globals too.
        languageOptions: { globals: globals.browser },
        rules: {
            eqeqeq: "error",
            "no-eval": "error",
            "no-var": "error",
            "prefer-const": "error",
        },
    },
    { files: ["tests/**", "meta/**"], languageOptions: { globals: globals.node } },
    {
        files: ["toolchain/viewer/**"],
        rules: {
            "no-restricted-properties": [
                "error",
                ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
                    property,
                    message: "Names come from recordings, and must never be parsed as markup.",
                })),
            ],
        },
    },
];
