// The call tree as a table whose rows open, from the outermost functions or from the innermost.
import { functions } from "../data/recording.js";
import { foundFunctions } from "../data/selection.js";
import { adjust, state } from "../data/state.js";
import { foundSums } from "../data/sums.js";
import { currentTree } from "../data/trees.js";
import { make, onKeys } from "../parts/dom.js";
import {
    functionLabel,
    functionOrigin,
    weightColumns,
    weightSummary,
    whyNothingWeighs,
} from "../parts/figures.js";
import { Frame, invertButton } from "../parts/frame.js";
import { functionPanel } from "../parts/function_panel.js";
import { Grid, textColumn } from "../parts/grid.js";

const INDENT = 14;
/** Deeper rows give their depth as a number, so that their names stay in sight. */
const DEEPEST_INDENT = 24;
/** At first, calls are open that have this share of the weight, or of what the search finds. */
const OPEN_SHARE = 0.15;
const MOST_OPENED_AT_ONCE = 5000;

/** @typedef {import("../data/trees.js").TreeNode} TreeNode */

/** Names a node by its path, in a way that outlasts the tree. @type {Map<string, number>} */
const identities = new Map();
/** @type {WeakMap<TreeNode, number>} */
const identityOfNode = new WeakMap();

/** Its parent's must have been asked for. @param {TreeNode} node */
function identityOf(node) {
    const root = state.inverted ? "inverted" : "upright";
    const name = `${(node.parent && identityOfNode.get(node.parent)) ?? root}.${node.key}`;
    if (!identities.has(name)) identities.set(name, identities.size);
    const identity = /** @type {number} */ (identities.get(name));
    identityOfNode.set(node, identity);
    return identity;
}

/** What the user has opened or closed. @type {Map<number, boolean>} */
const toggled = new Map();

/** How much of its weight the search finds. @param {TreeNode} node */
function foundIn(node) {
    const found = foundSums();
    return node.members.reduce((sum, stack) => sum + found.total(stack), 0);
}

/** @param {TreeNode} node */
function isOpen(node) {
    const choice = toggled.get(identityOf(node));
    if (choice !== undefined || state.inverted) return choice ?? false;
    if (state.search) return foundIn(node) >= OPEN_SHARE * foundSums().whole;
    return node.total >= OPEN_SHARE * currentTree().total;
}

/** Its children, less those in which the search finds nothing. @param {TreeNode} node */
function childrenOf(node) {
    if (!state.search) return node.children();
    if (state.inverted)
        return node.children().filter(({ key }) => node.parent || foundFunctions()[key]);
    return node.children().filter((child) => foundIn(child) > 0);
}

/**
 * The nodes under `top`, depth first, as far as `descends` allows.
 * @param {TreeNode} top
 * @param {(node: TreeNode, count: number) => boolean} descends
 */
function walk(top, descends) {
    const nodes = [];
    const pending = [...childrenOf(top)].reverse();
    for (let node; (node = pending.pop());) {
        nodes.push(node);
        const children = descends(node, nodes.length) ? childrenOf(node) : [];
        for (let i = children.length - 1; i >= 0; i--) pending.push(children[i]);
    }
    return nodes;
}

/** @param {TreeNode} node @param {() => void} toggle */
function nameCell(node, toggle) {
    const hasChildren = node.children().length > 0;
    const twist = make("span", hasChildren ? `twist ${isOpen(node) ? "open" : "closed"}` : "twist");
    twist.addEventListener("mousedown", (event) => {
        event.preventDefault();
        toggle();
    });
    const style = `padding-left: ${(Math.min(node.depth, DEEPEST_INDENT) - 1) * INDENT}px`;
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
    let chosen = -1;
    /** @type {Grid<TreeNode>} */
    const grid = new Grid("Call tree", {
        choose: (node) => {
            chosen = identityOf(node);
            adjust({ func: String(node.key) });
        },
        open: (node) => setOpen(node, !isOpen(node)),
        classOf: (node) => (state.search && foundFunctions()[node.key] ? "found" : ""),
    });
    const panel = functionPanel();
    const frame = new Frame([grid.element], { panel: panel.element, controls: [invertButton()] });

    /** @param {TreeNode} node @param {boolean} open */
    function setOpen(node, open) {
        toggled.set(identityOf(node), open);
        render();
    }

    /** @param {(node: TreeNode) => void} action */
    const onChosen = (action) => () => grid.chosen >= 0 && action(grid.rows[grid.chosen]);
    onKeys(grid.scroller.element, {
        ArrowRight: onChosen((node) => {
            if (!isOpen(node)) setOpen(node, true);
            else if (childrenOf(node).length > 0) grid.moveTo(grid.chosen + 1);
        }),
        ArrowLeft: onChosen((node) => {
            if (isOpen(node) && node.children().length > 0) setOpen(node, false);
            else if (node.depth > 1)
                grid.moveTo(Array.from(grid.rows).findIndex((row) => row === node.parent));
        }),
        "*": onChosen((top) => {
            for (const node of walk(top, (_, count) => count < MOST_OPENED_AT_ONCE))
                toggled.set(identityOf(node), true);
            setOpen(top, true);
        }),
    });

    function render() {
        const rows = walk(currentTree(), isOpen);
        const hint = state.inverted
            ? "Under a function are its callers."
            : "Under a function is what it calls.";
        const nothingFound =
            rows.length === 0 && state.search ? "The search finds no function." : "";
        frame.explain(
            weightSummary(),
            `${hint} Arrow keys open and close; * opens all.`,
            whyNothingWeighs() || nothingFound,
        );
        grid.show(
            [
                ...weightColumns("Total", (/** @type {TreeNode} */ node) => node.total),
                weightColumns("Self", (/** @type {TreeNode} */ node) => node.self)[0],
                {
                    title: "Function",
                    width: "minmax(0, 1fr)",
                    cell: (node) => nameCell(node, () => setOpen(node, !isOpen(node))),
                },
                textColumn("Object", "130px", (node) => functionOrigin(node.key)),
            ],
            rows,
            (node) => identityOfNode.get(node) === chosen && String(node.key) === state.func,
        );
        panel.render();
    }
    return { element: frame.element, render };
}
