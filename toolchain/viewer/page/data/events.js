// All events in their order, whatever their kind, and which of them are listed.
import { describeFields, formatField, resultNamed } from "./fields.js";
import { memo, once } from "./memo.js";
import { amountsOf, recording, strings, tables, weightNamed } from "./recording.js";
import { firstWhere } from "./rows.js";
import { foundStacks, isFound } from "./search.js";
import { selectedRows, selection } from "./selection.js";
import { stacks } from "./stacks.js";
import { indexIn, state } from "./state.js";

/** The weight that has a row for each event of a kind, unless its fields say as much. @param {string} type @param {number} rows */
function ownWeight(type, rows) {
    return [weightNamed(recording.firstWeight ?? ""), ...recording.weights].find(
        (weight) =>
            weight?.types.join() === type &&
            amountsOf(weight).rows === rows &&
            (weight.isSampled || !["count", "ns", "bytes"].includes(weight.unit)),
    );
}

export const kinds = recording.kinds.map((kind, i) => {
    const [fields, table] = [describeFields(kind), tables[`events${i}`]];
    return {
        type: kind.type,
        fields,
        table,
        label: kind.provider === undefined ? kind.type : `${kind.provider}/${kind.name}`,
        weight: ownWeight(kind.type, table.rows),
        weighty: ["duration", "size"].flatMap((wanted) =>
            fields.filter(({ meaning }) => meaning === wanted),
        ),
    };
});

/** @typedef {(typeof kinds)[number]} Kind */

/** Each event's kind, and its row in that kind's table. */
const places = once(() => {
    const [kindOf, passed] = [tables.order.indexes("kind"), new Uint32Array(kinds.length)];
    return { kindOf, rowOf: kindOf.map((kind) => passed[kind]++) };
});

/** @param {number} event its place among all events */
export const kindOf = (event) => kinds[places().kindOf[event]];

/** Reads one of the columns that all kinds have. @param {string} column */
export function columnReader(column) {
    const values = once(() =>
        kinds.map(({ table }) =>
            column === "time" ? table.numbers(column) : table.indexes(column),
        ),
    );
    return (/** @type {number} */ event) => values()[places().kindOf[event]][places().rowOf[event]];
}

const readers = ["time", "thread", "cpu", "stack", "name"].map(columnReader);

/** @param {number} event */
export function eventAt(event) {
    const [time, thread, cpu, stack, name] = readers.map((read) => read(event));
    const row = places().rowOf[event];
    return { kind: kindOf(event), row, time, thread, cpu, stack, name: strings[name] };
}

/**
 * The place of the event that a track or a table was made from; -1 if the page does not hold it.
 * A wake-up's event is the waker's, and a handler's is that of the thread that it interrupted.
 * @param {{type?: string, thread: number, time: number, name?: string}} wanted
 */
export function findEvent({ type, thread, time, name }) {
    const [timeOf] = readers;
    const first = firstWhere(tables.order.rows, (event) => timeOf(event) >= time);
    for (let index = first; index < tables.order.rows && timeOf(index) === time; index++) {
        const event = eventAt(index);
        const hasName = !name || !event.name || event.name === name;
        const hasThread =
            event.thread === thread || type === "wakeup" || !recording.threads[thread];
        if (hasThread && (!type || event.kind.type === type) && hasName) return index;
    }
    return -1;
}

/** @param {Kind} kind @param {number} row @param {import("./fields.js").Field} field */
const isPresent = ({ table }, row, { column }) =>
    !(table.indexes("absent")[row] & (1 << Number(column)));

/** @param {Kind} kind @param {number} row */
export function fieldsOf(kind, row) {
    return kind.fields
        .filter((field) => field.name && isPresent(kind, row, field))
        .map((field) => ({ ...field, ...formatField(field, kind.table.exact(field.column)[row]) }));
}

/**
 * What an event weighs: its recording's own weight for it, such as a sample's cycles; else how long
 * it took; else how many bytes it was about.
 * @param {number} event
 * @returns {{amount: number, unit: import("./recording.js").Unit, decimals: number} | undefined}
 */
export function weightOf(event) {
    const [kind, row] = [kindOf(event), places().rowOf[event]];
    if (kind.weight) {
        const { unit, decimals } = kind.weight;
        return { amount: amountsOf(kind.weight).numbers("amount")[row], unit, decimals };
    }
    const field = kind.weighty.find((each) => isPresent(kind, row, each));
    const unit = field?.meaning === "size" ? "bytes" : "ns";
    return field && { amount: kind.table.numbers(field.column)[row], unit, decimals: 0 };
}

/** The number that the search stands for: 42, -2, 0x2a or ENOENT. */
function searchedNumber() {
    const [, sign, digits] = /^(-?)(0x[\da-f]+|\d+)$/i.exec(state.search.replaceAll(",", "")) ?? [];
    if (!digits) return resultNamed(state.search.toUpperCase());
    return sign ? -BigInt(digits) : BigInt(digits);
}

/** The stacks that have a frame at this address. @param {bigint} address */
function stacksThrough(address) {
    const isThere = Uint8Array.from(tables.frames.exact("address"), (at) => Number(at === address));
    const flags = new Uint8Array(stacks.count);
    for (let stack = 1; stack < stacks.count && address > 0n; stack++)
        flags[stack] = flags[stacks.parent[stack]] | isThere[stacks.frame[stack]];
    return flags;
}

/**
 * Tests for a number among an event's fields, and for an address inside its block.
 * @param {Kind} kind
 * @param {bigint} number
 * @returns {((row: number) => boolean)[]}
 */
function numberTests(kind, number) {
    const isError = resultNamed(state.search.toUpperCase()) !== undefined;
    const zigzag = (number << 1n) ^ (number < 0n ? -1n : 0n);
    const size = kind.fields.find(({ meaning }) => meaning === "size");
    return kind.fields
        .filter(({ name, kind }) => name && ["unsigned", "signed", "address"].includes(kind))
        .filter(({ meaning }) => (isError ? meaning === "result" : meaning !== "moment"))
        .map((field) => {
            const values = kind.table.exact(field.column);
            const bits = field.kind === "signed" ? zigzag : number;
            const sizes = field.kind === "address" && size && kind.table.exact(size.column);
            return (row) =>
                (values[row] === bits ||
                    (sizes ? values[row] < bits && bits < values[row] + sizes[row] : false)) &&
                isPresent(kind, row, field);
        });
}

/** The search looks at an event's kind, at its fields, and at the frames in its stack. */
const searchTests = memo(
    () => [state.search],
    () => {
        const [foundStrings, number] = [state.search ? strings.map(isFound) : [], searchedNumber()];
        const atAddress = number === undefined ? undefined : stacksThrough(number);
        // Digits alone mean the number, and not every name that holds them.
        const isWord = !/^-?\d+$/.test(state.search);
        return kinds.map((kind) => {
            if (isFound(kind.label)) return () => true;
            const columns = kind.fields.filter((field) => field.kind === "text");
            const texts = ["name", ...columns.map(({ column }) => column)].map((column) =>
                kind.table.indexes(column),
            );
            const [stack, inStack] = [kind.table.indexes("stack"), foundStacks()];
            const tests = number === undefined ? [] : numberTests(kind, number);
            return (/** @type {number} */ row) =>
                (isWord && inStack[stack[row]] !== 0) ||
                atAddress?.[stack[row]] === 1 ||
                texts.some((text) => foundStrings[text[row]]) ||
                tests.some((test) => test(row));
        });
    },
);

/** The selected events, of the chosen kind and name, that the search finds. */
export const listedEvents = memo(
    () => [selection(), state.kind, state.name, state.search],
    () => {
        const only = indexIn(state.kind, kinds.length);
        const name = state.name ? strings.indexOf(state.name) : undefined;
        const isListed = kinds.map(({ table }, i) => {
            const flags = new Uint8Array(table.rows);
            if (only >= 0 && only !== i) return flags;
            const [rows, names, passes] = [
                selectedRows(table),
                table.indexes("name"),
                searchTests()[i],
            ];
            for (let at = 0; at < rows.length; at++) {
                const row = rows[at];
                if ((name === undefined || names[row] === name) && passes(row)) flags[row] = 1;
            }
            return flags;
        });
        const { kindOf, rowOf } = places();
        const events = new Uint32Array(kindOf.length);
        let count = 0;
        for (let event = 0; event < kindOf.length; event++)
            if (isListed[kindOf[event]][rowOf[event]]) events[count++] = event;
        return events.subarray(0, count);
    },
);

/** The event that the list of events has chosen; -1 in other views. */
export function chosenEvent() {
    return state.view === "events" ? indexIn(state.row, tables.order.rows) : -1;
}
