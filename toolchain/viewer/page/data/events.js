// All events in their order, whatever their kind, and their fields as text.
import { formatAddress } from "../parts/format.js";
import { fromZigzag } from "./columns.js";
import { memo, once } from "./memo.js";
import { recording, strings, tables } from "./recording.js";
import { isFound, selectedRows, selection } from "./selection.js";
import { indexIn, state } from "./state.js";
import { foundStacks } from "./sums.js";

export const kinds = recording.kinds.map((kind, i) => ({
    ...kind,
    table: tables[`events${i}`],
    label: kind.provider === undefined ? kind.type : `${kind.provider}/${kind.name}`,
}));

/** @typedef {(typeof kinds)[number]} Kind */

/** Each event's row in the table of its kind. */
const rowsOfEvents = once(() => {
    const passed = new Uint32Array(kinds.length);
    return tables.order.indexes("kind").map((kind) => passed[kind]++);
});

/** @param {number} event its place among all events */
export function eventAt(event) {
    const kind = kinds[tables.order.indexes("kind")[event]];
    const row = rowsOfEvents()[event];
    const [thread, cpu, stack, name] = ["thread", "cpu", "stack", "name"].map(
        (column) => kind.table.indexes(column)[row],
    );
    const time = kind.table.numbers("time")[row];
    return { kind, row, time, thread, cpu, stack, name: strings[name] };
}

/** @type {Record<string, (bits: bigint) => string>} */
const FIELD_FORMATS = {
    unsigned: String,
    signed: (bits) => String(fromZigzag(bits)),
    address: formatAddress,
    boolean: (bits) => String(bits !== 0n),
    text: (bits) => strings[Number(bits)],
    real: (bits) => String(new Float64Array(BigUint64Array.of(bits).buffer)[0]),
};

/**
 * @param {Kind} kind
 * @param {number} row
 * @returns {[name: string, value: string][]}
 */
export function fieldsOf({ fields, table }, row) {
    const absent = table.indexes("absent")[row];
    return fields.flatMap(({ name, kind }, i) =>
        absent & (1 << i) ? [] : [[name, FIELD_FORMATS[kind](table.exact(String(i))[row])]],
    );
}

/**
 * The search looks at an event's kind, at its texts, and at the functions in its stack.
 * @param {Kind} kind
 * @param {boolean[]} foundStrings
 * @returns {(row: number) => boolean}
 */
function searchTest({ label, fields, table }, foundStrings) {
    if (isFound(label)) return () => true;
    const textColumns = fields.flatMap(({ kind }, i) => (kind === "text" ? [String(i)] : []));
    const texts = ["name", ...textColumns].map((column) => table.indexes(column));
    const [stack, isStackFound] = [table.indexes("stack"), foundStacks()];
    return (row) => isStackFound[stack[row]] === 1 || texts.some((text) => foundStrings[text[row]]);
}

/** The selected events, of the chosen kind, that the search finds. */
export const listedEvents = memo(
    () => [selection(), state.kind, state.search],
    () => {
        const only = indexIn(state.kind, kinds.length);
        const foundStrings = state.search ? strings.map(isFound) : [];
        const isListed = kinds.map((kind, i) => {
            const flags = new Uint8Array(kind.table.rows);
            if (only >= 0 && only !== i) return flags;
            const [rows, passes] = [selectedRows(kind.table), searchTest(kind, foundStrings)];
            for (let at = 0; at < rows.length; at++) if (passes(rows[at])) flags[rows[at]] = 1;
            return flags;
        });
        const [kindOf, rowOf] = [tables.order.indexes("kind"), rowsOfEvents()];
        const events = new Uint32Array(kindOf.length);
        let count = 0;
        for (let event = 0; event < kindOf.length; event++)
            if (isListed[kindOf[event]][rowOf[event]]) events[count++] = event;
        return events.subarray(0, count);
    },
);
