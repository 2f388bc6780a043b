// One stack as a list of its frames, each a link to its source.
import { functions, isTrace, recording, strings, tables } from "../data/recording.js";
import { foundFrames, inlinedAt } from "../data/search.js";
import { flagsOf, leafOf, STACK_IS_BROKEN, STACK_IS_CUT, stacks } from "../data/stacks.js";
import { state, update } from "../data/state.js";
import { button, make } from "./dom.js";
import { functionLabel, functionOrigin } from "./figures.js";
import { counted, fileName, formatAddress } from "./format.js";
import { showSource } from "./links.js";

/** A cycle of up to this many frames is told once. */
const LONGEST_CYCLE = 8;

/** @param {number} stack @param {boolean} isExact else its frame only stands for its function */
function frameAt(stack, isExact) {
    const [frame, func] = [stacks.frame[stack], leafOf(stack)];
    const [file, ownLine, listing, isReturn] = ["file", "line", "listing", "isReturn"].map(
        (name) => tables.frames.indexes(name)[frame],
    );
    const [code, line] = [recording.code[listing - 1], isExact ? ownLine : 0];
    const isInOwnFile = code?.file === strings[file];
    const open = () =>
        code
            ? showSource(func, isInOwnFile ? line : 0)
            : update({ func: String(func), view: "functions", row: "", sort: "" });
    return {
        func,
        isReturn,
        open,
        address: isExact ? tables.frames.exact("address")[frame] : 0n,
        place: line > 0 && `${fileName(strings[file])}:${line}`,
        inlined: isExact ? inlinedAt().get(frame) : undefined,
        source: isInOwnFile ? code.lines?.[line - (code.firstLine ?? 0)]?.trim() : undefined,
        mark: state.search && foundFrames()[frame] ? " found" : "",
    };
}

/** @param {ReturnType<typeof frameAt>} frame */
function frameItem({ func, open, address, place, inlined, mark }) {
    const where = [
        address !== 0n && formatAddress(address),
        place,
        inlined && `inlined ${inlined.join(", ")}`,
    ];
    const detail = where.filter(Boolean).join(" · ") || functionOrigin(func);
    return button(
        `stack-frame${mark}`,
        open,
        functionLabel(functions[func]),
        make("small", {}, detail),
    );
}

/** A stack's innermost frame, within a sentence. @param {number} stack */
export function frameLink(stack) {
    const { func, open, place, mark } = frameAt(stack, true);
    return button(`link${mark}`, open, functions[func].name + (place ? ` (${place})` : ""));
}

/** The shortest cycle of frames from `first` on that comes three times or more. @param {number[]} frames @param {number} first */
function cycleAt(frames, first) {
    for (let length = 1; length <= LONGEST_CYCLE; length++) {
        let end = first + length;
        while (end < frames.length && frames[end] === frames[end - length]) end++;
        const repeats = Math.floor((end - first) / length) - 1;
        if (repeats >= 2) return { length, repeats };
    }
    return { length: 1, repeats: 0 };
}

/** Where a machine stood: each frame with its line of source, and the traps between them. @param {number} stack */
export function backtrace(stack) {
    const levels = [];
    for (let at = stack; at !== 0; at = stacks.parent[at]) levels.push(at);
    const frames = levels.map((at) => stacks.frame[at]);
    const items = [];
    for (let first = 0; first < levels.length;) {
        const { length, repeats } = cycleAt(frames, first);
        for (const at of levels.slice(first, first + length)) {
            const frame = frameAt(at, true);
            const item = frameItem(frame);
            if (frame.source) item.append(make("code", {}, frame.source));
            if (at !== stack && !frame.isReturn) items.push(make("p", "trap", "a trap, taken in"));
            items.push(item);
        }
        if (repeats > 0)
            items.push(
                make(
                    "p",
                    "faint",
                    `The last ${counted(length, "frame")}, ${counted(repeats, "more time")}.`,
                ),
            );
        first += length * (repeats + 1);
    }
    return items;
}

/** @param {number} stack */
export function stackSection(stack, title = "Stack") {
    const section = make(
        "section",
        {},
        make(
            "h3",
            {},
            stack
                ? `${title}, innermost first`
                : title === "Stack"
                  ? "No stack"
                  : `${title}: no stack`,
        ),
    );
    for (let at = stack; at !== 0; at = stacks.parent[at])
        section.append(frameItem(frameAt(at, !isTrace)));
    if (flagsOf(stack) & STACK_IS_CUT)
        section.append(make("p", "doubt", "Cut here, at the depth limit."));
    if (flagsOf(stack) & STACK_IS_BROKEN)
        section.append(
            make("p", "doubt", "Broken: the walk met code that it could not see through."),
        );
    return section;
}
