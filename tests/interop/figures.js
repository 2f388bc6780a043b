// figures.js FORMAT_MODULE TABLE: prints the table's rows with the figures that the page gives.
import { readFileSync } from "node:fs";

const [source, table] = process.argv.slice(2).map((path) => readFileSync(path, "utf8"));
const page = await import(`data:text/javascript,${encodeURIComponent(source)}`);

/** @param {string} kind @param {number} first @param {number} second */
function figureOf(kind, first, second) {
    if (kind === "share") return page.formatShare(first, second);
    if (kind === "error") return page.formatSamplingError(first / second, second).slice(1);
    if (kind !== "percentile") return page.formatAmount(first, kind, second).replace("µ", "u");
    const numbers = Float64Array.from({ length: second }, (_, i) => i + 1);
    return page.percentile(numbers, first / 100);
}

for (const line of table.trimEnd().split("\n")) {
    const [kind, first, second] = line.split(" ");
    if (kind !== "#") console.log(kind, first, second, `${figureOf(kind, +first, +second)}`);
}
