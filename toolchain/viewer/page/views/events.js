// The list of events, and beside it the chosen one's fields and stack.
import { eventAt, fieldsOf, kinds, listedEvents } from "../data/events.js";
import { functions, recording, strings, tables, threadLabel } from "../data/recording.js";
import { flagsOf, leafOf, STACK_IS_BROKEN, STACK_IS_CUT, stacks } from "../data/stacks.js";
import { adjust, indexIn, state, update } from "../data/state.js";
import { button, facts, fill, make, menu } from "../parts/dom.js";
import { functionLabel } from "../parts/figures.js";
import { counted, fileName, formatAddress, formatCount, formatMoment } from "../parts/format.js";
import { Frame } from "../parts/frame.js";
import { Grid, textColumn } from "../parts/grid.js";

/** @param {number} time */
const momentOf = (time) => formatMoment(time, 1, recording.duration);

/** @param {number} index */
function detailsCell(index) {
    const { kind, row, name } = eventAt(index);
    const fields = fieldsOf(kind, row).filter(([, value]) => value !== name);
    const parts = fields.map(([field, value]) =>
        make("span", "field", make("i", {}, field), value),
    );
    return make("span", {}, name && make("b", "field", name), ...parts);
}

const longestLabel = kinds.reduce((most, { label }) => Math.max(most, label.length), 0);

/** @type {import("../parts/grid.js").Column<number>[]} */
const COLUMNS = [
    {
        title: recording.hasTime ? "Time" : "Sample",
        width: "130px",
        isNumber: true,
        cell: (index) => momentOf(eventAt(index).time),
    },
    { title: "CPU", width: "50px", isNumber: true, cell: (index) => String(eventAt(index).cpu) },
    textColumn("Thread", "120px", (index) => threadLabel(eventAt(index).thread)),
    textColumn(
        "Type",
        `clamp(90px, ${longestLabel * 7 + 24}px, 220px)`,
        (index) => eventAt(index).kind.label,
    ),
    {
        title: "In",
        width: "minmax(0, 1fr)",
        cell: (index) => {
            const { stack } = eventAt(index);
            return stack !== 0 && functionLabel(functions[leafOf(stack)]);
        },
    },
    { title: "Details", width: "minmax(0, 2.6fr)", cell: detailsCell },
];

/** @param {number} stack */
function frameItem(stack) {
    const frame = stacks.frame[stack];
    const [file, line, inlined] = ["file", "line", "inlined"].map(
        (name) => tables.frames.indexes(name)[frame],
    );
    const address = tables.frames.exact("address")[frame];
    const where = [
        address !== 0n && formatAddress(address),
        line > 0 && `${fileName(strings[file])}:${line}`,
        inlined > 0 && `inlined ${strings[inlined]}`,
    ];
    return button(
        "stack-frame",
        () => update({ func: String(leafOf(stack)), view: "functions", row: "" }),
        functionLabel(functions[leafOf(stack)]),
        make("small", {}, where.filter(Boolean).join(" · ")),
    );
}

/** @param {number} stack */
function stackSection(stack) {
    const section = make(
        "section",
        {},
        make("h3", {}, stack ? "Stack, innermost first" : "No stack"),
    );
    for (let at = stack; at !== 0; at = stacks.parent[at]) section.append(frameItem(at));
    if (flagsOf(stack) & STACK_IS_CUT)
        section.append(make("p", "doubt", "Cut here, at the depth limit."));
    if (flagsOf(stack) & STACK_IS_BROKEN)
        section.append(
            make("p", "doubt", "Broken: the walk met code that it could not see through."),
        );
    return section;
}

/** @param {number} index */
function describe(index) {
    const { kind, row, time, thread, cpu, stack, name } = eventAt(index);
    return [
        make("header", {}, make("h2", {}, name ? `${kind.label}: ${name}` : kind.label)),
        make("p", "origin", `${momentOf(time)} · ${threadLabel(thread)} · CPU ${cpu}`),
        facts(fieldsOf(kind, row)),
        stackSection(stack),
    ];
}

/** @returns {import("../parts/frame.js").View} */
export function eventsView() {
    /** @type {Grid<number>} */
    const grid = new Grid("Events", { choose: (index) => adjust({ row: String(index) }) });
    const panel = make("aside", { class: "panel", "aria-label": "Event" });
    /** @type {[string, string][]} */
    const choices = kinds.map(({ label, table }, i) => [
        String(i),
        `${label} (${formatCount(table.rows)})`,
    ]);
    choices.sort((a, b) => a[1].localeCompare(b[1]));
    const chooser = menu("Type of event", [["", "all types"], ...choices], (kind) =>
        update({ kind }),
    );
    const frame = new Frame([grid.element], { panel, controls: [chooser] });

    const render = () => {
        const events = listedEvents();
        const named = indexIn(state.row, tables.order.rows);
        const chosen = events.includes(named) ? named : events.at(0);
        chooser.value = state.kind;
        frame.explain(
            counted(events.length, "event"),
            "The search looks in types, texts and stacks.",
            events.length > 0 ? "" : "There is no event to list.",
        );
        grid.show(COLUMNS, events, (index) => index === chosen);
        fill(panel, ...(chosen === undefined ? [] : describe(chosen)));
    };
    return { element: frame.element, render };
}
