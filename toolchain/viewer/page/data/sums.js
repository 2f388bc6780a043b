// Sums the selected events' weight: by call, by function, and between callers and callees.
import { memo } from "./memo.js";
import { ALL, amountsOf, functions } from "./recording.js";
import { currentWeight, foundFunctions, selectedRows, selection } from "./selection.js";
import { addUpwards, calls, stacks, sumOncePerStack } from "./stacks.js";

/** The selected rows of the current weight's table. */
export const weighedRows = memo(
    () => [selection(), currentWeight()],
    () => selectedRows(amountsOf(currentWeight())),
);

// With millions of calls, fresh arrays for each selection would cost more than the sums.
const selfOfCall = new Float64Array(calls.count);
const totalOfCall = new Float64Array(calls.count);

export const callSums = memo(
    () => [weighedRows()],
    () => {
        const table = amountsOf(currentWeight());
        const [rows, stack, amount] = [
            weighedRows(),
            table.indexes("stack"),
            table.numbers("amount"),
        ];
        const { ofStack } = calls;
        selfOfCall.fill(0);
        for (let i = 0; i < rows.length; i++)
            selfOfCall[ofStack[stack[rows[i]]]] += amount[rows[i]];
        totalOfCall.set(selfOfCall);
        addUpwards(totalOfCall, calls.parent);
        return { self: selfOfCall, total: totalOfCall, whole: totalOfCall[0] };
    },
);

/** `present` lists the functions that have any weight. */
export const functionSums = memo(
    () => [callSums()],
    () => {
        const self = new Float64Array(functions.length);
        const total = new Float64Array(functions.length);
        const { func, isOutermost, count } = calls;
        for (let call = 1; call < count; call++) {
            if (totalOfCall[call] === 0) continue;
            self[func[call]] += selfOfCall[call];
            if (isOutermost[call]) total[func[call]] += totalOfCall[call];
        }
        const present = [...total.keys()].filter((index) => total[index] > 0);
        return { self, total, present };
    },
);

/** Who calls a function and whom it calls, each as [function, amount]. @param {number} target */
export function neighborsOf(target) {
    const { total } = callSums();
    const { func, parent, childStart, childEnd, count } = calls;
    const own = [];
    const below = [];
    for (let call = 1; call < count; call++) {
        if (func[call] !== target || total[call] === 0) continue;
        own.push(call);
        for (let child = childStart[call]; child < childEnd[call]; child++)
            if (total[child] > 0) below.push(child);
    }
    const callers = sumOncePerStack(own, parent, total, (call) => func[parent[call]]);
    const callees = sumOncePerStack(below, parent, total, (call) => func[call]);
    callers.delete(ALL);
    return { callers: [...callers], callees: [...callees] };
}

/** Flags the calls at or under one that the search finds. */
export const foundCalls = memo(
    () => [foundFunctions()],
    () => {
        const found = foundFunctions();
        const isWithin = new Uint8Array(calls.count);
        for (let call = 1; call < calls.count; call++)
            isWithin[call] = isWithin[calls.parent[call]] | found[calls.func[call]];
        return isWithin;
    },
);

/** For each call, the weight of the stacks through it in which the search finds something. */
export const foundSums = memo(
    () => [callSums(), foundCalls()],
    () => {
        const isWithin = foundCalls();
        const amounts = selfOfCall.slice();
        for (let call = 0; call < amounts.length; call++) amounts[call] *= isWithin[call];
        return addUpwards(amounts, calls.parent);
    },
);

/** Like callSums, but by address. */
export const stackSums = memo(
    () => [weighedRows()],
    () => {
        const table = amountsOf(currentWeight());
        const [rows, stack, amount] = [
            weighedRows(),
            table.indexes("stack"),
            table.numbers("amount"),
        ];
        const self = new Float64Array(stacks.count);
        for (let i = 0; i < rows.length; i++) self[stack[rows[i]]] += amount[rows[i]];
        return { self, total: addUpwards(self.slice(), stacks.parent) };
    },
);
