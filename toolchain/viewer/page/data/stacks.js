// The tree of stacks, by address, and the call tree, in which one function's addresses are one.
// In both, node 0 is the empty stack, and a parent's index is below its children's.
import { ALL, functions, tables } from "./recording.js";

export const STACK_IS_CUT = 1;
export const STACK_IS_BROKEN = 2;

const count = tables.stacks.rows + 1;
const functionOfFrame = tables.frames.indexes("function");

/** Undoes the coding in stacks.c. */
function readStacks() {
    const parent = new Uint32Array(count);
    const frame = new Uint32Array(count);
    const [climb, length] = [tables.branches.indexes("climb"), tables.branches.indexes("length")];
    const place = tables.stacks.indexes("place");
    const newFrames = tables.newFrames.indexes("frame");
    /** @type {number[][]} */
    const framesUnder = Array.from({ length: tables.frames.rows + 1 }, () => []);
    for (let branch = 0, stack = 1, tip = 0, taken = 0; branch < climb.length; branch++) {
        for (let level = climb[branch]; level > 0; level--) tip = parent[tip];
        for (let level = length[branch]; level > 0; level--, tip = stack++) {
            const known = framesUnder[tip === 0 ? 0 : frame[tip] + 1];
            parent[stack] = tip;
            frame[stack] = known[(place[stack - 1] || known.push(newFrames[taken++])) - 1];
        }
    }
    return { count, parent, frame };
}

export const stacks = readStacks();

/** @param {number} stack */
export function flagsOf(stack) {
    return stack === 0 ? 0 : tables.stacks.indexes("flags")[stack - 1];
}

/** Each stack's first child and next sibling, or 0. */
function linkSiblings() {
    const next = new Uint32Array(count);
    const firstChild = new Uint32Array(count);
    for (let stack = count - 1; stack > 0; stack--) {
        next[stack] = firstChild[stacks.parent[stack]];
        firstChild[stacks.parent[stack]] = stack;
    }
    return { next, firstChild };
}

/** Depth first, and without hashing: a call's children are made together, from all its stacks. */
function mergeByFunction() {
    const [parent, func, childStart, childEnd, ofStack] = Array.from(
        { length: 5 },
        () => new Uint32Array(count),
    );
    const isOutermost = new Uint8Array(count);
    const { next, firstChild } = linkSiblings();
    const firstMember = new Int32Array(count);
    const nextMember = new Int32Array(count).fill(-1, 0, 1);
    const newestCall = new Uint32Array(functions.length);
    const timesOnPath = new Uint32Array(functions.length);
    const { frame } = stacks;
    let made = 1;
    func[0] = ALL;
    for (let pending = [0], tip = 0; pending.length > 0;) {
        const call = /** @type {number} */ (pending.pop());
        for (; tip !== parent[call]; tip = parent[tip]) timesOnPath[func[tip]]--;
        tip = call;
        isOutermost[call] = timesOnPath[func[call]]++ === 0 ? 1 : 0;

        const start = (childStart[call] = made);
        for (let member = firstMember[call]; member >= 0; member = nextMember[member]) {
            for (let stack = firstChild[member]; stack !== 0; stack = next[stack]) {
                const callee = functionOfFrame[frame[stack]];
                let child = newestCall[callee];
                if (child < start) {
                    child = newestCall[callee] = made++;
                    parent[child] = call;
                    func[child] = callee;
                    firstMember[child] = -1;
                    pending.push(child);
                }
                nextMember[stack] = firstMember[child];
                firstMember[child] = stack;
                ofStack[stack] = child;
            }
        }
        childEnd[call] = made;
    }
    return { count: made, parent, func, childStart, childEnd, isOutermost, ofStack };
}

/** `isOutermost` is 0 for a call inside another of the same function: recursion counts once. */
export const calls = mergeByFunction();

/** The function that a stack ends in. @param {number} stack */
export function leafOf(stack) {
    return calls.func[calls.ofStack[stack]];
}

/**
 * Turns each node's own amount into that of its whole subtree.
 * @param {Float64Array} amounts
 * @param {Uint32Array} parent
 */
export function addUpwards(amounts, parent) {
    for (let node = amounts.length - 1; node > 0; node--) amounts[parent[node]] += amounts[node];
    return amounts;
}

/**
 * Sums the totals of some nodes by key, so that a stack that meets a key twice counts once.
 * @param {number[]} nodes in rising order
 * @param {Uint32Array} parent
 * @param {Float64Array} total
 * @param {(node: number) => number} keyOf
 */
export function sumOncePerStack(nodes, parent, total, keyOf) {
    /** @type {Map<number, number>} */
    const sums = new Map();
    const keyPlusOne = new Uint32Array(total.length);
    for (const node of nodes) {
        const key = keyOf(node);
        keyPlusOne[node] = key + 1;
        let above = parent[node];
        while (above !== 0 && keyPlusOne[above] !== key + 1) above = parent[above];
        if (above === 0) sums.set(key, (sums.get(key) ?? 0) + total[node]);
    }
    return sums;
}
