// Who ended each wait.
import { tables } from "./recording.js";
import { firstWhere, rowsOf } from "./rows.js";

/** The row in the table "wakeups" that ended a wait, or undefined. @param {number} wait */
export function wakeupOf(wait) {
    const { waits, wakeups } = tables;
    const [start, duration] = [waits.numbers("time")[wait], waits.numbers("duration")[wait]];
    const [rows, time] = [
        rowsOf(wakeups, "thread", waits.indexes("thread")[wait]),
        wakeups.numbers("time"),
    ];
    const row = rows.at(firstWhere(rows.length, (i) => time[rows[i]] >= start));
    const endsIt =
        row !== undefined && waits.indexes("isBlocked")[wait] && time[row] <= start + duration;
    return endsIt ? row : undefined;
}
