// How long syscalls, calls, spans, waits and interrupts took, by name.
import { memo, once } from "./memo.js";
import { ALL, functions, OUTCOME, strings, tables, threadLabel } from "./recording.js";
import { picked, rowTest, selectedRows, selection } from "./selection.js";
import { leafOf } from "./stacks.js";

/**
 * @typedef {import("./columns.js").Table} Table
 *
 * @typedef {object} Sort
 * @property {string} name
 * @property {string} noun
 * @property {string} color
 * @property {Table} table
 * @property {string} [type] of its events, if it has any
 * @property {() => Iterable<number>} rows the selected ones
 * @property {() => Float64Array} durations
 * @property {(row: number) => number} keyOf
 * @property {(key: number) => string} nameOf
 *
 * @typedef {object} Group
 * @property {Sort} sort
 * @property {string} name
 * @property {number} count with those that never ended
 * @property {number} failures
 * @property {number} total
 * @property {Float64Array} durations of those that ended, the shortest first
 * @property {number} slowest its row
 */

/** As in the reports, a span belongs to the range in which it ends. */
function endingSpans() {
    const { spans } = tables;
    const { from, to } = selection();
    const [time, duration, passes] = [
        spans.numbers("time"),
        spans.numbers("duration"),
        rowTest(spans),
    ];
    return [...time.keys()].filter((row) => {
        const hasEnded = spans.indexes("outcome")[row] !== OUTCOME.unfinished;
        const moment = time[row] + (hasEnded ? duration[row] : 0);
        return from <= moment && moment < to && passes(row);
    });
}

/** They are no events, and have no stacks. */
function tracedCalls() {
    const [{ from, to }, time] = [selection(), tables.calls.numbers("time")];
    const thread = tables.calls.indexes("thread");
    return [...time.keys()].filter(
        (row) => from <= time[row] && time[row] < to && picked().threads[thread[row]],
    );
}

/**
 * @param {string} name
 * @param {Table} table
 * @param {Partial<Sort>} differences
 * @returns {Sort[]}
 */
function sortOf(name, table, differences) {
    if (!table) return [];
    const usual = {
        noun: name,
        color: name,
        rows: () => selectedRows(table),
        durations: () => table.numbers("duration"),
        keyOf: (/** @type {number} */ row) => table.indexes("name")[row],
        nameOf: (/** @type {number} */ key) => strings[key],
    };
    return [{ name, table, ...usual, ...differences }];
}

/** As in the reports, a handler's time leaves out the handlers that interrupted it. */
const ownHandlerTimes = once(() => {
    const { interrupts } = tables;
    const [duration, cpu, depth] = [
        interrupts.numbers("duration"),
        interrupts.indexes("cpu"),
        interrupts.indexes("depth"),
    ];
    const own = duration.slice();
    /** @type {number[][]} */
    const open = [];
    for (let row = 0; row < own.length; row++) {
        (open[cpu[row]] ??= [])[depth[row]] = row;
        const outer = open[cpu[row]][depth[row] - 1];
        if (outer !== undefined) own[outer] -= duration[row];
    }
    return own;
});

const { waits, wakeups, masked } = tables;

export const SORTS = [
    ...sortOf("syscall", tables.syscalls, { type: "syscall" }),
    ...sortOf("probe", tables.probes, { type: "probe", noun: "probed call" }),
    ...sortOf("span", tables.spans, { type: "signpost", rows: endingSpans }),
    ...sortOf("call", tables.calls, {
        noun: "traced call",
        color: "traced",
        rows: tracedCalls,
        nameOf: (func) => functions[func].name,
    }),
    ...sortOf("wait", waits, {
        type: "context_switch",
        color: "blocked",
        keyOf: (row) => 2 * waits.indexes("thread")[row] + waits.indexes("isBlocked")[row],
        nameOf: (key) => `${threadLabel(key >> 1)} ${key & 1 ? "blocked" : "preempted"}`,
    }),
    ...sortOf("wakeup", wakeups, {
        type: "wakeup",
        noun: "wake-up",
        color: "arrow",
        keyOf: (row) => wakeups.indexes("thread")[row],
        nameOf: (thread) => `${threadLabel(thread)} ready`,
    }),
    ...sortOf("lock", tables.lockWaits, { type: "lock", noun: "wait" }),
    ...sortOf("interrupt", tables.interrupts, { type: "interrupt", durations: ownHandlerTimes }),
    ...sortOf("masked", masked, {
        type: "interrupts_off",
        noun: "section",
        keyOf: (row) => leafOf(masked.indexes("stack")[row]),
        nameOf: (func) =>
            func === ALL ? "interrupts off" : `interrupts off until ${functions[func].name}`,
    }),
];

/** @param {Sort} sort @param {number[]} rows all of one key @returns {Group} */
function summarize(sort, rows) {
    const { table } = sort;
    const duration = sort.durations();
    const outcome = table.has("outcome") ? table.indexes("outcome") : [];
    const ended = rows.filter((row) => outcome[row] !== OUTCOME.unfinished);
    const durations = Float64Array.from(ended, (row) => duration[row]).sort();
    return {
        sort,
        name: sort.nameOf(sort.keyOf(rows[0])),
        count: rows.length,
        failures: ended.filter((row) => outcome[row] === OUTCOME.failed).length,
        total: durations.reduce((sum, each) => sum + each, 0),
        durations,
        slowest: ended.find((row) => duration[row] === durations.at(-1)) ?? rows[0],
    };
}

export const groups = memo(
    () => [selection()],
    () =>
        SORTS.flatMap((sort) => {
            /** @type {number[][]} */
            const byKey = [];
            for (const row of sort.rows()) (byKey[sort.keyOf(row)] ??= []).push(row);
            return Object.values(byKey).map((rows) => summarize(sort, rows));
        }),
);
