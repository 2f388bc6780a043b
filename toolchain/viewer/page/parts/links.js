// The ways from a figure or a box to its event, its place in time and its source.
import { findEvent } from "../data/events.js";
import { rangeText, scaled, WHOLE } from "../data/range.js";
import { strings } from "../data/recording.js";
import { update } from "../data/state.js";

/** How much of the timeline an instant gets around it. */
const AROUND_AN_INSTANT = 1 / 100;

/**
 * Something that happened on a thread.
 * @typedef {object} Occasion
 * @property {string} [type] of its event
 * @property {string} [name]
 * @property {number} thread
 * @property {number} time
 * @property {number} duration
 */

/**
 * @param {import("../data/columns.js").Table} table
 * @param {number} row
 * @param {string} [type]
 * @returns {Occasion}
 */
export function occasionAt(table, row, type) {
    return {
        type,
        name: type && table.has("name") ? strings[table.indexes("name")[row]] : undefined,
        thread: table.indexes("thread")[row],
        time: table.numbers("time")[row],
        duration: table.has("duration") ? table.numbers("duration")[row] : 0,
    };
}

/** Selects its time, and zooms the timeline to it. @param {{time: number, duration: number}} occasion */
export function around({ time, duration }) {
    const margin = duration > 0 ? 0 : ((WHOLE.to - WHOLE.from) * AROUND_AN_INSTANT) / 2;
    const range = { from: Math.max(time - margin, WHOLE.from), to: time + duration + margin + 1 };
    return { range: rangeText(range), zoom: rangeText(scaled(range, 3)) };
}

/** @param {Occasion} occasion */
export function showInChart(occasion) {
    update({ ...around(occasion), view: "chart", row: `t${occasion.thread}`, sort: "" });
}

/**
 * Opens its event, with its stack, among all that happened meanwhile. A span that began before the
 * page's first event is shown by its end.
 * @param {Occasion} occasion
 */
export function showEvent(occasion) {
    const event = [occasion.time, occasion.time + occasion.duration]
        .map((time) => findEvent({ ...occasion, time }))
        .find((index) => index >= 0);
    if (event === undefined) return showInChart(occasion);
    const everything = { kind: "", name: "", search: "", sort: "" };
    update({ ...around(occasion), ...everything, view: "events", row: String(event) });
}

/** @param {number} func @param {number} line */
export function showSource(func, line = 0) {
    update({ view: "source", func: String(func), row: line > 0 ? String(line) : "", sort: "" });
}
