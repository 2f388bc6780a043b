// One function's source beside its disassembly, with the weight of each line and instruction.
import { memo } from "../data/memo.js";
import { functions, recording, tables } from "../data/recording.js";
import { firstWhere } from "../data/rows.js";
import { currentFunction, currentWeight } from "../data/selection.js";
import { stacks, stacksAround } from "../data/stacks.js";
import { adjust, state, update } from "../data/state.js";
import { selfByFunction, sums } from "../data/sums.js";
import { make, menu } from "../parts/dom.js";
import { weighed } from "../parts/figures.js";
import { fileName } from "../parts/format.js";
import { Frame } from "../parts/frame.js";
import { amountColumn, Grid } from "../parts/grid.js";

const CONTEXT_ROWS = 6;

/**
 * @typedef {import("../data/recording.js").Code} Code
 * @typedef {{place: string, text: string, line: number, note: string | null, self: number, total: number}} Row
 */

/** The chosen function's code; with none chosen, the heaviest function's. */
function currentCode() {
    if (currentFunction() >= 0)
        return recording.code.find(({ func }) => func === currentFunction());
    const self = selfByFunction();
    return [...recording.code].sort((a, b) => self[b.func] - self[a.func]).at(0);
}

/** For each frame, the instruction that it lies in. @param {Code} code */
function instructionFinder(code) {
    const starts = code.instructions.map(([address]) => BigInt(`0x${address}`));
    const ownAddress = tables.frames.exact("ownAddress");
    /** @type {number[]} */
    const known = [];
    return (/** @type {number} */ frame) =>
        (known[frame] ??= Math.max(
            firstWhere(starts.length, (i) => starts[i] > ownAddress[frame]) - 1,
            0,
        ));
}

const stacksOfCode = memo(
    () => [currentCode()],
    () => stacksAround(currentCode()?.func ?? -1).own,
);

/** @param {Code} code the current one @returns {{lines: Row[], instructions: Row[]}} */
function weighCode(code) {
    const all = sums();
    const own = code.instructions.length > 0 ? stacksOfCode() : [];

    /** @param {(stack: number) => number} keyOf @param {number} keys */
    const sumBy = (keyOf, keys) => {
        const totals = all.totalsBy(own, keyOf, keys);
        const selves = new Float64Array(keys);
        for (const stack of own) selves[keyOf(stack)] += all.self(stack);
        return (/** @type {number} */ key) => ({ self: selves[key], total: totals[key] });
    };
    const instructionOf = instructionFinder(code);
    const lineIndexOf = (/** @type {number} */ stack) => {
        const index = code.instructions[instructionOf(stacks.frame[stack])][2] - code.firstLine;
        return index in code.lines ? index : code.lines.length;
    };
    const ofInstruction = sumBy(
        (stack) => instructionOf(stacks.frame[stack]),
        code.instructions.length,
    );
    const ofLine = sumBy(lineIndexOf, code.lines.length + 1);
    return {
        lines: code.lines.map((text, i) => {
            const line = code.firstLine + i;
            return { place: String(line), text, line, note: null, ...ofLine(i) };
        }),
        instructions: code.instructions.map(([place, text, line, note], i) => ({
            place,
            text,
            line,
            note,
            ...ofInstruction(i),
        })),
    };
}

/**
 * @param {Row[]} rows
 * @param {string} placeTitle
 * @param {string} textTitle
 * @returns {import("../parts/grid.js").Column<Row>[]}
 */
function columnsFor(rows, placeTitle, textTitle) {
    const { unit } = currentWeight();
    const whole = rows.reduce((sum, row) => sum + row.total, 0);
    const textCell = (/** @type {Row} */ { text, note, total }) =>
        make(
            "code",
            { title: text, style: `--heat: ${total > 0 ? Math.sqrt(total / whole) : 0}` },
            text,
            note && make("span", "faint", `  ${note}`),
        );
    return [
        amountColumn("Total", unit, (row) => row.total || undefined, "78px"),
        amountColumn("Self", unit, (row) => row.self || undefined, "78px"),
        {
            title: placeTitle,
            width: `${Math.max((rows.at(-1)?.place.length ?? 0) * 7.3, placeTitle.length * 8) + 20}px`,
            isNumber: true,
            cell: (row) => make("code", "faint", row.place),
        },
        { title: textTitle, width: "minmax(0, 1fr)", cell: textCell },
    ];
}

/** @param {Code | undefined} code */
function whyNoCode(code) {
    if (code) return code.failure ? `It could not be disassembled: ${code.failure}` : "";
    if (recording.code.length === 0)
        return "This page holds no code. That takes the recording's binaries: see `sonde view --elf`.";
    return (
        `This page holds the code of ${recording.code.length} functions, and not of ` +
        `${functions[currentFunction()].name}. For more, use \`sonde view --code N\` or \`sonde annotate\`.`
    );
}

/** @param {Code} code */
function sourceHint({ file, lines }) {
    if (!file) return "It was built without -g, so there is no source.";
    return lines.length > 0
        ? "Click a line to find its instructions."
        : `${file} could not be read.`;
}

/** @param {Row[]} rows */
function heaviestIndex(rows) {
    return rows.reduce((best, row, i) => (row.total > rows[best].total ? i : best), 0);
}

/** @returns {import("../parts/frame.js").View} */
export function sourceView() {
    const isOnChosenLine = (/** @type {Row} */ row) =>
        row.line > 0 && String(row.line) === state.row;
    /** @param {string} label @param {() => Grid<Row>} other @returns {Grid<Row>} */
    const codeGrid = (label, other) =>
        new Grid(label, {
            classOf: (row) => (isOnChosenLine(row) ? "related" : ""),
            choose: ({ line }) => {
                adjust({ row: String(line) });
                const twin = Array.from(other().rows).findIndex(isOnChosenLine);
                if (twin >= 0) other().reveal(twin, CONTEXT_ROWS);
            },
        });
    /** @type {Grid<Row>} */
    const source = codeGrid("Source", () => disassembly);
    /** @type {Grid<Row>} */
    const disassembly = codeGrid("Disassembly", () => source);
    const chooser = menu(
        "Function",
        recording.code.map(({ func }) => [String(func), functions[func].name]),
        (func) => update({ func, row: "" }),
    );
    chooser.hidden = recording.code.length === 0;
    const frame = new Frame([source.element, disassembly.element], { controls: [chooser] });

    const showCode = memo(
        () => [currentCode(), sums()],
        () => {
            const code = currentCode();
            const { lines, instructions } = code
                ? weighCode(code)
                : { lines: [], instructions: [] };
            source.element.hidden = lines.length === 0;
            source.show(columnsFor(lines, "Line", fileName(code?.file ?? "")), lines);
            disassembly.show(columnsFor(instructions, "Address", "Instruction"), instructions);
            source.reveal(heaviestIndex(lines), CONTEXT_ROWS);
            disassembly.reveal(heaviestIndex(instructions), CONTEXT_ROWS);
        },
    );
    const render = () => {
        const code = currentCode();
        chooser.value = String(code?.func);
        const summary =
            code &&
            make(
                "span",
                "summary",
                make("b", {}, functions[code.func].name),
                weighed(sums().totalsBy(stacksOfCode(), () => 0, 1)[0]),
            );
        frame.explain(summary, code ? sourceHint(code) : "", whyNoCode(code));
        showCode();
        source.draw();
        disassembly.draw();
    };
    return { element: frame.element, render };
}
