// One thread over time, as pieces that do not overlap: its samples while it runs, and its waits.
import { memo } from "./memo.js";
import { amountsOf, recording, tables } from "./recording.js";
import { rowsOf } from "./rows.js";
import { longestGap, sampleLengths, samples } from "./samples.js";
import { currentWeight, rowTest } from "./selection.js";
import { state } from "./state.js";

export const RUNNING = 0;
export const STATES = ["running", "preempted", "blocked"];
/** The row of a piece in which the thread ran and no sample fell. */
export const NO_ROW = -1;

/** Without samples, the events of the chosen weight show what a thread did while it ran. */
export function runningTable() {
    if (samples.rows > 0 || currentWeight().name === "waiting") return samples;
    return amountsOf(currentWeight());
}

export class History {
    /** @param {number} thread @param {number} room */
    constructor(thread, room) {
        this.thread = thread;
        this.count = 0;
        this.from = new Float64Array(room);
        this.to = new Float64Array(room);
        this.state = new Uint8Array(room);
        this.stack = new Uint32Array(room);
        /** In runningTable(), or in the table of waits. */
        this.row = new Int32Array(room);
        /** Pieces share it if the thread ran through them without a break. Only those may join. */
        this.stretch = new Uint32Array(room);
    }

    /**
     * @param {number} from
     * @param {number} to
     * @param {number} state
     * @param {number} stack
     * @param {number} row
     */
    add(from, to, state, stack, row) {
        const piece = this.count++;
        const last = piece - 1;
        const goesOn =
            state === RUNNING &&
            this.state[last] === RUNNING &&
            this.to[last] === from &&
            to > from;
        this.from[piece] = from;
        this.to[piece] = to;
        this.state[piece] = state;
        this.stack[piece] = stack;
        this.row[piece] = row;
        this.stretch[piece] = goesOn ? this.stretch[last] : piece;
    }
}

/**
 * A thread's turns and waits, in time order.
 * @param {number} thread
 * @returns {{from: number, to: number, wait: number}[]} a turn's `wait` is NO_ROW
 */
function periodsOf(thread) {
    const periods = [tables.runs, tables.waits].flatMap((table) => {
        const [time, duration] = [table.numbers("time"), table.numbers("duration")];
        return Array.from(rowsOf(table, "thread", thread), (row) => ({
            from: time[row],
            to: time[row] + duration[row],
            wait: table === tables.waits ? row : NO_ROW,
        }));
    });
    return periods.filter(({ from, to }) => to > from).sort((a, b) => a.from - b.from);
}

/**
 * A sample stands for the time until the next one. The first and last of a turn also stand for its
 * ends, unless a sample is missing there. None reaches into a wait.
 * @param {number} thread
 */
function buildHistory(thread) {
    const [table, { waits }] = [runningTable(), tables];
    const [rows, periods] = [rowsOf(table, "thread", thread), periodsOf(thread)];
    const [time, stack, passes] = [table.numbers("time"), table.indexes("stack"), rowTest(table)];
    const durations = currentWeight().unit === "ns" ? table.numbers("amount") : null;
    const lengths = table === samples ? sampleLengths() : durations;
    const reach = table === samples && recording.hasTime ? longestGap() : 0;
    const history = new History(thread, rows.length * (periods.length ? 2 : 1) + periods.length);
    const [waitPasses, showsTurns] = [rowTest(waits), !state.side && !state.tracks.includes("c")];

    let next = 0;
    const addEvents = (/** @type {number} */ start, /** @type {number} */ end, isTurn = false) => {
        let covered = start;
        const addUnsampled = (/** @type {number} */ until) =>
            isTurn &&
            showsTurns &&
            until > covered &&
            history.add(covered, until, RUNNING, 0, NO_ROW);
        for (; next < rows.length && time[rows[next]] < end; next++) {
            const row = rows[next];
            const following = next + 1 < rows.length ? time[rows[next + 1]] : Infinity;
            const from =
                isTurn && covered === start && time[row] - start <= reach ? start : time[row];
            const endsTurn = isTurn && following >= end && end - time[row] <= reach;
            const to = endsTurn ? end : Math.min(time[row] + (lengths?.[row] ?? 0), following, end);
            addUnsampled(from);
            if (passes(row)) history.add(from, to, RUNNING, stack[row], row);
            covered = to;
        }
        addUnsampled(end);
    };

    let now = 0;
    for (const { from, to, wait } of periods) {
        if (to <= now) continue;
        const start = Math.max(from, now);
        addEvents(now, start);
        if (wait === NO_ROW) addEvents(start, to, true);
        else if (waitPasses(wait))
            history.add(
                start,
                to,
                1 + waits.indexes("isBlocked")[wait],
                waits.indexes("stack")[wait],
                wait,
            );
        // A sample may fall between a switch's event and the switch itself.
        while (next < rows.length && time[rows[next]] < to) next++;
        now = to;
    }
    addEvents(now, Infinity);
    return history;
}

const histories = memo(
    () => [runningTable(), state.side, state.tracks.includes("c") && state.tracks],
    () => /** @type {History[]} */ ([]),
);

/** @param {number} thread */
export function historyOf(thread) {
    return (histories()[thread] ??= buildHistory(thread));
}
