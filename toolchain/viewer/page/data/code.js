// The chosen function's lines and instructions, and the weight of each.
import { memo, once } from "./memo.js";
import {
    amountsOf,
    functions,
    isTrace,
    recording,
    strings,
    tables,
    weightNamed,
} from "./recording.js";
import { firstWhere } from "./rows.js";
import { foundFunctions } from "./search.js";
import { currentFunction, currentWeight } from "./selection.js";
import { stacks, stacksIn } from "./stacks.js";
import { selfByFunction, sums, Tally } from "./sums.js";

/**
 * @typedef {import("./recording.js").Code} Code
 *
 * @typedef {object} Row A line, an instruction, or a remark between them.
 * @property {string} place its number or address; "" for a remark
 * @property {string} text
 * @property {string} line names its line, as in the state's `row`: "12", or "12@1" in another file
 * @property {string[]} inlined the functions whose code it is or calls, the innermost first
 * @property {number} self
 * @property {number} total
 */

/** The chosen function. With none chosen: the heaviest with code that the search finds, or -1. */
export function shownFunction() {
    if (currentFunction() >= 0) return currentFunction();
    const [self, found] = [selfByFunction(), foundFunctions()];
    const candidates = recording.code.map(({ func }) => func);
    return candidates.sort((a, b) => found[b] - found[a] || self[b] - self[a]).at(0) ?? -1;
}

/** Without what tells it from its namesakes. @param {number} func */
export const plainNameOf = (func) => strings[tables.functions.indexes("plainName")[func]];

/** A compiler splits some functions, and makes several copies of others, such as destructors. @param {number} func */
export function listingsOf(func) {
    const own = recording.code.find((code) => code.func === func);
    const isCopy = (/** @type {Code} */ code) =>
        plainNameOf(code.func) === plainNameOf(func) &&
        functions[code.func].object === functions[func].object &&
        code.file !== undefined &&
        code.file === own?.file;
    return recording.code.filter((code) => code.func === func || (own && isCopy(code)));
}

/** @param {string} text @param {string} place @param {string} line @param {string[]} inlined @returns {Row} */
const rowOf = (text, place = "", line = "", inlined = []) => ({
    place,
    text,
    line,
    inlined,
    self: 0,
    total: 0,
});

/** @param {Code} code */
const excerptsOf = ({ file, firstLine = 0, lines = [], included }) =>
    file ? [{ file, firstLine, lines }, ...included] : [];

/** @param {number} file an index @param {number} line */
const lineName = (file, line) => (file > 0 ? `${line}@${file}` : String(line));

/** Each file's lines once, under its name unless it is the first. @param {Code[]} listings */
function listLines(listings) {
    const excerpts = listings.flatMap(excerptsOf);
    const files = [...new Set(excerpts.map(({ file }) => file))];
    const lines = files.flatMap((file, index) => {
        /** @type {Map<number, string>} */
        const texts = new Map();
        for (const excerpt of excerpts.filter((each) => each.file === file))
            excerpt.lines.forEach((text, i) => texts.set(excerpt.firstLine + i, text));
        const rows = [...texts]
            .sort((a, b) => a[0] - b[0])
            .map(([line, text]) => rowOf(text, String(line), lineName(index, line)));
        if (index === 0) return rows;
        return [
            rowOf(`Included from ${file}${rows.length ? "" : ", which could not be read"}`),
            ...rows,
        ];
    });
    return { files, lines };
}

/** @param {Code} code @param {string[]} files */
function listInstructions(code, files) {
    const indexes = excerptsOf(code).map(({ file }) => files.indexOf(file));
    return code.instructions.map(([address, text, file, line, ...inlined]) =>
        rowOf(text, address, line > 0 ? lineName(indexes[file], line) : "", inlined),
    );
}

/** @param {Code} code @param {Code[]} listings */
function headingOf(code, listings) {
    const copies = listings.filter(({ symbol }) => symbol === code.symbol);
    return copies.length > 1 ? `Copy ${copies.indexOf(code) + 1} of ${copies.length}` : code.symbol;
}

/** In a trace: how often the instruction ran that is all of each stack. */
const executions = once(() => {
    const [byStack, weight] = [new Float64Array(stacks.count), weightNamed("executions")];
    const table = weight && amountsOf(weight);
    table
        ?.indexes("stack")
        .forEach((stack, row) => (byStack[stack] += table.numbers("amount")[row]));
    return byStack;
});

/** A trace counts instructions over the whole run, and knows no line that a call came from. */
class TraceTally {
    /** @param {Uint32Array} some @param {(stack: number) => number} keyOf @param {number} keys */
    constructor(some, keyOf, keys) {
        this.counts = new Float64Array(keys);
        for (const stack of some)
            if (executions()[stack] > 0) this.counts[keyOf(stack)] += executions()[stack];
    }

    selves() {
        return this.counts;
    }

    totals() {
        return this.counts;
    }
}

/** The rows, and which of them each stack counts in. It holds for every selection. */
const layout = memo(
    () => [shownFunction(), currentWeight()],
    () => {
        const listings = listingsOf(shownFunction());
        const { files, lines } = listLines(listings);
        const [listingOf, ownAddress] = [
            tables.frames.indexes("listing"),
            tables.frames.exact("ownAddress"),
        ];
        /** @type {Row[]} */
        let instructions = [];
        /** @type {Map<number, {first: number, starts: bigint[]}>} */
        const copies = new Map();
        listings.forEach((code) => {
            if (listings.length > 1) instructions.push(rowOf(headingOf(code, listings)));
            const starts = code.instructions.map(([address]) => BigInt(`0x${address}`));
            copies.set(recording.code.indexOf(code) + 1, { first: instructions.length, starts });
            instructions = instructions.concat(listInstructions(code, files));
        });
        const elsewhere = instructions.push(rowOf("In code that this page does not hold")) - 1;
        const lineless = lines.push(rowOf("On no line that is shown here")) - 1;

        const lineNamed = new Map(lines.map(({ line }, i) => [line, i]));
        const lineOf = instructions.map(({ line }) => lineNamed.get(line) ?? lineless);
        instructions.forEach(({ inlined }, i) => {
            const line = lines[lineOf[i]];
            line.inlined = [...new Set([...line.inlined, ...inlined])];
        });

        /** @type {number[]} */
        const known = [];
        const findInstruction = (/** @type {number} */ frame) => {
            const { first = 0, starts = [] } = copies.get(listingOf[frame]) ?? {};
            const after = firstWhere(starts.length, (i) => starts[i] > ownAddress[frame]);
            return after > 0 ? first + after - 1 : elsewhere;
        };
        const instructionOf = (/** @type {number} */ stack) =>
            (known[stacks.frame[stack]] ??= findInstruction(stacks.frame[stack]));
        const own = stacksIn(...new Set([shownFunction(), ...listings.map(({ func }) => func)]));
        const Counter = isTrace ? TraceTally : Tally;
        return {
            listings,
            lines,
            instructions,
            whole: new Counter(own, () => 0, 1),
            byLine: new Counter(own, (stack) => lineOf[instructionOf(stack)], lines.length),
            byInstruction: new Counter(own, instructionOf, instructions.length),
        };
    },
);

/** The last row, for what the others miss, stays only if it has weight. @param {Row[]} rows @param {Tally | TraceTally} tally */
function weighRows(rows, tally) {
    const [selves, totals] = [tally.selves(), tally.totals()];
    return rows
        .map((row, i) => ({ ...row, self: selves[i], total: totals[i] }))
        .filter((row, i) => i < rows.length - 1 || (i > 0 && row.total > 0));
}

export const weighedCode = memo(
    () => [layout(), sums()],
    () => {
        const { listings, lines, instructions, whole, byLine, byInstruction } = layout();
        return {
            listings,
            total: whole.totals()[0],
            lines: weighRows(lines, byLine),
            instructions: weighRows(instructions, byInstruction),
        };
    },
);
