// Folds the profiler's own frames, and all that they call, into one box in the flame views.
import { memo, once } from "./memo.js";
import { functions, PROFILER } from "./recording.js";
import { foundFunctions } from "./search.js";
import { leafOf, stacks } from "./stacks.js";
import { state } from "./state.js";

export const hasProfilerFrames = functions.some((func) => func.isProfiler);

/** A search that finds one of those frames unfolds them, so that it can be seen. */
export const foldsProfiler = memo(
    () => [state.profiler, state.search],
    () =>
        hasProfilerFrames &&
        !state.profiler &&
        !(state.search && functions.some((func, i) => func.isProfiler && foundFunctions()[i])),
);

const foldedFunction = Uint32Array.from(functions, (func, i) => (func.isProfiler ? PROFILER : i));

/** Like leafOf(). @param {number} stack */
export const foldedLeafOf = (stack) => foldedFunction[leafOf(stack)];

/** Each stack as far as its first frame in the profiler. */
export const foldedStacks = once(() => {
    const folded = new Uint32Array(stacks.count);
    for (let stack = 1; stack < stacks.count; stack++) {
        const caller = folded[stacks.parent[stack]];
        folded[stack] = foldedLeafOf(caller) === PROFILER ? caller : stack;
    }
    return folded;
});

/** A stack's functions as the flame views show them, the outermost first. @param {number} stack */
export function pathOf(stack) {
    const [start, keyOf] = foldsProfiler()
        ? [foldedStacks()[stack], foldedLeafOf]
        : [stack, leafOf];
    const path = [];
    for (let at = start; at !== 0; at = stacks.parent[at]) path.push(keyOf(at));
    return path.reverse();
}
