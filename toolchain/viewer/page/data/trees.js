// The weighed call tree and its inverse, as nodes that find their children only when asked.
import { memo } from "./memo.js";
import { ALL, functions } from "./recording.js";
import { leafOf, stacks } from "./stacks.js";
import { state } from "./state.js";
import { sums } from "./sums.js";

const NO_STACKS = new Uint32Array();

export class TreeNode {
    /**
     * @param {TreeNode | null} parent
     * @param {number} key tells it from its siblings; in a call tree, its function
     * @param {number} total
     * @param {number} self
     * @param {(node: TreeNode) => TreeNode[]} findChildren
     * @param {Uint32Array} members in the call tree, the stacks that spell its path
     */
    constructor(parent, key, total, self, findChildren, members = NO_STACKS) {
        this.parent = parent;
        /** @type {number} */
        this.depth = parent ? parent.depth + 1 : 0;
        this.key = key;
        this.total = total;
        this.self = self;
        this.members = members;
        this.findChildren = findChildren;
        /** @type {TreeNode[] | undefined} */
        this.found = undefined;
    }

    /** The heaviest first. @returns {TreeNode[]} */
    children() {
        return (this.found ??= this.findChildren(this).sort(
            (a, b) => b.total - a.total || a.key - b.key,
        ));
    }

    /** From the root down to this one. */
    lineage() {
        const nodes = [];
        for (let node = /** @type {TreeNode | null} */ (this); node; node = node.parent)
            nodes.push(node);
        return nodes.reverse();
    }

    /** As the state holds it. */
    path() {
        return this.lineage()
            .slice(1)
            .map((node) => node.key)
            .join(".");
    }

    /** The node at a path, or the last one on the way that exists. @param {string} path */
    follow(path) {
        let node = /** @type {TreeNode} */ (this);
        for (const key of path ? path.split(".") : []) {
            const child = node.children().find((candidate) => candidate.key === Number(key));
            if (!child) break;
            node = child;
        }
        return node;
    }
}

const { parent: callerOf, end } = stacks;
const tally = new Uint32Array(functions.length);

/**
 * Sorts some stacks, in place, by the function that each ends in, and says where each function's are.
 * @param {Uint32Array} some
 * @param {Uint32Array} [companions] are moved along with them
 */
function sortByFunction(some, companions) {
    const leaves = new Uint32Array(some.length);
    const met = [];
    for (let i = 0; i < leaves.length; i++)
        if (tally[(leaves[i] = leafOf(some[i]))]++ === 0) met.push(leaves[i]);

    let start = 0;
    const groups = met.map((func) => {
        const [from, to] = [start, (start += tally[func])];
        tally[func] = from;
        return { func, from, to };
    });
    const destinations = leaves.map((func) => tally[func]++);
    for (const func of met) tally[func] = 0;
    for (const values of companions ? [some, companions] : [some]) {
        const before = values.slice();
        for (let i = 0; i < before.length; i++) values[destinations[i]] = before[i];
    }
    return groups;
}

/** @param {TreeNode} node @returns {TreeNode[]} */
function findCallees(node) {
    const all = sums();
    const found = [];
    for (const member of node.members)
        for (let stack = member + 1; stack < end[member]; stack = end[stack])
            if (all.total(stack) > 0) found.push(stack);
    const callees = new Uint32Array(found);
    return sortByFunction(callees).map(({ func, from, to }) => {
        const members = callees.subarray(from, to);
        const total = members.reduce((sum, stack) => sum + all.total(stack), 0);
        const self = members.reduce((sum, stack) => sum + all.self(stack), 0);
        return new TreeNode(node, func, total, self, findCallees, members);
    });
}

/** @typedef {{func: number, from: number, to: number, parts?: Stretch[]}} Stretch */

/**
 * The inverted tree's shape, which holds for every selection. Each node is a stretch of `order`,
 * a list of the weight's tips, and `places` says how far out each tip has been followed.
 */
const invertedShape = memo(
    () => [sums().tips],
    () => ({
        order: sums().tips.map((_, tip) => tip),
        places: sums().tips.slice(),
        whole: { func: ALL, from: 0, to: sums().tips.length },
    }),
);

/** @param {Float64Array} running @param {Stretch} stretch */
function addUp(running, { from, to }) {
    const [{ order }, { amounts }] = [invertedShape(), sums()];
    for (let i = from; i < to; i++) running[i + 1] = running[i] + amounts[order[i]];
    return running;
}

/** The selection's running sums along `order`: a stretch's total is the difference of two. */
const runningSums = memo(
    () => [sums()],
    () => addUp(new Float64Array(sums().tips.length + 1), invertedShape().whole),
);

/** Follows a stretch's tips one call further out. @param {Stretch} stretch */
function split(stretch) {
    const { order, places } = invertedShape();
    const { from, to } = stretch;
    const groups = sortByFunction(places.subarray(from, to), order.subarray(from, to));
    for (let i = from; i < to; i++) places[i] = callerOf[places[i]];
    addUp(runningSums(), stretch);
    return groups.map((group) => ({ ...group, from: from + group.from, to: from + group.to }));
}

/** @param {TreeNode} node @param {Stretch} stretch the node's @returns {TreeNode[]} */
function findCallers(node, stretch) {
    const parts = (stretch.parts ??= split(stretch));
    const running = runningSums();
    return parts.flatMap((part) => {
        const total = running[part.to] - running[part.from];
        if (part.func === ALL || total === 0) return [];
        const self = node.parent ? 0 : total;
        return new TreeNode(node, part.func, total, self, (child) => findCallers(child, part));
    });
}

/** @param {TreeNode} root */
const findLeaves = (root) => findCallers(root, invertedShape().whole);

export const currentTree = memo(
    () => [sums(), state.inverted],
    () => {
        const find = state.inverted ? findLeaves : findCallees;
        return new TreeNode(null, ALL, sums().whole, sums().self(0), find, Uint32Array.of(0));
    },
);
