// The call tree as a table whose rows open, from the outermost functions or from the innermost.
import { countedCalls } from "../data/counts.js";
import { memo } from "../data/memo.js";
import { markOf, withMark } from "../data/open_rows.js";
import { functions } from "../data/recording.js";
import { MOST_MATCHES } from "../data/search.js";
import { adjust, state, update } from "../data/state.js";
import { currentTree } from "../data/trees.js";
import { callsOf } from "../parts/costs.js";
import { make, onKeys } from "../parts/dom.js";
import { whyNoFunctions } from "../parts/empty.js";
import { functionLabel, functionOrigin, weightColumns, weightSummary } from "../parts/figures.js";
import { Frame, invertButton } from "../parts/frame.js";
import { functionPanel } from "../parts/function_panel.js";
import { amountColumn, Grid, textColumn } from "../parts/grid.js";

const INDENT = 12;
/** The indents leave at least this many pixels for a name. */
const NAME_ROOM = 190;
/** Deeper rows give their depth as a number, so that their names stay in sight. */
const DEEPEST_INDENT = 24;
/** At first, calls are open that have this share of the weight. */
const OPEN_SHARE = 0.15;
const MOST_OPENED_AT_ONCE = 5000;

/** @typedef {import("../data/trees.js").TreeNode} TreeNode */

const matches = memo(
    () => [currentTree(), state.search],
    () => currentTree().matches(),
);

const aboveMatches = memo(
    () => [matches()],
    () => new Set(matches().flatMap((node) => node.lineage().slice(0, -1))),
);

/** With a search, only the ways to its matches, and what lies under those. @param {TreeNode} node */
function childrenOf(node) {
    const showsAll = !state.search || node.lineage().some((above) => above.isMatch());
    return showsAll ? node.children() : node.children().filter((child) => child.holdsMatch());
}

/** @param {TreeNode} node @param {number} rowsAbove */
function shouldOpen(node, rowsAbove) {
    const mark = markOf(node);
    if (mark !== undefined) return mark === "" || (mark === "*" && rowsAbove < MOST_OPENED_AT_ONCE);
    if (state.search) return aboveMatches().has(node);
    return !state.inverted && node.total >= OPEN_SHARE * currentTree().total;
}

/** The rows, depth first, and which of them are open. */
const outline = memo(
    () => [currentTree(), state.search, state.open],
    () => {
        /** @type {TreeNode[]} */
        const rows = [];
        const open = new Set();
        const pending = [...childrenOf(currentTree())].reverse();
        for (let node; (node = pending.pop());) {
            if (!shouldOpen(node, rows.push(node))) continue;
            open.add(node);
            for (const child of [...childrenOf(node)].reverse()) pending.push(child);
        }
        return { rows, open };
    },
);

/** @param {TreeNode} node */
const isOpen = (node) => outline().open.has(node);

/** @param {TreeNode} node @param {boolean} open */
const setOpen = (node, open) => update({ open: withMark(node.path(), open ? "" : "-") });

/** @param {TreeNode} node */
function nameCell(node) {
    const hasChildren = node.children().length > 0;
    const twist = make("span", hasChildren ? `twist ${isOpen(node) ? "open" : "closed"}` : "twist");
    twist.addEventListener("mousedown", (event) => {
        event.preventDefault();
        setOpen(node, !isOpen(node));
    });
    const indent = (Math.min(node.depth, DEEPEST_INDENT) - 1) * INDENT;
    const style = `padding-left: min(${indent}px, 100% - ${NAME_ROOM}px)`;
    const depth = node.depth > DEEPEST_INDENT && make("span", "depth", String(node.depth));
    return make(
        "span",
        { class: "branch", style },
        twist,
        depth,
        functionLabel(functions[node.key]),
    );
}

/** @returns {import("../parts/frame.js").View} */
export function callTreeView() {
    const choose = (/** @type {TreeNode} */ node) => ({ func: String(node.key), row: node.path() });
    /** @type {Grid<TreeNode>} */
    const grid = new Grid("Call tree", {
        choose: (node) => adjust(choose(node)),
        open: (node) => setOpen(node, !isOpen(node)),
        classOf: (node) => (state.search && node.isMatch() ? "found" : ""),
    });
    const panel = functionPanel();
    const frame = new Frame([grid.element], { panel: panel.element, controls: [invertButton()] });

    /** @param {(node: TreeNode) => void} action */
    const onChosen = (action) => () => grid.chosen >= 0 && action(grid.rows[grid.chosen]);
    onKeys(grid.scroller.element, {
        ArrowRight: onChosen((node) => {
            if (!isOpen(node)) setOpen(node, true);
            else if (childrenOf(node).length > 0) grid.moveTo(grid.chosen + 1);
        }),
        ArrowLeft: onChosen((node) => {
            if (isOpen(node) && node.children().length > 0) setOpen(node, false);
            else if (node.parent?.parent) grid.moveTo(outline().rows.indexOf(node.parent));
        }),
        "*": onChosen((node) => update({ open: withMark(node.path(), "*") })),
    });

    const revealMatch = memo(
        () => [state.search],
        () => state.search && grid.reveal(Math.max(outline().rows.indexOf(matches()[0]), 0), 1),
    );
    const render = () => {
        const { rows } = outline();
        const hint = state.inverted
            ? "Under a function are its callers."
            : "Under a function is what it calls.";
        frame.explain(
            weightSummary(),
            `${hint} Arrow keys open and close; * opens all.`,
            whyNoFunctions(rows.length),
        );
        const chosen = currentTree().follow(state.row);
        grid.show(
            [
                ...weightColumns("Total", (/** @type {TreeNode} */ node) => node.total),
                weightColumns("Self", (/** @type {TreeNode} */ node) => node.self)[0],
                ...(countedCalls() && !state.inverted
                    ? [{ ...amountColumn("Calls", "calls", callsOf), help: "By this path" }]
                    : []),
                { title: "Function", width: "minmax(300px, 1fr)", cell: nameCell },
                { ...textColumn("Object", "130px", (node) => functionOrigin(node.key)), spare: 3 },
            ],
            rows,
            (node) => node === chosen && String(node.key) === state.func,
        );
        revealMatch();
        panel.render();
    };
    const show = (/** @type {number} */ index) => {
        const node = matches()[index];
        update({ ...choose(node), open: outline().rows.includes(node) ? state.open : "" });
    };
    return {
        element: frame.element,
        render,
        matches: () => ({
            count: matches().length,
            isCut: matches().length === MOST_MATCHES,
            show,
        }),
    };
}
