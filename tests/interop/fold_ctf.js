// Turns the text that babeltrace2 prints into folded stacks.
import { readFileSync } from "node:fs";
import { printStack } from "./folding.js";

const STRING = /"(?:[^"\\]|\\.)*"/g;

for (const line of readFileSync(0, "utf8").trimEnd().split("\n")) {
    // A sample's only strings are its command and its functions, innermost first.
    const [command, ...functions] = line.match(STRING).map((text) => JSON.parse(text));
    printStack([command, ...functions.reverse()], 1);
}
