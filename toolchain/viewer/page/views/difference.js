// What changed since an older recording: a flame graph, red where it grew and blue where it shrank.
import { memo } from "../data/memo.js";
import { recording, strings, tables } from "../data/recording.js";
import { rowsOf } from "../data/rows.js";
import { isFound } from "../data/search.js";
import { chosenWeight } from "../data/selection.js";
import { state, update } from "../data/state.js";
import { TreeNode } from "../data/trees.js";
import { button, fill, key, make, menu } from "../parts/dom.js";
import { functionLabel } from "../parts/figures.js";
import { Flame } from "../parts/flame.js";
import { formatAmount, formatCount } from "../parts/format.js";
import { Frame } from "../parts/frame.js";

/** The relative changes at which a box takes its next deeper shade. */
const SHADE_STEPS = [0.1, 0.4];
const MOST_LISTED = 25;
/** As in difference.c. */
const NO_BOUND = 2 ** 50;

/**
 * @typedef {import("../data/columns.js").Table} Table
 * @typedef {{before: number, after: number, isReal: boolean, bounds: number[][]}} Change its bounds are the least and most on each side
 */

const changedCalls = () => tables[`changedCalls${recording.weights.indexOf(chosenWeight())}`];
const changedFunctions = () =>
    tables[`changedFunctions${recording.weights.indexOf(chosenWeight())}`];

/** @param {Table} table @param {number} row @param {"Self" | "Total"} part @returns {Change} */
function changeOf(table, row, part) {
    return {
        before: table.numbers(`old${part}`)[row],
        after: table.numbers(`new${part}`)[row],
        isReal: table.indexes(`is${part}Real`)[row] === 1,
        bounds: ["old", "new"].map((side) =>
            ["Least", "Most"].map((end) => table.numbers(side + part + end)[row]),
        ),
    };
}

/** @param {number} amount */
const format = (amount) =>
    formatAmount(
        amount,
        chosenWeight().differenceUnit ?? "count",
        chosenWeight().differenceDecimals,
    );

/** @param {Change} change */
function differenceLabel({ before, after, isReal }) {
    const direction = isReal ? (after > before ? "grew" : "shrank") : "faint";
    const attributes = { class: `amount ${direction}`, title: formatCount(after - before) };
    return make(
        "span",
        attributes,
        (after < before ? "−" : "+") + format(Math.abs(after - before)),
    );
}

/** Whether broken, cut, lost or unnamed stacks make it an interval. @param {Change} change */
const isUncertain = ({ bounds }) => bounds.some(([least, most]) => least !== most);

/** @param {number[]} bounds */
function formatInterval([least, most]) {
    if (most >= NO_BOUND) return `${format(least)} or more`;
    return least === most ? format(least) : `${format(least)} to ${format(most)}`;
}

/** @param {Change} change */
function describeChange(change) {
    const { before, after, isReal, bounds } = change;
    if (isUncertain(change)) {
        const verdict = isReal
            ? differenceLabel(change)
            : make("span", "faint", "incomplete stacks leave it open");
        return make(
            "span",
            "weighed",
            make("span", {}, bounds.map(formatInterval).join(" → ")),
            verdict,
        );
    }
    if (before === after) return make("span", "weighed", `${format(after)}, unchanged`);
    const percent = `${after < before ? "−" : "+"}${Math.abs((100 * (after - before)) / before).toFixed(1)}%`;
    return make(
        "span",
        "weighed",
        make("span", {}, `${format(before)} → ${format(after)}`),
        differenceLabel(change),
        make("span", "faint", (before > 0 ? percent : "new") + (isReal ? "" : ", may be chance")),
    );
}

/** @param {TreeNode} node */
const nameOf = (node) => (node.parent ? strings[changedCalls().indexes("name")[node.key]] : "all");

/** @param {TreeNode} node */
function colorOf(node) {
    if (state.search && !isFound(nameOf(node))) return "faded";
    const { before, after, isReal } = changeOf(changedCalls(), node.key, "Total");
    if (!isReal) return "plain";
    const size = Math.abs(after - before) / Math.max(after, before);
    return `${after > before ? "grew" : "shrank"}-${SHADE_STEPS.filter((step) => size >= step).length}`;
}

/** Its key is its row in the table of changed calls. */
class ChangeNode extends TreeNode {
    /** @param {TreeNode | null} parent @param {number} row */
    constructor(parent, row) {
        const total = changedCalls()?.numbers(state.widths === "old" ? "oldTotal" : "newTotal");
        super(parent, row, total?.[row] ?? 0, 0);
    }

    /** @returns {TreeNode[]} */
    findChildren() {
        return [...(this.total > 0 ? rowsOf(changedCalls(), "parent", this.key) : [])]
            .filter((row) => row !== 0)
            .map((row) => new ChangeNode(this, row))
            .filter((node) => node.total > 0);
    }

    isMatch() {
        return this.key !== 0 && isFound(nameOf(this));
    }
}

const changeTree = memo(
    () => [changedCalls(), state.widths],
    () => new ChangeNode(null, 0),
);

/** The functions whose own cost really moved one way. @param {string} title @param {number} sign */
function moversList(title, sign) {
    const table = changedFunctions();
    const movers = Array.from({ length: table.rows }, (_, row) => ({
        ...changeOf(table, row, "Self"),
        name: strings[table.indexes("name")[row]],
        isKernel: table.indexes("isKernel")[row] === 1,
    }))
        .filter(({ before, after, isReal }) => isReal && Math.sign(after - before) === sign)
        .sort((a, b) => sign * (b.after - b.before - (a.after - a.before)));
    const entries = movers
        .slice(0, MOST_LISTED)
        .map((mover) =>
            button(
                "entry",
                () => update({ search: state.search === mover.name ? "" : mover.name }),
                functionLabel(mover),
                differenceLabel(mover),
            ),
        );
    const rest = movers.length - entries.length;
    const note =
        movers.length === 0
            ? "None that the recordings prove."
            : rest > 0 && `and ${formatCount(rest)} more`;
    return make(
        "section",
        { "aria-label": title },
        make("h3", {}, title),
        ...entries,
        make("p", "faint", note),
    );
}

/** @returns {import("../parts/frame.js").View} */
export function differenceView() {
    const flame = new Flame("Difference", {
        name: nameOf,
        color: colorOf,
        choose: () => ({}),
        describe: (node) => ({
            title: nameOf(node),
            facts: [
                ["Total", describeChange(changeOf(changedCalls(), node.key, "Total"))],
                ["Self", describeChange(changeOf(changedCalls(), node.key, "Self"))],
            ],
        }),
    });
    const chooser = menu(
        "Widths",
        [
            ["", "widths as they are now"],
            ["old", "widths as they were"],
        ],
        (widths) => update({ widths }),
    );
    const keys = make(
        "span",
        "keys",
        key("grew-2", "grew"),
        key("shrank-2", "shrank"),
        key("plain", "no clear change"),
    );
    const panel = make("aside", { class: "panel", "aria-label": "Changed functions" });
    const doubt = make("div", "findings");
    const frame = new Frame([make("div", "column", doubt, flame.element)], {
        panel,
        controls: [keys, chooser],
    });
    const listMovers = memo(
        () => [changedFunctions()],
        () =>
            fill(
                panel,
                ...(changedFunctions()
                    ? [moversList("Grew by themselves", 1), moversList("Shrank by themselves", -1)]
                    : []),
            ),
    );

    const render = () => {
        const { whyIncomparable, differenceDoubt, title } = chosenWeight();
        fill(
            doubt,
            differenceDoubt &&
                make("p", "doubt", `These figures prove no change: ${differenceDoubt}`),
        );
        const whole = !whyIncomparable && describeChange(changeOf(changedCalls(), 0, "Total"));
        const whyEmpty = changeTree().total > 0 ? "" : `That recording has no ${title}.`;
        chooser.value = state.widths;
        frame.explain(
            make("span", "summary", whole),
            "Whole recordings, whatever is selected.",
            whyIncomparable ?? whyEmpty,
        );
        flame.show(changeTree());
        listMovers();
    };
    return { element: frame.element, render, matches: () => flame.matches() };
}
