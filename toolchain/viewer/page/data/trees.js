// The weighed call tree and its inverse, as nodes that find their children only when asked.
import { foldedLeafOf, foldedStacks } from "./folding.js";
import { memo } from "./memo.js";
import { ALL, functions, PROFILER } from "./recording.js";
import { foundFrames, foundFunctions, foundStacks, MOST_MATCHES } from "./search.js";
import { leafOf, stacks } from "./stacks.js";
import { state } from "./state.js";
import { sums } from "./sums.js";

export class TreeNode {
    /**
     * @param {TreeNode | null} parent
     * @param {number} key tells it from its siblings; in a call tree, its function
     * @param {number} total
     * @param {number} self
     */
    constructor(parent, key, total, self) {
        this.parent = parent;
        /** @type {number} */
        this.depth = parent ? parent.depth + 1 : 0;
        this.key = key;
        this.total = total;
        this.self = self;
        /** @type {TreeNode[] | undefined} */
        this.found = undefined;
        /** The stacks that spell its path, if it goes from caller to callee. @type {Uint32Array | undefined} */
        this.members = undefined;
    }

    /** @returns {TreeNode[]} */
    findChildren() {
        return [];
    }

    /** Whether the search finds it, or anything under it. @returns {boolean} */
    holdsMatch() {
        return this.isMatch() || this.children().some((child) => child.holdsMatch());
    }

    /** @returns {boolean} */
    isMatch() {
        return foundFunctions()[this.key] === 1 && this.holdsMatch();
    }

    /** The heaviest first. @returns {TreeNode[]} */
    children() {
        return (this.found ??= this.findChildren().sort(
            (a, b) => b.total - a.total || a.key - b.key,
        ));
    }

    /** The first nodes that the search finds, depth first. */
    matches() {
        const found = [];
        const pending = state.search ? [/** @type {TreeNode} */ (this)] : [];
        for (let node; found.length < MOST_MATCHES && (node = pending.pop());) {
            if (!node.holdsMatch()) continue;
            if (node.isMatch()) found.push(node);
            for (const child of [...node.children()].reverse()) pending.push(child);
        }
        return found;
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
 * @param {boolean} isFolded
 * @param {Uint32Array} [companions] are moved along with them
 */
function sortByFunction(some, isFolded, companions) {
    const keyOf = isFolded ? foldedLeafOf : leafOf;
    const leaves = new Uint32Array(some.length);
    const met = [];
    for (let i = 0; i < leaves.length; i++)
        if (tally[(leaves[i] = keyOf(some[i]))]++ === 0) met.push(leaves[i]);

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

class CalleeNode extends TreeNode {
    /**
     * @param {TreeNode | null} parent
     * @param {number} func
     * @param {Uint32Array} members the stacks that spell its path
     * @param {boolean} isFolded
     */
    constructor(parent, func, members, isFolded) {
        const all = sums();
        let [total, self] = [0, 0];
        for (let i = 0; i < members.length; i++) {
            total += all.total(members[i]);
            self += all.self(members[i]);
        }
        super(parent, func, total, func === PROFILER ? total : self);
        this.members = members;
        this.isFolded = isFolded;
    }

    /** @returns {TreeNode[]} */
    findChildren() {
        const [all, { members, isFolded }] = [sums(), this];
        const found = [];
        for (const member of this.key === PROFILER ? [] : (members ?? []))
            for (let stack = member + 1; stack < end[member]; stack = end[stack])
                if (all.total(stack) > 0) found.push(stack);
        const callees = new Uint32Array(found);
        return sortByFunction(callees, isFolded).map(
            ({ func, from, to }) =>
                new CalleeNode(this, func, callees.subarray(from, to), isFolded),
        );
    }

    holdsMatch() {
        const [{ tips, before, amounts }, innermost] = [sums(), foundStacks()];
        for (const member of this.members ?? [])
            for (let tip = before[member]; tip < before[end[member]]; tip++)
                if (amounts[tip] > 0 && innermost[tips[tip]] >= Math.max(member, 1)) return true;
        return false;
    }
}

/** @typedef {{func: number, from: number, to: number, parts?: Stretch[]}} Stretch */

/**
 * The inverted tree's shape, which holds for every selection. Each node is a stretch of `order`,
 * a list of the weight's tips, and `places` says how far out each tip has been followed.
 */
class InvertedShape {
    /** @param {boolean} isFolded */
    constructor(isFolded) {
        const { tips } = sums();
        this.isFolded = isFolded;
        this.starts = isFolded ? tips.map((tip) => foldedStacks()[tip]) : tips;
        this.order = tips.map((_, tip) => tip);
        this.places = this.starts.slice();
        /** @type {Stretch} */
        this.whole = { func: ALL, from: 0, to: tips.length };
        /** The selection's running sums along `order`: a stretch's total is the difference of two. */
        this.running = memo(
            () => [sums()],
            () => this.addUp(new Float64Array(tips.length + 1), this.whole),
        );
    }

    /** @param {Float64Array} running @param {Stretch} stretch */
    addUp(running, { from, to }) {
        const [{ order }, { amounts }] = [this, sums()];
        for (let i = from; i < to; i++) running[i + 1] = running[i] + amounts[order[i]];
        return running;
    }

    /** Follows a stretch's tips one call further out. @param {Stretch} stretch */
    split(stretch) {
        const [{ order, places, isFolded }, { from, to }] = [this, stretch];
        const groups = sortByFunction(
            places.subarray(from, to),
            isFolded,
            order.subarray(from, to),
        );
        for (let i = from; i < to; i++) places[i] = callerOf[places[i]];
        this.addUp(this.running(), stretch);
        return groups.map((group) => ({ ...group, from: from + group.from, to: from + group.to }));
    }
}

/** For each stack, how many frames there are from its innermost out to the last that is found. */
const reachOfMatches = memo(
    () => [foundFrames()],
    () => {
        const [reach, isFound] = [new Uint16Array(stacks.count), foundFrames()];
        for (let stack = 1; stack < reach.length; stack++) {
            const outer = reach[callerOf[stack]];
            reach[stack] = outer > 0 ? outer + 1 : isFound[stacks.frame[stack]];
        }
        return reach;
    },
);

class CallerNode extends TreeNode {
    /** @param {TreeNode | null} parent @param {InvertedShape} shape @param {Stretch} stretch */
    constructor(parent, shape, stretch) {
        const total = shape.running()[stretch.to] - shape.running()[stretch.from];
        super(parent, stretch.func, total, parent ? (parent.parent ? 0 : total) : sums().self(0));
        this.shape = shape;
        this.stretch = stretch;
    }

    /** @returns {TreeNode[]} */
    findChildren() {
        const { shape, stretch } = this;
        const parts = (stretch.parts ??= shape.split(stretch));
        const running = shape.running();
        return parts
            .filter(({ func, from, to }) => func !== ALL && running[to] > running[from])
            .map((part) => new CallerNode(this, shape, part));
    }

    holdsMatch() {
        const [{ order, starts }, { amounts }, reach] = [this.shape, sums(), reachOfMatches()];
        for (let i = this.stretch.from; i < this.stretch.to; i++)
            if (amounts[order[i]] > 0 && reach[starts[order[i]]] >= Math.max(this.depth, 1))
                return true;
        return false;
    }
}

const [wholeTree, foldedTree] = [false, true].map((isFolded) => {
    const shape = memo(
        () => [sums().tips],
        () => new InvertedShape(isFolded),
    );
    return memo(
        () => [sums(), state.inverted],
        /** @returns {TreeNode} */
        () =>
            state.inverted
                ? new CallerNode(null, shape(), shape().whole)
                : new CalleeNode(null, ALL, Uint32Array.of(0), isFolded),
    );
});

/** @param {boolean} isFolded whether the profiler's own frames are one node */
export function currentTree(isFolded = false) {
    return isFolded ? foldedTree() : wholeTree();
}
