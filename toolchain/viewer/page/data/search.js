// What the search finds: texts, functions, the code inlined in them, and stacks.
import { memo, once } from "./memo.js";
import { ALL, functions, strings, tables } from "./recording.js";
import { stacks } from "./stacks.js";
import { state } from "./state.js";

/** A part of a shell pattern: an escape, a set in brackets, or one character. */
const PATTERN_PART = /\\(.)|\[([!^]?)(\]?[^\]]*)\]|./gsu;

/** Null if it is no valid pattern. @param {string} pattern */
function compile(pattern) {
    const literal = (/** @type {string} */ text) => text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
    const source = pattern.replace(PATTERN_PART, (part, escaped, negation, set) => {
        if (set) return `[${negation ? "^" : ""}${literal(set)}]`;
        return part === "*" ? ".*" : part === "?" ? "." : literal(escaped ?? part);
    });
    try {
        return new RegExp(`^${source.replace(/(\.\*)+/g, ".*")}$`, "su");
    } catch {
        return null;
    }
}

const query = memo(
    () => [state.search],
    () => ({ part: state.search.toLowerCase(), pattern: compile(state.search) }),
);

/**
 * Whether the search, if there is one, is a part of this text in any case, or a shell pattern for
 * all of it, as on the command line.
 * @param {string} text
 */
export function isFound(text) {
    const { part, pattern } = query();
    return text.toLowerCase().includes(part) || (pattern?.test(text) ?? false);
}

/** The functions that were inlined at each frame, the innermost first. */
export const inlinedAt = once(() => {
    const [frame, name] = [tables.inlines.indexes("frame"), tables.inlines.indexes("name")];
    /** @type {Map<number, string[]>} */
    const names = new Map();
    frame.forEach((at, row) => names.set(at, [...(names.get(at) ?? []), strings[name[row]]]));
    return names;
});

const found = memo(
    () => [state.search],
    () => {
        const functionOf = tables.frames.indexes("function");
        const byFunction = Uint8Array.from(functions, ({ name }, i) =>
            Number(i < ALL && isFound(name)),
        );
        const [owner, otherName] = ["function", "name"].map((column) =>
            tables.otherNames.indexes(column),
        );
        owner.forEach(
            (func, row) => (byFunction[func] ||= Number(isFound(strings[otherName[row]]))),
        );
        const byFrame = Uint8Array.from(functionOf, (func) => byFunction[func]);
        /** @type {Map<number, string>} */
        const inlined = new Map();
        for (const [frame, names] of state.search ? inlinedAt() : []) {
            const name = byFrame[frame] ? undefined : names.find(isFound);
            if (name === undefined) continue;
            byFrame[frame] = byFunction[functionOf[frame]] = 1;
            inlined.set(functionOf[frame], name);
        }
        return { byFunction, byFrame, inlined };
    },
);

/** A flag for each function that is found, by its own name or by one that it inlines. */
export const foundFunctions = () => found().byFunction;
export const foundFrames = () => found().byFrame;

/** The inlined function for whose sake this one is found, if any. @param {number} func */
export const foundInside = (func) => found().inlined.get(func);

/** For each stack, its innermost part that ends in a found frame; 0 if it has none. */
export const foundStacks = memo(
    () => [found()],
    () => {
        const [{ count, parent, frame }, { byFrame }] = [stacks, found()];
        const innermost = new Uint32Array(count);
        for (let stack = 1; stack < count; stack++)
            innermost[stack] = byFrame[frame[stack]] ? stack : innermost[parent[stack]];
        return innermost;
    },
);

/**
 * What a view has found, in the order in which the search steps through it.
 * @typedef {object} Matches
 * @property {number} count
 * @property {boolean} [isCut] there are more
 * @property {(index: number) => void} show
 */

export const MOST_MATCHES = 500;
