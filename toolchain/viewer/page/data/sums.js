// Sums the selected events' weight: by stack, by function, and between callers and callees.
import { memo, once } from "./memo.js";
import { ALL, amountsOf, functions } from "./recording.js";
import { firstWhere, sortByKey } from "./rows.js";
import { foundStacks } from "./search.js";
import {
    currentFunction,
    currentWeight,
    picked,
    selectedRows,
    selection,
    sideTest,
} from "./selection.js";
import { leafOf, stacks, stacksBelow, stacksIn } from "./stacks.js";
import { state } from "./state.js";

const { count, parent, end } = stacks;

/**
 * The stacks that the weight's events have ("tips"), in order; there are far fewer of them than of
 * stacks. `before` says how many tips come before each stack. `rows` has the events in the order of
 * their tips, and `tipAt` each one's tip, so that summing reads memory from end to end.
 */
const tipIndex = memo(
    () => [currentWeight()],
    () => {
        const stackOfRow = amountsOf(currentWeight()).indexes("stack");
        const before = new Uint32Array(count + 1);
        for (let row = 0; row < stackOfRow.length; row++) before[stackOfRow[row] + 1] = 1;
        for (let stack = 0; stack < count; stack++) before[stack + 1] += before[stack];
        const tips = new Uint32Array(before[count]);
        for (let stack = 0; stack < count; stack++)
            if (before[stack + 1] > before[stack]) tips[before[stack]] = stack;
        const tipOfRow = new Uint32Array(stackOfRow.length);
        for (let row = 0; row < tipOfRow.length; row++) tipOfRow[row] = before[stackOfRow[row]];
        const { rows, starts } = sortByKey(tipOfRow);
        const tipAt = new Uint32Array(rows.length);
        for (let tip = 0, at = 0; tip < tips.length; tip++)
            while (at < starts[tip + 1]) tipAt[at++] = tip;
        return { before, tips, rows, tipAt };
    },
);

/** A column of the weight's table, in the order of tipIndex().rows. @param {string} name */
const sortedColumn = (name) =>
    memo(
        () => [tipIndex()],
        () => {
            const [table, { rows }] = [amountsOf(currentWeight()), tipIndex()];
            const values = name === "amount" ? table.numbers(name) : table.indexes(name);
            const sorted = values.slice();
            for (let i = 0; i < rows.length; i++) sorted[i] = values[rows[i]];
            return sorted;
        },
    );

const [sortedAmounts, sortedThreads, sortedCpus] = ["amount", "thread", "cpu"].map(sortedColumn);

/** Those amounts, with 0 for the events on other tracks. */
const pickedAmounts = memo(
    () => [tipIndex(), picked()],
    () => {
        if (!state.tracks) return sortedAmounts();
        const [amounts, thread, cpu, { threads, cpus }] = [
            sortedAmounts().slice(),
            sortedThreads(),
            sortedCpus(),
            picked(),
        ];
        for (let i = 0; i < amounts.length; i++)
            if (!(threads[thread[i]] & cpus[cpu[i]])) amounts[i] = 0;
        return amounts;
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
}

/** Sums some stacks by key. It is prepared for one weight, and is then quick for any selection. */
export class Tally {
    /**
     * @param {Uint32Array} some in rising order
     * @param {(stack: number) => number} keyOf
     * @param {number} keys how many there are
     */
    constructor(some, keyOf, keys) {
        const { before } = tipIndex();
        const countedUpTo = new Uint32Array(keys);
        // Each is a list of key, first tip, and the tip after the last.
        const [own, whole] = [new Uint32Array(3 * some.length), new Uint32Array(3 * some.length)];
        let [owns, wholes] = [0, 0];
        for (let i = 0; i < some.length; i++) {
            const stack = some[i];
            const key = keyOf(stack);
            if (before[stack + 1] > before[stack]) {
                own[owns++] = key;
                own[owns++] = before[stack];
                own[owns++] = before[stack + 1];
            }
            if (stack < countedUpTo[key]) continue;
            countedUpTo[key] = end[stack];
            whole[wholes++] = key;
            whole[wholes++] = before[stack];
            whole[wholes++] = before[end[stack]];
        }
        this.keys = keys;
        this.own = own.subarray(0, owns);
        this.whole = whole.subarray(0, wholes);
    }

    /** @param {Uint32Array} list */
    addUp(list) {
        const [amounts, { running }] = [new Float64Array(this.keys), sums()];
        for (let i = 0; i < list.length; i += 3)
            amounts[list[i]] += running[list[i + 2]] - running[list[i + 1]];
        return amounts;
    }

    selves() {
        return this.addUp(this.own);
    }

    /** An event whose stack meets a key twice counts once. */
    totals() {
        return this.addUp(this.whole);
    }
}

/** The selected rows of the current weight's table. */
export const weighedRows = memo(
    () => [selection(), currentWeight()],
    () => selectedRows(amountsOf(currentWeight())),
);

export const sums = memo(
    () => [selection(), currentWeight()],
    () => {
        const [{ from, to }, time] = [selection(), amountsOf(currentWeight()).numbers("time")];
        const first = firstWhere(time.length, (row) => time[row] >= from);
        const last = firstWhere(time.length, (row) => time[row] >= to) - 1;
        const [{ tips, rows, tipAt }, amount] = [tipIndex(), pickedAmounts()];
        const amounts = new Float64Array(tips.length);
        // The rows come in no order, so a branch here would often be mispredicted.
        for (let at = 0; at < rows.length; at++)
            amounts[tipAt[at]] +=
                amount[at] * (1 - (((rows[at] - first) | (last - rows[at])) >>> 31));
        const isOnSide = sideTest();
        if (isOnSide)
            for (let tip = 0; tip < tips.length; tip++) if (!isOnSide(tips[tip])) amounts[tip] = 0;
        return new Sums(amounts);
    },
);

/** How many samples the selection's sums come from. */
export const samplesWeighed = memo(
    () => [sums()],
    () => {
        const table = amountsOf(currentWeight());
        if (!table.has("count")) return sums().whole;
        const counts = table.numbers("count");
        return weighedRows().reduce((sum, row) => sum + counts[row], 0);
    },
);

const functionOfTip = memo(
    () => [tipIndex()],
    () => tipIndex().tips.map(leafOf),
);

export const selfByFunction = memo(
    () => [sums()],
    () => {
        const [{ amounts }, leaves] = [sums(), functionOfTip()];
        const self = new Float64Array(functions.length);
        for (let tip = 0; tip < leaves.length; tip++) self[leaves[tip]] += amounts[tip];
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

const functionTally = memo(
    () => [tipIndex()],
    () => new Tally(outermostStacks(), leafOf, functions.length),
);

export const totalByFunction = memo(
    () => [sums()],
    () => functionTally().totals(),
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
    () => [currentFunction(), tipIndex()],
    () => {
        const own = stacksIn(currentFunction());
        return {
            whole: new Tally(own, () => 0, 1),
            callers: new Tally(own, (stack) => leafOf(parent[stack]), functions.length),
            callees: new Tally(stacksBelow(own), leafOf, functions.length),
        };
    },
);

/** The chosen function's total, and those of its callers and callees. */
export function neighbors() {
    const { whole, callers, callees } = aroundCurrentFunction();
    return { total: whole.totals()[0], callers: callers.totals(), callees: callees.totals() };
}

/** Like sums(), but only of the stacks in which the search finds a frame. */
export const foundSums = memo(
    () => [sums(), foundStacks()],
    () => {
        const [{ tips }, amounts, flags] = [sums(), sums().amounts.slice(), foundStacks()];
        for (let tip = 0; tip < tips.length; tip++) if (!flags[tips[tip]]) amounts[tip] = 0;
        return new Sums(amounts);
    },
);
