// Which events count: those of the chosen weight, in the range, on the picked tracks.
import { memo, once } from "./memo.js";
import { parseRange, WHOLE } from "./range.js";
import { ALL, amountsOf, functions, recording, tables, weightNamed } from "./recording.js";
import { firstWhere } from "./rows.js";
import { leafOf } from "./stacks.js";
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

const isKernel = Uint8Array.from(functions, (func) => Number(func.isKernel));

/**
 * A test of a row for all but its time.
 * @param {Table} table
 * @returns {(row: number) => boolean}
 */
export function rowTest(table) {
    const { threads, cpus } = picked();
    const [thread, cpu, stack] = ["thread", "cpu", "stack"].map((name) => table.indexes(name));
    const side = ["user", "kernel"].indexOf(state.side);
    return (row) =>
        threads[thread[row]] === 1 &&
        cpus[cpu[row]] === 1 &&
        (side < 0 || isKernel[leafOf(stack[row])] === side);
}

/** 0, 1, 2... No table of events is longer than the list of all events. */
const everyRow = once(() => {
    const rows = new Uint32Array(tables.order.rows);
    for (let row = 0; row < rows.length; row++) rows[row] = row;
    return rows;
});

/** @param {Table} table of events */
export function selectedRows(table) {
    const { from, to } = selection();
    const time = table.numbers("time");
    const first = firstWhere(table.rows, (row) => time[row] >= from);
    const end = firstWhere(table.rows, (row) => time[row] >= to);
    if (!state.tracks && !state.side) return everyRow().subarray(first, end);
    const [rows, passes] = [new Uint32Array(end - first), rowTest(table)];
    let count = 0;
    for (let row = first; row < end; row++) if (passes(row)) rows[count++] = row;
    return rows.subarray(0, count);
}
