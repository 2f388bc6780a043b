// How the run ended: its cause, each CPU's backtrace, the last steps, and where each thread waits.
import { memo } from "../data/memo.js";
import { functions, recording, strings, tables, threadLabel } from "../data/recording.js";
import { leafOf, stacks } from "../data/stacks.js";
import { state } from "../data/state.js";
import { fill, make } from "../parts/dom.js";
import { Frame } from "../parts/frame.js";
import { backtrace, frameLink } from "../parts/stack_list.js";
import { formatInstant } from "../parts/time.js";

/** The column "role" of the table "lastStacks". */
const ROLE = { cpu: 0, thread: 1, call: 2, trap: 3, fault: 4 };

const { lastStacks, lastEvents } = tables;

/** @param {number[]} roles */
function stacksOf(...roles) {
    const columns = ["role", "cpu", "thread", "note", "isCut", "isBroken", "stack"].map((name) =>
        lastStacks.indexes(name),
    );
    return Array.from({ length: lastStacks.rows }, (_, row) => {
        const [role, cpu, thread, note, isCut, isBroken, stack] = columns.map(
            (column) => column[row],
        );
        return { role, cpu, thread, note: strings[note], isCut, isBroken, stack };
    }).filter(({ role }) => roles.includes(role));
}

/** @param {string} title @param {import("../parts/dom.js").Content[]} content */
function card(title, content) {
    return (
        content.length > 0 &&
        make("section", { "aria-label": title }, make("h3", {}, title), ...content)
    );
}

/** @param {ReturnType<typeof stacksOf>[number]} last */
function stackCard({ role, cpu, thread, note, isCut, isBroken, stack }) {
    const waiting = recording.threads[thread]
        ? `Thread ${threadLabel(thread)}`
        : "A waiting thread";
    const title = [role === ROLE.cpu ? `CPU ${cpu}` : waiting, note].filter(Boolean).join(", ");
    const end = isCut ? "The stack goes on." : isBroken ? "Its callers are unknown." : "";
    return card(title, [...backtrace(stack), end && make("p", "faint", end)]);
}

/** A fault has the frame where it was taken. A call or trap has where it led, and where it came from. @param {ReturnType<typeof stacksOf>[number]} last */
function step({ role, note, stack }) {
    const what = note || (role === ROLE.call ? "call" : "trap");
    if (stack === 0) return make("p", {}, what);
    if (role === ROLE.fault) return make("p", {}, `${what}, in `, frameLink(stack));
    const from = stacks.parent[stack];
    // A trace keeps which function called, and not from which line.
    const caller = from === 0 ? "" : `, from ${functions[leafOf(from)].name}`;
    return make("p", {}, `${what} to ${functions[leafOf(stack)].name}${caller}`);
}

/** @param {number} row */
function lastEvent(row) {
    const [cpu, name, fields, stack] = ["cpu", "name", "fields", "stack"].map(
        (column) => lastEvents.indexes(column)[row],
    );
    return make(
        "p",
        {},
        make("span", "faint", `${formatInstant(lastEvents.numbers("time")[row])} `),
        `${strings[name]} ${strings[fields]}`.trim(),
        recording.cpuCount > 1 && `, on CPU ${cpu}`,
        stack !== 0 && ", in ",
        stack !== 0 && frameLink(stack),
    );
}

function cards() {
    const [first, ...others] = stacksOf(ROLE.cpu).map(stackCard);
    const ending = recording.ending ?? "";
    return [
        make(
            "h2",
            recording.hasCrashed ? "cause" : "",
            ending.charAt(0).toUpperCase() + ending.slice(1),
        ),
        first ?? make("p", "faint", "The recording does not say where the CPUs were."),
        card("Faults, the first one first", stacksOf(ROLE.fault).map(step)),
        card("The last calls and traps, oldest first", stacksOf(ROLE.call, ROLE.trap).map(step)),
        card(
            "The last events, oldest first",
            Array.from({ length: lastEvents.rows }, (_, row) => lastEvent(row)),
        ),
        ...others,
        ...stacksOf(ROLE.thread).map(stackCard),
    ];
}

/** @returns {import("../parts/frame.js").View} */
export function crashView() {
    const page = make("div", {
        class: "scroller ending",
        tabindex: "0",
        "aria-label": "How the run ended",
    });
    const frame = new Frame([page]);
    const draw = memo(
        () => [state.search],
        () => fill(page, ...cards()),
    );
    const render = () => {
        frame.explain(
            "How the run ended",
            "Stacks begin with the innermost call. Click a frame for its source.",
            "",
        );
        draw();
    };
    const matches = () => {
        const found = /** @type {NodeListOf<HTMLElement>} */ (page.querySelectorAll(".found"));
        return {
            count: found.length,
            show: (/** @type {number} */ index) => found[index].scrollIntoView({ block: "center" }),
        };
    };
    return { element: frame.element, render, matches };
}
