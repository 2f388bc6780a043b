// The weighed call tree and its inverse, as nodes that find their children only when asked.
import { memo } from "./memo.js";
import { ALL, functions } from "./recording.js";
import { calls } from "./stacks.js";
import { state } from "./state.js";
import { callSums } from "./sums.js";

export class TreeNode {
    /**
     * @param {TreeNode | null} parent
     * @param {number} key tells it from its siblings; in a call tree, its function
     * @param {number} total
     * @param {number} self
     * @param {number} source its index in whatever the tree was made from
     * @param {(node: TreeNode) => TreeNode[]} findChildren
     */
    constructor(parent, key, total, self, source, findChildren) {
        this.parent = parent;
        /** @type {number} */
        this.depth = parent ? parent.depth + 1 : 0;
        this.key = key;
        this.total = total;
        this.self = self;
        this.source = source;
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

/** @param {TreeNode} node */
function findCallees(node) {
    const { self, total } = callSums();
    const children = [];
    for (let call = calls.childStart[node.source]; call < calls.childEnd[node.source]; call++) {
        if (total[call] > 0)
            children.push(
                new TreeNode(node, calls.func[call], total[call], self[call], call, findCallees),
            );
    }
    return children;
}

const tally = new Uint32Array(functions.length);

/**
 * Splits some stacks by the function that each has come to, and steps each on to its caller.
 * @param {TreeNode} node
 * @param {Uint32Array} places the calls that they have come to
 * @param {Float64Array} amounts
 */
function findCallers(node, places, amounts) {
    const { func, parent } = calls;
    const callers = [];
    for (let i = 0; i < places.length; i++)
        if (tally[func[places[i]]]++ === 0) callers.push(func[places[i]]);
    let end = 0;
    for (const caller of callers) [tally[caller], end] = [end, end + tally[caller]];

    const nextPlaces = new Uint32Array(end);
    const nextAmounts = new Float64Array(end);
    for (let i = 0; i < places.length; i++) {
        const at = tally[func[places[i]]]++;
        nextPlaces[at] = parent[places[i]];
        nextAmounts[at] = amounts[i];
    }

    const children = [];
    let start = 0;
    for (const caller of callers) {
        const [from, to] = [start, (start = tally[caller])];
        tally[caller] = 0;
        if (caller === ALL) continue;
        let total = 0;
        for (let i = from; i < to; i++) total += nextAmounts[i];
        const find = (/** @type {TreeNode} */ child) =>
            findCallers(child, nextPlaces.subarray(from, to), nextAmounts.subarray(from, to));
        children.push(new TreeNode(node, caller, total, node.parent ? 0 : total, 0, find));
    }
    return children;
}

/** @param {TreeNode} root */
function findLeaves(root) {
    const { self } = callSums();
    let count = 0;
    for (let call = 1; call < self.length; call++) if (self[call] > 0) count++;
    const places = new Uint32Array(count);
    const amounts = new Float64Array(count);
    for (let call = 1, at = 0; at < count; call++) {
        if (self[call] === 0) continue;
        places[at] = call;
        amounts[at++] = self[call];
    }
    return findCallers(root, places, amounts);
}

export const currentTree = memo(
    () => [callSums(), state.inverted],
    () => {
        const { whole, self } = callSums();
        return new TreeNode(
            null,
            ALL,
            whole,
            self[0],
            0,
            state.inverted ? findLeaves : findCallees,
        );
    },
);
