// Which tracks the timeline has, and the lanes of each.
import {
    amountsOf,
    isTrace,
    recording,
    strings,
    tables,
    threadLabel,
    weightNamed,
} from "../data/recording.js";
import { rowsOf } from "../data/rows.js";
import { samples } from "../data/samples.js";
import { wakeupOf } from "../data/wakeups.js";
import { occasionAt, showEvent, showInChart } from "../parts/links.js";
import { wakerFacts } from "../parts/waits.js";
import {
    activityLane,
    barLane,
    describeInterval,
    heapLane,
    stripLane,
    whenAndWhere,
} from "./lanes.js";

const { threads, processes } = recording;
const faults = amountsOf(weightNamed("faults") ?? recording.weights[0]);

/**
 * @typedef {import("./lanes.js").Lane} Lane
 * @typedef {import("./lanes.js").Marks} Marks
 *
 * @typedef {object} Track
 * @property {string} id what picking it adds to the state's `tracks`; "" if it cannot be picked
 * @property {string} name
 * @property {string} detail
 * @property {boolean} isChild
 * @property {number} [handlersOf] the CPU whose interrupts it shows
 * @property {Lane[]} lanes
 */

/**
 * @param {import("../data/columns.js").Table} table
 * @param {Uint32Array} rows
 * @param {(row: number) => string} titleOf
 * @param {(row: number) => number} shadeOf
 * @returns {Marks}
 */
function marksOf(table, rows, titleOf, shadeOf = () => 0) {
    return {
        table,
        rows,
        lengths: () => (table.has("duration") ? table.numbers("duration") : null),
        shadeOf,
        describe: (row) => ({
            title: titleOf(row),
            facts: whenAndWhere(table, row),
            open: () => (table.has("stack") ? showEvent : showInChart)(occasionAt(table, row)),
        }),
    };
}

/** A strip, if it has anything to show. @param {string[]} colors @param {Marks[]} marks */
function strip(colors, ...marks) {
    return marks.some(({ rows }) => rows.length > 0) ? [stripLane(colors, marks)] : [];
}

/** @param {string} column @param {number} key @param {number} cpus */
function activity(column, key, cpus = 1) {
    return samples.rows > 0 ? [activityLane(rowsOf(samples, column, key), cpus)] : [];
}

/** @param {Uint32Array} rows @returns {Marks} */
function waitMarks(rows) {
    const { waits } = tables;
    const isBlocked = waits.indexes("isBlocked");
    const describe = (/** @type {number} */ row) => ({
        title: isBlocked[row] ? "Blocked" : "Preempted: waiting for a CPU",
        facts: [...whenAndWhere(waits, row), ...wakerFacts(row)],
        open: () => showEvent(occasionAt(waits, row, "context_switch")),
        wakeup: wakeupOf(row),
    });
    return { ...marksOf(waits, rows, String, (row) => 1 + isBlocked[row]), describe };
}

/** Where a branch trace has every call. @param {Uint32Array} rows */
function tracedStrip(rows) {
    const { calls } = tables;
    const outermost = rows.filter((row) => calls.indexes("depth")[row] === 0);
    const marks = marksOf(calls, outermost, () => "Every call was traced here");
    const open = (/** @type {number} */ row) => () => showInChart(occasionAt(calls, row));
    return strip(["traced"], {
        ...marks,
        describe: (row) => ({ ...marks.describe(row), open: open(row) }),
    });
}

/** @param {number} thread */
function threadLanes(thread) {
    const { runs, waits, syscalls, marks, spans, probes, lockWaits } = tables;
    const own = (/** @type {import("../data/columns.js").Table} */ table) =>
        rowsOf(table, "thread", thread);
    return [
        ...activity("thread", thread, threads[thread].isIdle ? recording.cpuCount : 1),
        ...strip(
            ["running", "preempted", "blocked"],
            marksOf(runs, own(runs), (row) => `Running on CPU ${runs.indexes("cpu")[row]}`),
            waitMarks(own(waits)),
        ),
        ...strip(["lock"], {
            ...marksOf(lockWaits, own(lockWaits), String),
            describe: (row) => {
                const tip = describeInterval(lockWaits, row, "Waiting for", "lock");
                tip.facts.push(["Held by", strings[lockWaits.indexes("other")[row]]]);
                return tip;
            },
        }),
        ...strip(["syscall"], {
            ...marksOf(syscalls, own(syscalls), String),
            describe: (row) => describeInterval(syscalls, row, "Syscall", "syscall"),
        }),
        ...strip(
            ["fault"],
            marksOf(faults, own(faults), () => "Page fault"),
        ),
        ...strip(
            ["mark"],
            marksOf(marks, own(marks), (row) => strings[marks.indexes("name")[row]]),
        ),
        ...(tables.calls ? tracedStrip(own(tables.calls)) : []),
        ...(own(spans).length > 0 ? [barLane(spans, own(spans), "span", "Span", "signpost")] : []),
        ...(own(probes).length > 0
            ? [barLane(probes, own(probes), "probe", "Call of", "probe")]
            : []),
    ];
}

/** @param {number} cpu @returns {Track} */
function cpuTrack(cpu) {
    const { runs } = tables;
    const thread = runs.indexes("thread");
    const time = runs.numbers("time");
    const rows = rowsOf(runs, "cpu", cpu)
        .slice()
        .sort((a, b) => time[a] - time[b]);
    const running = marksOf(runs, rows, (row) => `Running ${threadLabel(thread[row])}`);
    const lanes = [...activity("cpu", cpu), ...strip(["running"], running)];
    return { id: `c${cpu}`, name: `CPU ${cpu}`, detail: "", isChild: false, lanes };
}

/** @param {number} cpu @returns {Track[]} */
function interruptTrack(cpu) {
    const { interrupts, masked } = tables;
    if (interrupts.rows + masked.rows === 0) return [];
    const sections = {
        ...marksOf(masked, rowsOf(masked, "cpu", cpu), String),
        describe: (/** @type {number} */ row) =>
            describeInterval(masked, row, "Interrupts off", "interrupts_off"),
    };
    const handlers = barLane(
        interrupts,
        rowsOf(interrupts, "cpu", cpu),
        "interrupt",
        "Interrupt",
        "interrupt",
    );
    return [
        {
            id: "",
            name: "Interrupts",
            detail: `CPU ${cpu}`,
            isChild: true,
            handlersOf: cpu,
            lanes: [handlers, ...strip(["masked"], sections)],
        },
    ];
}

/** @param {number} heap 0 is the kernel's, and each process's follows @returns {Track[]} */
function heapTrack(heap) {
    const rows = rowsOf(tables.heaps, "heap", heap);
    if (rows.length === 0) return [];
    const size = tables.heaps.numbers("size");
    const peak = rows.reduce((most, row) => Math.max(most, size[row]), 0);
    const owner = processes[heap - 1];
    const [name, detail] = owner
        ? [`Heap of ${owner.name}`, `pid ${owner.pid}`]
        : ["Kernel heap", ""];
    return [{ id: "", name, detail, isChild: false, lanes: [heapLane(rows, peak)] }];
}

/** A process of one thread is one track. @param {number} process @param {number[]} own @returns {Track[]} */
function processTracks(process, own) {
    const { pid, name } = processes[process];
    const isSingle = own.length === 1;
    const cpus = Math.min(own.length, recording.cpuCount);
    return [
        {
            id: `p${process}`,
            name:
                (isSingle && threads[own[0]].isIdle ? threads[own[0]].name : name) ||
                (pid < 0 ? "all" : "process"),
            detail: pid < 0 ? "" : `pid ${pid}`,
            isChild: false,
            lanes: isSingle ? threadLanes(own[0]) : activity("process", process, cpus),
        },
        ...(isSingle ? [] : own).map((thread) => ({
            id: `t${thread}`,
            name: threads[thread].name || "thread",
            detail: threads[thread].tid < 0 ? "" : `tid ${threads[thread].tid}`,
            isChild: true,
            lanes: threadLanes(thread),
        })),
    ];
}

export function listTracks() {
    /** @type {number[][]} */
    const threadsOf = processes.map(() => []);
    threads.forEach(({ process }, thread) => threadsOf[process].push(thread));
    // A trace makes a thread of every stack that it meets, and most of them hardly run.
    const samplesOf = (/** @type {number} */ thread) => rowsOf(samples, "thread", thread).length;
    if (isTrace) for (const own of threadsOf) own.sort((a, b) => samplesOf(b) - samplesOf(a));
    const knowsCpus = recording.hasTime && processes.some(({ pid }) => pid >= 0);
    return [
        ...Array.from({ length: knowsCpus ? recording.cpuCount : 0 }, (_, cpu) => [
            cpuTrack(cpu),
            ...interruptTrack(cpu),
        ]).flat(),
        ...threadsOf.flatMap((own, process) => (own.length > 0 ? processTracks(process, own) : [])),
        ...processes.flatMap((_, process) => heapTrack(process + 1)),
        ...heapTrack(0),
    ];
}

/** The colors that the lanes use here, with their meanings. @returns {[string, string][]} */
export function listColors() {
    const isBlocked = tables.waits.indexes("isBlocked");
    /** @type {[unknown, string, string][]} */
    const colors = [
        [samples.rows, "user", "user"],
        [samples.rows, "kernel", "kernel"],
        [threads.some((thread) => thread.isIdle), "idle", "idle"],
        [tables.runs.rows, "running", "running"],
        [isBlocked.includes(0), "preempted", "preempted"],
        [isBlocked.includes(1), "blocked", "blocked"],
        [tables.syscalls.rows, "syscall", "syscall"],
        [faults.rows, "fault", "fault"],
        [tables.marks.rows, "mark", "signpost or provider"],
        [tables.spans.rows, "span", "span"],
        [tables.probes.rows, "probe", "probe"],
        [tables.interrupts.rows, "interrupt", "interrupt"],
        [tables.masked.rows, "masked", "interrupts off"],
        [tables.lockWaits.rows, "lock", "lock wait"],
        [tables.wakeups.rows, "arrow", "wake-up"],
        [tables.calls?.rows, "traced", "traced"],
        [tables.losses.rows, "loss", "events lost"],
    ];
    return colors.flatMap(([isUsed, name, meaning]) => (isUsed ? [[name, meaning]] : []));
}
