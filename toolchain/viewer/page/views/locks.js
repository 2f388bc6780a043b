// The locks, as in `sonde report --locks`: who waited for whom, inversions and deadlocks.
import { memo } from "../data/memo.js";
import { strings, tables } from "../data/recording.js";
import { isFound } from "../data/search.js";
import { adjust, state } from "../data/state.js";
import { button, facts, fill, make } from "../parts/dom.js";
import { whyNone } from "../parts/empty.js";
import { counted, formatAmount, formatCount } from "../parts/format.js";
import { Frame } from "../parts/frame.js";
import { amountColumn, Grid, textColumn } from "../parts/grid.js";
import { occasionAt, showEvent } from "../parts/links.js";
import { stackSection } from "../parts/stack_list.js";

const { locks, inversions, deadlocks } = tables;

/** @typedef {import("../data/columns.js").Table} Table */

/** @param {Table} table @param {number} row @param {string[]} columns */
const textsAt = (table, row, ...columns) =>
    columns.map((column) => strings[table.indexes(column)[row]]);

/** @param {string} column @param {number} lock */
const numberOf = (column, lock) => locks.numbers(column)[lock];

/** @param {Table} table @param {number} row */
const showWait = (table, row) => showEvent(occasionAt(table, row, "lock"));

/** @param {number} lock */
function showHold(lock) {
    const [time, duration, thread] = ["holdTime", "longestHold", "holdThread"].map((column) =>
        numberOf(column, lock),
    );
    showEvent({ type: "lock", time, duration, thread });
}

/** @param {Table} table @param {number} row @param {string} title @param {string} sentence */
function finding(table, row, title, sentence) {
    const link = button("link", () => showWait(table, row), "Show the wait");
    return make("p", "doubt", make("b", {}, title), ` ${sentence}. `, link);
}

function findings() {
    /** @type {number[][]} */
    const cycles = [];
    deadlocks.indexes("cycle").forEach((cycle, row) => (cycles[cycle] ??= []).push(row));
    const stuck = cycles.map((rows) => {
        const steps = rows.map((row) => {
            const [waiter, lock, holder] = textsAt(deadlocks, row, "waiter", "name", "holder");
            return `${waiter} waits for ${lock}, which ${holder} holds`;
        });
        return finding(deadlocks, rows[0], "Deadlock:", steps.join("; "));
    });
    const inverted = Array.from(inversions.numbers("longest"), (longest, row) => {
        const [waiter, lock, holder, runner] = textsAt(
            inversions,
            row,
            "waiter",
            "name",
            "keptOff",
            "runner",
        );
        const count = inversions.numbers("count")[row];
        const sentence =
            `${waiter} waited for ${lock} while ${runner}, of a lower priority, kept ${holder} from releasing it ` +
            `for ${formatAmount(longest, "ns")}${count > 1 ? `, the longest of ${formatCount(count)} times` : ""}`;
        return finding(inversions, row, "Priority inversion:", sentence);
    });
    return [...stuck, ...inverted];
}

/**
 * A column of the longest times, each a link to its event.
 * @param {string} title
 * @param {string} column
 * @param {string} count the column that says whether there was any
 * @param {(lock: number) => void} show
 */
function longestColumn(title, column, count, show) {
    const amountOf = (/** @type {number} */ lock) =>
        numberOf(count, lock) > 0 ? numberOf(column, lock) : undefined;
    const plain = amountColumn(title, "ns", amountOf, "108px");
    const cell = (/** @type {number} */ lock) =>
        numberOf(count, lock) > 0 &&
        button({ class: "link", tabindex: "-1" }, () => show(lock), plain.cell(lock));
    return { ...plain, cell, help: "Click one for its event, its stack and its place in time" };
}

/** @param {string} title @param {"count" | "ns"} unit @param {string} column @param {number} spare */
const plainColumn = (title, unit, column, spare = 0) => ({
    ...amountColumn(title, unit, (/** @type {number} */ lock) => numberOf(column, lock), "80px"),
    spare,
});

/** @type {import("../parts/grid.js").Column<number>[]} */
const COLUMNS = [
    textColumn("Lock", "minmax(150px, 1fr)", (lock) => textsAt(locks, lock, "name")[0]),
    {
        ...textColumn(
            "Kind",
            "90px",
            (/** @type {number} */ lock) => textsAt(locks, lock, "kind")[0],
        ),
        spare: 4,
    },
    plainColumn("Taken", "count", "taken", 2),
    plainColumn("Waits", "count", "waits", 1),
    plainColumn("Waited", "ns", "waited"),
    longestColumn("Longest wait", "duration", "waits", (lock) => showWait(locks, lock)),
    plainColumn("Held", "ns", "held", 3),
    longestColumn("Longest hold", "longestHold", "holds", showHold),
];

/** @param {number} lock */
function describe(lock) {
    const [name, kind, waiter, holder, longestHolder] = textsAt(
        locks,
        lock,
        "name",
        "kind",
        "waiter",
        "holder",
        "holdParty",
    );
    const [hasWaits, hasHolds] = [numberOf("waits", lock) > 0, numberOf("holds", lock) > 0];
    const unknown = numberOf("unknownWaits", lock);
    return [
        make("header", {}, make("h2", {}, name)),
        make("p", "origin", `${kind || "lock"}, taken ${counted(numberOf("taken", lock), "time")}`),
        unknown > 0 &&
            make(
                "p",
                "doubt",
                `${counted(unknown, "more wait")} of unknown length: events were lost.`,
            ),
        facts([
            ["Waited longest", hasWaits && waiter],
            ["For", hasWaits && hasHolds && holder],
            ["Held longest by", hasHolds && longestHolder],
        ]),
        ...(hasWaits
            ? [
                  stackSection(numberOf("stack", lock), "Where it waited"),
                  hasHolds &&
                      stackSection(numberOf("holderStack", lock), "Where the holder took it"),
              ]
            : [hasHolds && stackSection(numberOf("holdStack", lock), "Where it was taken")]),
    ];
}

/** @returns {import("../parts/frame.js").View} */
export function locksView() {
    /** @type {Grid<number>} */
    const grid = new Grid("Locks", {
        usualSort: "none",
        choose: (lock) => adjust({ row: String(lock) }),
        open: (lock) => (numberOf("waits", lock) > 0 ? showWait(locks, lock) : showHold(lock)),
    });
    const panel = make("aside", { class: "panel", "aria-label": "Lock" });
    const frame = new Frame(
        [make("div", "column", make("div", "findings", ...findings()), grid.element)],
        { panel },
    );
    const listed = memo(
        () => [state.search],
        () =>
            [...locks.indexes("name").keys()].filter((lock) =>
                textsAt(locks, lock, "name", "kind").some(isFound),
            ),
    );

    const render = () => {
        const rows = listed();
        const chosen = rows.find((lock) => String(lock) === state.row) ?? rows.at(0);
        const whyEmpty = () =>
            locks.rows > 0
                ? "The search finds no lock."
                : whyNone({ noun: "locks", tables: [], types: ["lock"] });
        frame.explain(
            counted(rows.length, "lock"),
            "The whole page, whatever is selected; Latency has the selected waits.",
            rows.length === 0 && whyEmpty(),
        );
        grid.show(COLUMNS, rows, (lock) => lock === chosen);
        fill(panel, ...(chosen === undefined ? [] : describe(chosen)));
    };
    return { element: frame.element, render, matches: () => grid.matches() };
}
