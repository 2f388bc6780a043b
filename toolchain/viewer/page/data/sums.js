// Sums the selected events' weight: by stack, by function, and between callers and callees.
import { memo, once } from "./memo.js";
import { ALL, amountsOf, functions } from "./recording.js";
import {
    currentFunction,
    currentWeight,
    foundFunctions,
    selectedRows,
    selection,
} from "./selection.js";
import { leafOf, stacks, stacksAround } from "./stacks.js";

const { count, parent, end } = stacks;

/**
 * The stacks that the weight's events have ("tips"), in order; there are far fewer of them than of
 * stacks. `before` says how many tips come before each stack.
 */
const tipIndex = memo(
    () => [currentWeight()],
    () => {
        const stackOfRow = amountsOf(currentWeight()).indexes("stack");
        const isTip = new Uint8Array(count);
        for (let row = 0; row < stackOfRow.length; row++) isTip[stackOfRow[row]] = 1;
        const before = new Uint32Array(count + 1);
        for (let stack = 0; stack < count; stack++)
            before[stack + 1] = before[stack] + isTip[stack];
        const tips = new Uint32Array(before[count]);
        for (let stack = 0; stack < count; stack++) if (isTip[stack]) tips[before[stack]] = stack;
        const tipOfRow = new Uint32Array(stackOfRow.length);
        for (let row = 0; row < tipOfRow.length; row++) tipOfRow[row] = before[stackOfRow[row]];
        return { before, tips, tipOfRow };
    },
);

/** A subtree's tips lie side by side, so its total is a difference of two running sums. */
class Sums {
    /** @param {Float64Array} amounts of each tip */
    constructor(amounts) {
        const running = new Float64Array(amounts.length + 1);
        for (let tip = 0; tip < amounts.length; tip++)
            running[tip + 1] = running[tip] + amounts[tip];
        this.amounts = amounts;
        this.running = running;
        this.tips = tipIndex().tips;
        this.before = tipIndex().before;
        this.whole = running[amounts.length];
    }

    /** @param {number} stack */
    self(stack) {
        return this.running[this.before[stack + 1]] - this.running[this.before[stack]];
    }

    /** @param {number} stack */
    total(stack) {
        return this.running[this.before[end[stack]]] - this.running[this.before[stack]];
    }

    /**
     * Sums the totals of some stacks by key. An event whose stack meets a key twice counts once.
     * @param {number[]} some in rising order
     * @param {(stack: number) => number} keyOf
     * @param {number} keys how many there are
     */
    totalsBy(some, keyOf, keys) {
        const totals = new Float64Array(keys);
        const countedUpTo = new Uint32Array(keys);
        for (let i = 0; i < some.length; i++) {
            const stack = some[i];
            const key = keyOf(stack);
            if (stack < countedUpTo[key]) continue;
            countedUpTo[key] = end[stack];
            totals[key] += this.total(stack);
        }
        return totals;
    }
}

/** The selected rows of the current weight's table. */
export const weighedRows = memo(
    () => [selection(), currentWeight()],
    () => selectedRows(amountsOf(currentWeight())),
);

export const sums = memo(
    () => [weighedRows()],
    () => {
        const [rows, amount] = [weighedRows(), amountsOf(currentWeight()).numbers("amount")];
        const { tips, tipOfRow } = tipIndex();
        const amounts = new Float64Array(tips.length);
        for (let i = 0; i < rows.length; i++) amounts[tipOfRow[rows[i]]] += amount[rows[i]];
        return new Sums(amounts);
    },
);

export const selfByFunction = memo(
    () => [sums()],
    () => {
        const { tips, amounts } = sums();
        const self = new Float64Array(functions.length);
        for (let tip = 0; tip < tips.length; tip++) self[leafOf(tips[tip])] += amounts[tip];
        return self;
    },
);

/** The stacks that are not inside another call of their function: recursion counts once. */
const outermostStacks = once(() => {
    const found = new Uint32Array(count);
    const insideUpTo = new Uint32Array(functions.length);
    let length = 0;
    for (let stack = 1; stack < count; stack++) {
        if (stack < insideUpTo[leafOf(stack)]) continue;
        insideUpTo[leafOf(stack)] = end[stack];
        found[length++] = stack;
    }
    return found.subarray(0, length);
});

export const totalByFunction = memo(
    () => [sums()],
    () => {
        const [all, outermost] = [sums(), outermostStacks()];
        const total = new Float64Array(functions.length);
        for (let i = 0; i < outermost.length; i++)
            total[leafOf(outermost[i])] += all.total(outermost[i]);
        return total;
    },
);

/** The functions that have some, each as [function, amount]. @param {Float64Array} amounts */
export function entriesOf(amounts) {
    /** @type {[number, number][]} */
    const entries = [];
    for (let func = 0; func < ALL; func++)
        if (amounts[func] > 0) entries.push([func, amounts[func]]);
    return entries;
}

const aroundCurrentFunction = memo(
    () => [currentFunction()],
    () => stacksAround(currentFunction()),
);

/** The chosen function's total, and those of its callers and callees. */
export function neighbors() {
    const { own, below } = aroundCurrentFunction();
    return {
        total: sums().totalsBy(own, () => 0, 1)[0],
        callers: sums().totalsBy(own, (stack) => leafOf(parent[stack]), functions.length),
        callees: sums().totalsBy(below, leafOf, functions.length),
    };
}

/** Flags the stacks in which the search finds a function. */
export const foundStacks = memo(
    () => [foundFunctions()],
    () => {
        const found = foundFunctions();
        const flags = new Uint8Array(count);
        for (let stack = 1; stack < count; stack++)
            flags[stack] = flags[parent[stack]] | found[leafOf(stack)];
        return flags;
    },
);

/** Like sums(), but of those stacks only. */
export const foundSums = memo(
    () => [sums(), foundStacks()],
    () => {
        const [{ tips }, amounts, flags] = [sums(), sums().amounts.slice(), foundStacks()];
        for (let tip = 0; tip < tips.length; tip++) amounts[tip] *= flags[tips[tip]];
        return new Sums(amounts);
    },
);
