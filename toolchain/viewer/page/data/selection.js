// Which events count: those of the chosen weight, in the range, on the picked tracks.
import { memo, once } from "./memo.js";
import { parseRange, WHOLE } from "./range.js";
import { ALL, amountsOf, functions, recording, tables, weightNamed } from "./recording.js";
import { firstWhere } from "./rows.js";
import { leafOf, stacks } from "./stacks.js";
import { indexIn, state } from "./state.js";

/** @typedef {import("./columns.js").Table} Table */

const usualWeight =
    weightNamed(recording.firstWeight ?? "") ??
    recording.weights.find((weight) => amountsOf(weight).rows > 0) ??
    recording.weights[0];

/** A trace counts each instruction's runs for the source view. They have no stacks to choose by. */
export const choosableWeights = recording.weights.filter(
    ({ types }) => !types.includes("counted_instruction"),
);

export function chosenWeight() {
    return choosableWeights.find(({ name }) => name === state.weight) ?? usualWeight;
}

/** A trace's counts are of the whole run, on all CPUs. */
export function countsApply() {
    const picksCpus = recording.cpuCount > 1 && state.tracks.includes("c");
    return (
        parseRange(state.range) === WHOLE &&
        !picksCpus &&
        !/ --(from|until) /.test(recording.filter ?? "")
    );
}

/** @type {() => import("./recording.js").Weight} */
const estimatedInstructions = once(() => ({
    ...recording.weights[0],
    title: "instructions",
    unit: "instructions",
    table: tables.weight0.scaled(recording.instructionsPerSample),
}));

/** The chosen one; but where a trace has no counts for the selection, its samples stand in. */
export function currentWeight() {
    const weight = chosenWeight();
    return weight.types.some((type) => type.startsWith("counted_")) && !countsApply()
        ? estimatedInstructions()
        : weight;
}

/** -1 if there is none. */
export function currentFunction() {
    return indexIn(state.func, ALL);
}

export function pickedTracks() {
    return state.tracks.split(",").filter((track) => /^[ptc]\d+$/.test(track));
}

/** A flag for each thread and CPU. Where no track of a sort is picked, all of that sort count. */
export const picked = memo(
    () => [state.tracks],
    () => {
        const tracks = new Set(pickedTracks());
        const picksThreads = [...tracks].some((track) => track[0] !== "c");
        const picksCpus = [...tracks].some((track) => track[0] === "c");
        return {
            threads: Uint8Array.from(recording.threads, ({ process }, i) =>
                Number(!picksThreads || tracks.has(`t${i}`) || tracks.has(`p${process}`)),
            ),
            cpus: Uint8Array.from({ length: recording.cpuCount }, (_, i) =>
                Number(!picksCpus || tracks.has(`c${i}`)),
            ),
        };
    },
);

/** An object that is another one whenever the selection has changed, for memo(). */
export const selection = memo(
    () => [state.range, state.tracks, state.side],
    () => ({ ...parseRange(state.range), ...picked() }),
);

/** 1 for each stack that ends in the kernel. */
export const kernelStacks = once(() => {
    const isKernel = Uint8Array.from(functions, (func) => Number(func.isKernel));
    const flags = new Uint8Array(stacks.count);
    for (let stack = 0; stack < flags.length; stack++) flags[stack] = isKernel[leafOf(stack)];
    return flags;
});

/** A test of a stack for the chosen side, if one is chosen. */
export function sideTest() {
    const side = ["user", "kernel"].indexOf(state.side);
    if (side < 0) return undefined;
    const isKernel = kernelStacks();
    return (/** @type {number} */ stack) => isKernel[stack] === side;
}

/**
 * A test of a row for all but its time.
 * @param {Table} table
 * @returns {(row: number) => boolean}
 */
export function rowTest(table) {
    const { threads, cpus } = picked();
    const [thread, cpu, stack] = ["thread", "cpu", "stack"].map((name) => table.indexes(name));
    const isOnSide = sideTest();
    return (row) =>
        threads[thread[row]] === 1 && cpus[cpu[row]] === 1 && (!isOnSide || isOnSide(stack[row]));
}

/** 0, 1, 2... as far as any table with times goes. */
const everyRow = once(() => {
    const timed = Object.values(tables).filter((table) => table.has("time"));
    const rows = new Uint32Array(Math.max(...timed.map((table) => table.rows)));
    for (let row = 0; row < rows.length; row++) rows[row] = row;
    return rows;
});

const passingRowsByTable = memo(
    () => [state.tracks, state.side],
    () => /** @type {Map<Table, Uint32Array>} */ (new Map()),
);

/** The rows that pass rowTest(), which are kept while only the range changes. @param {Table} table */
function passingRows(table) {
    if (!state.tracks && !state.side) return everyRow().subarray(0, table.rows);
    const known = passingRowsByTable().get(table);
    if (known) return known;
    const [rows, passes] = [new Uint32Array(table.rows), rowTest(table)];
    let count = 0;
    for (let row = 0; row < rows.length; row++) if (passes(row)) rows[count++] = row;
    passingRowsByTable().set(table, rows.subarray(0, count));
    return rows.subarray(0, count);
}

/** @param {Table} table of events */
export function selectedRows(table) {
    const [{ from, to }, time, rows] = [selection(), table.numbers("time"), passingRows(table)];
    const [first, end] = [from, to].map((moment) =>
        firstWhere(rows.length, (i) => time[rows[i]] >= moment),
    );
    return rows.subarray(first, end);
}
