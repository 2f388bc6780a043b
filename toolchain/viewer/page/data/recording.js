// The recording, as the C side wrote it into the page.
//
// Times are nanoseconds after the recording's start; in a file without times they count samples.
// A table of events is in time order, and has the columns time, thread, cpu and stack.
import { Table } from "./columns.js";

/**
 * @typedef {"count" | "ns" | "bytes" | "instructions" | "calls" | "cycles"} Unit
 *
 * @typedef {{summary: string[], doubts: string[]}} Trust
 *
 * @typedef {object} Weight Its table "weightN" has each event's amount.
 * @property {string} name
 * @property {string} title
 * @property {Unit} unit
 * @property {number} decimals its amounts are whole: 1.25 with 3 decimals is 1250
 * @property {boolean} isSampled else it was counted. Its table may have each event's "count" of samples
 * @property {string[]} types of its events
 * @property {Table} [table] if the page has made this weight
 * @property {boolean} isRecorded
 * @property {Trust} trust
 * @property {Trust} [baseTrust]
 * @property {Unit} [differenceUnit] of the tables "changedCallsN" and "changedFunctionsN"
 * @property {number} [differenceDecimals]
 * @property {string} [differenceDoubt] why the two runs may not have done the same work
 * @property {string} [whyIncomparable]
 *
 * @typedef {{pid: number, name: string, executable: string, status?: number}} Process
 *
 * @typedef {object} Thread
 * @property {number} tid
 * @property {string} name
 * @property {number} process
 * @property {boolean} isIdle
 * @property {number} [runTime]
 * @property {number} [overhead]
 * @property {Record<string, number>} counters
 *
 * @typedef {object} Kind Of event. Its table "eventsN" has its fields in the columns 0, 1, 2...
 * @property {string} type
 * @property {string} [provider]
 * @property {string} [name]
 * @property {{name: string, kind: string}[]} fields
 *
 * @typedef {[address: string, text: string, file: number, line: number, ...inlined: string[]]} Instruction
 *     Its file is 0 for the function's own, and else one of `included`, from 1.
 *
 * @typedef {object} Code Of one symbol. The column "listing" of its frames is its place, from 1.
 * @property {number} func
 * @property {string} symbol its name, which for a part that was split off is like "parse.cold"
 * @property {string | null} failure why it could not be disassembled
 * @property {Instruction[]} instructions
 * @property {string} [file]
 * @property {number} [firstLine]
 * @property {string[]} [lines]
 * @property {{file: string, firstLine: number, lines: string[]}[]} included
 *
 * @typedef {object} Recording
 * @property {string} title
 * @property {string | null} baseTitle
 * @property {string} version
 * @property {boolean} hasTime
 * @property {number} origin the recording's start, on the clock that events' own fields use
 * @property {number} from
 * @property {number} until the end of the time axis, and itself outside it
 * @property {string} [filter] the options that left events out, each after a space
 * @property {Record<string, {kept: number, lost: number}>} types that were recorded, before the filter
 * @property {boolean} hasLinuxSyscalls
 * @property {boolean} samplesEachCpu so a sample on a CPU ends the one before it
 * @property {number} instructionsPerSample in a trace
 * @property {number} codeLimit
 * @property {string} [ending] of a run that ended badly; it has the tables "lastStacks" and "lastEvents"
 * @property {boolean} [hasCrashed]
 * @property {number} cpuCount
 * @property {number} samplePeriod 0 if unknown
 * @property {string | null} firstWeight
 * @property {Weight[]} weights samples come first
 * @property {Process[]} processes
 * @property {Thread[]} threads
 * @property {Kind[]} kinds
 * @property {Code[]} code the hottest function first
 * @property {string[]} warnings
 * @property {string[]} strings
 * @property {Record<string, import("./columns.js").TableLayout>} tables
 */

/** @type {Recording} */
export const recording = JSON.parse(document.getElementById("data")?.textContent ?? "");
export const strings = recording.strings;

/** @type {Record<string, Table>} */
export const tables = Object.fromEntries(
    Object.entries(recording.tables).map(([name, layout]) => [name, new Table(layout)]),
);

/** The column "outcome" of syscalls, spans and probes. */
export const OUTCOME = { done: 0, failed: 1, unfinished: 2 };

/** Whether `sonde trace` made it. Its stacks name functions, and not the lines in them. */
export const isTrace = "counted_stack" in recording.types;

/** @param {Weight} weight */
export function amountsOf(weight) {
    return weight.table ?? tables[`weight${recording.weights.indexOf(weight)}`];
}

/** @param {string} name */
export function weightNamed(name) {
    return recording.weights.find((weight) => weight.name === name);
}

/** @typedef {{name: string, object: string, isKernel: boolean, isResolved: boolean, isProfiler?: boolean}} Func */

function readFunctions() {
    const [name, object, isKernel, isResolved] = ["name", "object", "isKernel", "isResolved"].map(
        (column) => tables.functions.indexes(column),
    );
    const isProfiler = tables.functions.indexes("isProfiler");
    return Array.from(name, (_, i) => ({
        name: strings[name[i]],
        object: strings[object[i]],
        isKernel: isKernel[i] === 1,
        isResolved: isResolved[i] === 1,
        isProfiler: isProfiler[i] === 1,
    }));
}

/** The index of the function that stands for the root of every tree. */
export const ALL = tables.functions.rows;
/** The one that stands for all of the profiler's own, where they are folded. */
export const PROFILER = ALL + 1;
/** @type {Func[]} */
export const functions = [
    ...readFunctions(),
    { name: "all", object: "", isKernel: false, isResolved: false },
    { name: "[profiler]", object: "", isKernel: true, isResolved: true },
];

/** With its program's, where that tells it from others. @param {number} index */
export function threadName(index) {
    const { name, process } = recording.threads[index];
    const owner = recording.processes.length > 1 ? recording.processes[process].name : "";
    return [owner !== name && owner, name].filter(Boolean).join(" · ");
}

/** The index after the last thread's stands for a handler. @param {number} index */
export function threadLabel(index) {
    if (index >= recording.threads.length) return "an interrupt";
    const { tid } = recording.threads[index];
    return [threadName(index), tid >= 0 && `tid ${tid}`].filter(Boolean).join(" · ") || "all";
}
