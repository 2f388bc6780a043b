// The weighed call tree and its inverse, as nodes that find their children only when asked.
import { memo } from "./memo.js";
import { ALL, functions } from "./recording.js";
import { leafOf, stacks } from "./stacks.js";
import { state } from "./state.js";
import { sums } from "./sums.js";

export class TreeNode {
    /**
     * @param {TreeNode | null} parent
     * @param {number} key tells it from its siblings; in a call tree, its function
     * @param {number} total
     * @param {number} self
     * @param {Uint32Array} members the stacks that it stands for
     * @param {(node: TreeNode) => TreeNode[]} findChildren
     */
    constructor(parent, key, total, self, members, findChildren) {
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
 * Splits some stacks, and their amounts, by the function that each ends in.
 * @param {Uint32Array} some
 * @param {Float64Array} amounts
 */
function groupByFunction(some, amounts) {
    const leaves = new Uint32Array(some.length);
    const met = [];
    for (let i = 0; i < leaves.length; i++)
        if (tally[(leaves[i] = leafOf(some[i]))]++ === 0) met.push(leaves[i]);

    const sorted = new Uint32Array(leaves.length);
    const sortedAmounts = new Float64Array(leaves.length);
    let start = 0;
    const groups = met.map((func) => {
        const [from, to] = [start, (start += tally[func])];
        tally[func] = from;
        return {
            func,
            members: sorted.subarray(from, to),
            amounts: sortedAmounts.subarray(from, to),
        };
    });
    for (let i = 0; i < leaves.length; i++) {
        const at = tally[leaves[i]]++;
        sorted[at] = some[i];
        sortedAmounts[at] = amounts[i];
    }
    for (const func of met) tally[func] = 0;
    return groups;
}

/** @param {Float64Array} amounts */
function sumOf(amounts) {
    let sum = 0;
    for (let i = 0; i < amounts.length; i++) sum += amounts[i];
    return sum;
}

/** A node's members are the stacks that spell its path. @param {TreeNode} node @returns {TreeNode[]} */
function findCallees(node) {
    const all = sums();
    const callees = [];
    const totals = [];
    for (const member of node.members) {
        for (let stack = member + 1; stack < end[member]; stack = end[stack]) {
            const total = all.total(stack);
            if (total === 0) continue;
            callees.push(stack);
            totals.push(total);
        }
    }
    return groupByFunction(new Uint32Array(callees), new Float64Array(totals)).map(
        ({ func, members, amounts }) => {
            const self = members.reduce((sum, stack) => sum + all.self(stack), 0);
            return new TreeNode(node, func, sumOf(amounts), self, members, findCallees);
        },
    );
}

/**
 * @param {TreeNode} node
 * @param {Uint32Array} places how far out each of the node's events has been followed
 * @param {Float64Array} weights
 * @returns {TreeNode[]}
 */
function findCallers(node, places, weights) {
    return groupByFunction(places, weights).flatMap(({ func, members, amounts }) => {
        const total = sumOf(amounts);
        if (func === ALL || total === 0) return [];
        const find = (/** @type {TreeNode} */ child) => {
            const callers = members.slice();
            for (let i = 0; i < callers.length; i++) callers[i] = callerOf[callers[i]];
            return findCallers(child, callers, amounts);
        };
        return new TreeNode(node, func, total, node.parent ? 0 : total, members, find);
    });
}

export const currentTree = memo(
    () => [sums(), state.inverted],
    () => {
        const all = sums();
        const findLeaves = (/** @type {TreeNode} */ root) =>
            findCallers(root, all.tips, all.amounts);
        return new TreeNode(
            null,
            ALL,
            all.whole,
            all.self(0),
            Uint32Array.of(0),
            state.inverted ? findLeaves : findCallees,
        );
    },
);
