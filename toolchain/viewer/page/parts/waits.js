// What a wait's tooltip says of who ended it.
import { OUTCOME, strings, tables } from "../data/recording.js";
import { wakeupOf } from "../data/wakeups.js";
import { formatLength, formatMoment } from "./time.js";

/** @param {number} wait its row @returns {import("./tooltip.js").Tip["facts"]} */
export function wakerFacts(wait) {
    const [{ wakeups }, row] = [tables, wakeupOf(wait)];
    if (row === undefined) return [];
    const delay = formatLength(wakeups.numbers("duration")[row]);
    const hasRun = wakeups.indexes("outcome")[row] === OUTCOME.done;
    return [
        [
            "Woken by",
            `${strings[wakeups.indexes("other")[row]]}, at ${formatMoment(wakeups.numbers("time")[row])}`,
        ],
        ["Then ready for", hasRun ? delay : `${delay}, until the end`],
    ];
}
