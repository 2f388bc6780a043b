// A thread's stacks over time: its samples while it runs, and its wait's stack while it does not.
import { pathOf } from "../data/folding.js";
import { historyOf, NO_ROW, RUNNING, runningTable, STATES } from "../data/history.js";
import { ALL, functions, tables } from "../data/recording.js";
import { firstWhere, rowsOf } from "../data/rows.js";
import { samples } from "../data/samples.js";
import { foundFunctions, foundStacks } from "../data/search.js";
import { state } from "../data/state.js";
import { wakeupOf } from "../data/wakeups.js";
import { functionOrigin, timeFacts } from "../parts/figures.js";
import { formatCount } from "../parts/format.js";
import { occasionAt } from "../parts/links.js";
import { colorOfFunction, NARROWEST_MATCH } from "../parts/paint.js";
import { wakerFacts } from "../parts/waits.js";

/**
 * @typedef {import("./bands.js").Band} Band
 * @typedef {import("./bands.js").Box} Box
 * @typedef {import("../parts/axis.js").Axis} Axis
 * @typedef {import("../parts/bars.js").Bar & {pieces: number[]}} Bar with the pieces that it shows
 */

/** A bar's source is a function, or this plus the thread's state. */
const FIRST_STATE = functions.length;

/** @implements {Band} */
export class HistoryBand {
    /** @param {number} thread */
    constructor(thread) {
        this.thread = thread;
        this.note = "";
        this.history = historyOf(thread);
        /** 1 if the first row says whether the thread runs, and else 0. */
        this.stateRows = Number(
            [tables.runs, tables.waits].some((table) => rowsOf(table, "thread", thread).length > 0),
        );
    }

    /** What is drawn in each row. @param {number} piece */
    sourcesOf(piece) {
        const path = pathOf(this.history.stack[piece]);
        if (this.stateRows) path.unshift(FIRST_STATE + this.history.state[piece]);
        return path;
    }

    /** The first piece that ends after a time, or is an instant at it. @param {number} time */
    pieceAt(time) {
        const { count, from, to } = this.history;
        return firstWhere(count, (piece) => to[piece] > time || from[piece] >= time);
    }

    /**
     * Where pieces are narrower than a pixel, the one at the pixel's start stands for it. Bars join
     * only within a stretch, so never across a wait or a gap.
     * @param {Axis} axis
     * @returns {import("./bands.js").Drawing}
     */
    draw(axis) {
        const { history } = this;
        /** @type {Bar[]} */
        const bars = [];
        /** @type {Bar[]} */
        const open = [];
        const veils = [];
        for (let covered = axis.from, last = -1; ;) {
            const piece = Math.max(this.pieceAt(covered), last + 1);
            if (piece >= history.count || history.from[piece] >= axis.to) break;
            const from = Math.max(history.from[piece], covered);
            const to = Math.max(history.to[piece], from + axis.grain);
            const sources = this.sourcesOf(piece);
            if (history.stretch[piece] !== history.stretch[last]) open.length = 0;
            let depth = 0;
            for (; depth < sources.length && open[depth]?.source === sources[depth]; depth++) {
                open[depth].to = to;
                open[depth].pieces.push(piece);
            }
            for (open.length = depth; depth < sources.length; depth++)
                bars.push(
                    (open[depth] = { from, to, depth, source: sources[depth], pieces: [piece] }),
                );
            if (history.state[piece] !== RUNNING && !state.search) veils.push({ from, to });
            [covered, last] = [to, piece];
        }
        const boxOf = (
            /** @type {import("../parts/bars.js").Bar} */ bar,
            /** @type {number} */ time,
        ) => {
            const { pieces, depth } = /** @type {Bar} */ (bar);
            const after = firstWhere(pieces.length, (i) => history.from[pieces[i]] > time);
            return this.box(pieces[Math.max(after - 1, 0)], depth);
        };
        return { bars: state.search ? [...bars, ...this.narrowMatches(axis)] : bars, veils, boxOf };
    }

    /** Bars for the matches that are too narrow to be sure of a pixel. @param {Axis} axis */
    narrowMatches(axis) {
        const [{ count, from, to, stack }, found] = [this.history, foundStacks()];
        const width = NARROWEST_MATCH * axis.grain;
        /** @type {Bar[]} */
        const bars = [];
        for (
            let piece = this.pieceAt(axis.from), covered = -Infinity;
            piece < count && from[piece] < axis.to;
            piece++
        ) {
            if (!found[stack[piece]] || from[piece] < covered) continue;
            const isAlone = ![piece - 1, piece + 1].some((next) => found[stack[next]]);
            if (to[piece] - from[piece] >= (isAlone ? width : axis.grain)) continue;
            covered = from[piece] + width;
            this.sourcesOf(piece).forEach((source, depth) => {
                if (foundFunctions()[source])
                    bars.push({ from: from[piece], to: covered, depth, source, pieces: [piece] });
            });
        }
        return bars;
    }

    /** The first and last of the pieces that are one box with this one. @param {number} piece @param {number} depth */
    extentOf(piece, depth) {
        const { count, stretch, stack } = this.history;
        const own = this.sourcesOf(piece).slice(0, depth + 1);
        const belongs = (/** @type {number} */ other, /** @type {number} */ known) => {
            if (other < 0 || other >= count || stretch[other] !== stretch[piece]) return false;
            if (depth < this.stateRows || stack[other] === stack[known]) return true;
            const sources = this.sourcesOf(other);
            return own.every((source, level) => source === sources[level]);
        };
        let [first, last] = [piece, piece];
        while (belongs(first - 1, first)) first--;
        while (belongs(last + 1, last)) last++;
        return { first, last };
    }

    /** @param {number} piece @param {number} depth @returns {Box} */
    box(piece, depth) {
        const { history } = this;
        const { first, last } = this.extentOf(piece, depth);
        const range = { from: history.from[first], to: history.to[last] };
        const [source, doing] = [this.sourcesOf(piece)[depth], history.state[piece]];
        const isCall = source < FIRST_STATE;
        const isSampled = doing === RUNNING && runningTable() === samples;
        const rows = history.row.subarray(first, last + 1).filter((row) => row !== NO_ROW);
        const amount = samples.numbers("amount");
        const occasion =
            doing === RUNNING
                ? isCall
                    ? occasionAt(
                          runningTable(),
                          history.row[piece],
                          isSampled ? "sample" : undefined,
                      )
                    : undefined
                : occasionAt(tables.waits, history.row[piece], "context_switch");
        return {
            ...range,
            depth,
            index: piece,
            func: source < ALL ? source : undefined,
            occasion,
            wakeup: doing === RUNNING ? undefined : wakeupOf(history.row[piece]),
            tip: {
                title: this.name({ ...range, depth, source }),
                facts: [
                    ["Thread is", isCall && doing !== RUNNING && STATES[doing]],
                    ...timeFacts(range, isCall && isSampled ? "Seen here for" : "For"),
                    [
                        "Samples",
                        isSampled && formatCount(rows.reduce((sum, row) => sum + amount[row], 0)),
                    ],
                    ...(doing === RUNNING ? [] : wakerFacts(history.row[piece])),
                    ["In", isCall && functionOrigin(source)],
                ],
            },
        };
    }

    /** @param {import("../parts/bars.js").Bar} bar */
    name({ source }) {
        return source < FIRST_STATE ? functions[source].name : STATES[source - FIRST_STATE];
    }

    /** @param {import("../parts/bars.js").Bar} bar */
    color({ source }) {
        return source < FIRST_STATE
            ? colorOfFunction(source)
            : `${STATES[source - FIRST_STATE]}-box`;
    }

    /** The nearest box at a depth, from a piece on. @param {number} start @param {number} step @param {number} depth */
    seek(start, step, depth) {
        for (let piece = start; piece >= 0 && piece < this.history.count; piece += step)
            if (depth < this.sourcesOf(piece).length) return this.box(piece, depth);
        return undefined;
    }

    /** @param {Box} box @param {number} step */
    beside({ index, depth }, step) {
        const { first, last } = this.extentOf(index, depth);
        return this.seek((step > 0 ? last : first) + step, step, depth);
    }

    /** @param {number} time @param {number} depth */
    boxAt(time, depth) {
        return this.seek(this.pieceAt(time), 1, depth);
    }

    /** The outermost of each stack's. @param {import("../data/range.js").Range} range @param {number} most */
    matches(range, most) {
        const [{ count, from, stack }, found] = [this.history, foundStacks()];
        const boxes = [];
        for (
            let piece = this.pieceAt(range.from);
            piece < count && from[piece] < range.to && boxes.length < most;
            piece++
        ) {
            if (!found[stack[piece]]) continue;
            const [start, depth] = [
                piece,
                this.sourcesOf(piece).findIndex((source) => foundFunctions()[source]),
            ];
            boxes.push(() => this.box(start, depth));
            piece = this.extentOf(piece, depth).last;
        }
        return boxes;
    }
}
