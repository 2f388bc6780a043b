// One function's source beside its disassembly, with the weight of each line and instruction.
import { plainNameOf, shownFunction, weighedCode } from "../data/code.js";
import { memo } from "../data/memo.js";
import { functions, isTrace, recording, tables } from "../data/recording.js";
import { isFound } from "../data/search.js";
import { currentWeight } from "../data/selection.js";
import { adjust, state, update } from "../data/state.js";
import { make, menu } from "../parts/dom.js";
import { weighed, weightWidth } from "../parts/figures.js";
import { counted, fileName, formatCount } from "../parts/format.js";
import { Frame } from "../parts/frame.js";
import { amountColumn, Grid, widthFor } from "../parts/grid.js";

/** @typedef {import("../data/code.js").Row} Row */

/** @param {number} whole @returns {import("../parts/grid.js").Column<Row>[]} */
function figureColumns(whole) {
    const [totalOf, selfOf] = [
        (/** @type {Row} */ row) => row.total || undefined,
        (/** @type {Row} */ row) => row.self || undefined,
    ];
    if (isTrace) {
        const width = widthFor(formatCount(whole));
        return [
            {
                ...amountColumn("Ran", "instructions", selfOf, width),
                help: "How many instructions ran here",
            },
        ];
    }
    return [
        amountColumn("Total", currentWeight(), totalOf, weightWidth()),
        { ...amountColumn("Self", currentWeight(), selfOf, weightWidth()), spare: 1 },
    ];
}

/**
 * @param {Row[]} rows
 * @param {string} placeTitle
 * @param {string} textTitle
 * @returns {import("../parts/grid.js").Column<Row>[]}
 */
function columnsFor(rows, placeTitle, textTitle) {
    const whole = rows.reduce((sum, row) => sum + row.total, 0);
    const longestPlace = rows.reduce((most, { place }) => Math.max(most, place.length), 0);
    const textCell = (/** @type {Row} */ { place, text, inlined, total }) => {
        if (!place) return make("span", { class: "faint", title: text }, text);
        const note = inlined.length > 0 && `  inlined ${inlined.join(", ")}`;
        return make(
            "code",
            { title: text, style: `--heat: ${total > 0 ? Math.sqrt(total / whole) : 0}` },
            text,
            note && make("span", { class: "faint", title: note.trim() }, note),
        );
    };
    return [
        ...figureColumns(whole),
        {
            title: placeTitle,
            width: `${Math.max(longestPlace * 7.3, placeTitle.length * 8) + 20}px`,
            isNumber: true,
            cell: (row) => make("code", "faint", row.place),
            spare: placeTitle === "Address" ? 2 : 0,
        },
        { title: textTitle, width: "minmax(200px, 1fr)", cell: textCell },
    ];
}

/** Of one function, or with -1 of all. @param {number} func */
function whyNotHeld(func) {
    const { frames } = tables;
    const [functionOf, hasSymbol] = [frames.indexes("function"), frames.indexes("hasSymbol")];
    const own = [...functionOf.keys()].filter((frame) => func < 0 || functionOf[frame] === func);
    const subject = func < 0 ? "its functions" : functions[func].name;
    if (own.length === 0 && func < 0) return "This page has no stacks, and so no code.";
    if (own.length === 0)
        return `No stack in this page has ${subject}, so it holds no code for it.`;
    if (own.every((frame) => frames.exact("address")[frame] === 0n))
        return `The recording has no addresses for ${subject}, so there is no code to show.`;
    if (!own.some((frame) => hasSymbol[frame]))
        return `No binary with symbols was found for ${subject}. Name it with \`sonde view --elf FILE\`.`;
    if (recording.codeLimit === 0)
        return "This page was written with `--code 0`, which leaves the code out.";
    if (recording.code.length < recording.codeLimit)
        return `This page holds only code that has some weight, and ${subject} had none.`;
    return (
        `This page holds the code of ${counted(recording.code.length, "function")}, and not of ` +
        `${subject}. For more, use \`sonde view --code N\` or \`sonde annotate\`.`
    );
}

function whyNoCode() {
    const { listings } = weighedCode();
    if (listings.length === 0) return whyNotHeld(shownFunction());
    return (
        listings.every((code) => code.failure) &&
        `It could not be disassembled: ${listings[0].failure}`
    );
}

/** @param {import("../data/recording.js").Code[]} listings */
function sourceHint(listings) {
    const [{ file, lines }] = listings;
    const copies =
        listings.length > 1 ? `The compiler made ${listings.length} copies or parts of it. ` : "";
    if (!file) return `${copies}It was built without -g, so there is no source.`;
    return (
        copies +
        (lines?.length ? "Click a line for its hottest instruction." : `${file} could not be read.`)
    );
}

/** @param {Row} a @param {Row} b */
const hottestFirst = (a, b) => b.total - a.total || b.self - a.self;

/** @param {Row} row */
const isMatch = (row) =>
    Boolean(state.search && row.place) && (isFound(row.text) || row.inlined.some(isFound));

/** The functions with code, and then those that are inlined in them. */
function functionChoices() {
    const seen = new Set();
    const isNew = (/** @type {[string, string]} */ [value]) => !seen.has(value) && seen.add(value);
    /** @type {[string, string][]} */
    const own = recording.code.map(({ func }) => [String(func), functions[func].name]);
    /** @type {[string, string][]} */
    const inlined = recording.code.flatMap(({ func, instructions }) =>
        instructions.flatMap(([, , , , ...names]) =>
            names.map(
                (name) =>
                    /** @type {[string, string]} */ ([
                        `${func} ${name}`,
                        `${name}, inlined in ${functions[func].name}`,
                    ]),
            ),
        ),
    );
    return [
        ...own.filter(isNew),
        ...inlined.filter(isNew).sort((a, b) => a[1].localeCompare(b[1])),
    ];
}

/** @returns {import("../parts/frame.js").View} */
export function sourceView() {
    /** The line in the state, or else the hottest. */
    let line = "";
    const isOnLine = (/** @type {Row} */ row) => row.line !== "" && row.line === line;

    /** Goes to the hottest of the rows that pass. @param {Grid<Row>} grid @param {(row: Row) => boolean} passes */
    const showHottest = (grid, passes) => {
        const rows = Array.from(grid.rows);
        grid.chosen = rows.indexOf(rows.filter(passes).sort(hottestFirst)[0]);
        if (grid.chosen >= 0) grid.center(grid.chosen);
    };
    /** @param {string} label @param {() => Grid<Row>} other @returns {Grid<Row>} */
    const codeGrid = (label, other) =>
        new Grid(label, {
            classOf: (row) => `${isOnLine(row) ? "related" : ""} ${isMatch(row) ? "found" : ""}`,
            choose: (row) => {
                line = row.line;
                adjust({ row: line });
                showHottest(other(), isOnLine);
            },
        });
    /** @type {Grid<Row>} */
    const source = codeGrid("Source", () => disassembly);
    /** @type {Grid<Row>} */
    const disassembly = codeGrid("Disassembly", () => source);
    const chooser = menu("Function", functionChoices(), (value) => {
        const [, func, inlined = ""] = /^(\d+)(?: (.*))?/s.exec(value) ?? [];
        update({ func, row: "", search: inlined });
    });
    chooser.hidden = recording.code.length === 0;
    const frame = new Frame([source.element, disassembly.element], { controls: [chooser] });

    const showCode = memo(
        () => [weighedCode()],
        () => {
            const { listings, lines, instructions } = weighedCode();
            source.element.hidden = lines.length === 0;
            source.show(columnsFor(lines, "Line", fileName(listings[0]?.file ?? "")), lines);
            disassembly.show(columnsFor(instructions, "Address", "Instruction"), instructions);
        },
    );
    /** The grid that the search steps through, and its matches, the hottest first. */
    const found = () => {
        const grid = Array.from(source.rows).some(isMatch) ? source : disassembly;
        return { grid, rows: Array.from(grid.rows).filter(isMatch).sort(hottestFirst) };
    };
    const goToLine = () => {
        const { lines, instructions } = weighedCode();
        const hottest =
            found().rows[0] ?? [...(lines.length > 0 ? lines : instructions)].sort(hottestFirst)[0];
        line = state.row || (hottest?.line ?? "");
        showHottest(source, isOnLine);
        showHottest(
            disassembly,
            Array.from(disassembly.rows).some(isOnLine) ? isOnLine : () => true,
        );
    };
    const followCode = memo(() => [weighedCode(), state.search], goToLine);

    const name = () => {
        const hasCopies = weighedCode().listings.some(({ func }) => func !== shownFunction());
        return hasCopies ? plainNameOf(shownFunction()) : functions[shownFunction()].name;
    };
    const render = () => {
        const { listings, total } = weighedCode();
        const hasCode = listings.length > 0;
        chooser.value = String(shownFunction());
        frame.explain(
            hasCode &&
                make(
                    "span",
                    "summary",
                    make("b", "name", name()),
                    isTrace
                        ? `${counted(total, "instruction")} of its own in the whole run`
                        : weighed(total),
                ),
            hasCode ? sourceHint(listings) : "",
            whyNoCode(),
        );
        showCode();
        followCode();
        if (state.row && state.row !== line) goToLine();
        source.draw();
        disassembly.draw();
    };
    const matches = () => {
        const { grid, rows } = found();
        return {
            count: rows.length,
            show: (/** @type {number} */ index) =>
                grid.moveTo(Array.from(grid.rows).indexOf(rows[index])),
        };
    };
    return { element: frame.element, render, matches };
}
