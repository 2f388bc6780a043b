// What was done to each file, by path.
import { kinds } from "../data/events.js";
import { memo } from "../data/memo.js";
import { strings, tables } from "../data/recording.js";
import { isFound } from "../data/search.js";
import { selectedRows, selection } from "../data/selection.js";
import { adjust, state, update } from "../data/state.js";
import { whyNone } from "../parts/empty.js";
import { counted } from "../parts/format.js";
import { Frame } from "../parts/frame.js";
import { amountColumn, Grid, textColumn } from "../parts/grid.js";

const NOTHING_DONE = {
    opens: 0,
    reads: 0,
    bytesRead: 0,
    writes: 0,
    bytesWritten: 0,
    errors: 0,
    time: 0,
};

/** @typedef {typeof NOTHING_DONE & {path: string}} FileUse */

const fileUses = memo(
    () => [selection()],
    () => {
        const { files } = tables;
        const [name, operation, hasFailed] = ["name", "operation", "hasFailed"].map((column) =>
            files.indexes(column),
        );
        const [duration, result] = [files.numbers("duration"), files.numbers("result")];
        /** @type {FileUse[]} */
        const byName = [];
        for (const row of selectedRows(files)) {
            const use = (byName[name[row]] ??= { ...NOTHING_DONE, path: strings[name[row]] });
            const action = strings[operation[row]];
            use.time += duration[row];
            use.errors += hasFailed[row];
            if (action === "open") {
                use.opens++;
            } else if (action.includes("read")) {
                use.reads++;
                use.bytesRead += result[row];
            } else if (action.includes("write")) {
                use.writes++;
                use.bytesWritten += result[row];
            }
        }
        return Object.values(byName);
    },
);

const longestPath = tables.files
    .indexes("name")
    .reduce((most, name) => Math.max(most, strings[name].length), 0);

/** @type {import("../parts/grid.js").Column<FileUse>[]} */
const COLUMNS = [
    textColumn(
        "Path",
        `minmax(200px, ${Math.max(longestPath * 8, 240)}px)`,
        (use) => use.path || "[no path]",
    ),
    amountColumn("Opens", "count", (use) => use.opens, "72px"),
    amountColumn("Reads", "count", (use) => use.reads, "72px"),
    amountColumn("Read", "bytes", (use) => use.bytesRead),
    amountColumn("Writes", "count", (use) => use.writes, "72px"),
    amountColumn("Written", "bytes", (use) => use.bytesWritten),
    amountColumn("Errors", "count", (use) => use.errors, "72px"),
    amountColumn("Time", "ns", (use) => use.time),
];

/** @returns {import("../parts/frame.js").View} */
export function filesView() {
    const kind = String(kinds.findIndex(({ type }) => type === "filesystem"));
    /** @type {Grid<FileUse>} */
    const grid = new Grid("Files", {
        usualSort: "-Time",
        choose: ({ path }) => adjust({ row: path }),
        open: ({ path }) =>
            update({ view: "events", kind, name: path, search: "", row: "", sort: "" }),
    });
    const frame = new Frame([grid.element]);
    const subject = {
        noun: "file events",
        tables: [tables.files],
        types: ["filesystem"],
        option: "-t filesystem",
    };

    const render = () => {
        const rows = fileUses().filter((use) => isFound(use.path));
        frame.explain(
            counted(rows.length, "file"),
            "Double-click a file for its events and their stacks.",
            rows.length === 0 && whyNone(subject),
        );
        grid.show(COLUMNS, rows, (use) => use.path !== "" && use.path === state.row);
    };
    return { element: frame.element, render, matches: () => grid.matches() };
}
