// The tree of stacks, numbered depth first: stack 0 is the empty one, and the stacks that go on from
// stack S are those from S + 1 up to end[S]. Two calls from one function are two stacks here.
import { once } from "./memo.js";
import { ALL, tables } from "./recording.js";
import { group } from "./rows.js";

export const STACK_IS_CUT = 1;
export const STACK_IS_BROKEN = 2;

/** The empty stack's, which is in the function ALL. */
const ROOT_FRAME = tables.frames.rows;

const functionOfFrame = new Uint32Array(ROOT_FRAME + 1).fill(ALL);
functionOfFrame.set(tables.frames.indexes("function"));

/** Undoes the coding in stacks.c. */
function readStacks() {
    const count = tables.stacks.rows + 1;
    const parent = new Uint32Array(count);
    const frame = new Uint32Array(count).fill(ROOT_FRAME, 0, 1);
    const end = new Uint32Array(count).fill(count);
    const [climb, length] = [tables.branches.indexes("climb"), tables.branches.indexes("length")];
    const place = tables.stacks.indexes("place");
    const newFrames = tables.newFrames.indexes("frame");
    /** @type {number[][]} */
    const framesUnder = Array.from(functionOfFrame, () => []);
    for (let branch = 0, stack = 1, tip = 0, taken = 0; branch < climb.length; branch++) {
        for (let level = climb[branch]; level > 0; level--, tip = parent[tip]) end[tip] = stack;
        for (let level = length[branch]; level > 0; level--, tip = stack++) {
            const known = framesUnder[frame[tip]];
            parent[stack] = tip;
            frame[stack] = known[(place[stack - 1] || known.push(newFrames[taken++])) - 1];
        }
    }
    return { count, parent, frame, end };
}

export const stacks = readStacks();
const { frame, end } = stacks;

/** The function that a stack ends in. @param {number} stack */
export function leafOf(stack) {
    return functionOfFrame[frame[stack]];
}

/** @param {number} stack */
export function flagsOf(stack) {
    return stack === 0 ? 0 : tables.stacks.indexes("flags")[stack - 1];
}

const stacksByFunction = once(() => {
    const leaves = new Uint32Array(frame.length);
    for (let stack = 0; stack < leaves.length; stack++) leaves[stack] = leafOf(stack);
    return group(leaves);
});

/** The stacks that end in any of these functions, in order. @param {number[]} funcs */
export function stacksIn(...funcs) {
    const lists = funcs.map(stacksByFunction());
    return lists.length === 1
        ? lists[0]
        : Uint32Array.from(lists.flatMap((list) => [...list])).sort();
}

/** Those that are one call further, in order. @param {Uint32Array} some */
export function stacksBelow(some) {
    const below = [];
    for (const caller of some)
        for (let stack = caller + 1; stack < end[caller]; stack = end[stack]) below.push(stack);
    return Uint32Array.from(below).sort();
}
