// Draws any tree as a flame graph, with its root at the top, and zooms it.
import { memo } from "../data/memo.js";
import { MOST_MATCHES } from "../data/search.js";
import { adjust, state, update } from "../data/state.js";
import { make, onKeys } from "./dom.js";
import { counted } from "./format.js";
import {
    beginPainting,
    NARROWEST_MATCH,
    outlineBox,
    paintBox,
    pointIn,
    ROW_HEIGHT,
} from "./paint.js";
import { Scroller } from "./scroller.js";
import { addTooltip } from "./tooltip.js";

const MARGIN = 10;
const NARROWEST_BOX = 1;
/** A step to a match zooms in until it is this wide. */
const READABLE_BOX = 60;

/**
 * @typedef {import("../data/trees.js").TreeNode} TreeNode
 *
 * @typedef {object} Box
 * @property {TreeNode} node
 * @property {number} x
 * @property {number} width
 * @property {number} [lumped] then it stands for this many narrow children of `node`
 * @property {boolean} [isFound] the search finds it, or something among those children
 *
 * @typedef {object} Look
 * @property {(node: TreeNode) => string} name
 * @property {(node: TreeNode) => string} color
 * @property {(node: TreeNode) => import("./tooltip.js").Tip} describe
 * @property {(node: TreeNode) => import("../data/state.js").Changes} choose what a click sets too
 */

/**
 * The boxes, by depth. The zoomed node and those above it take the whole width.
 * @param {TreeNode} focus
 * @param {number} width
 */
function layOut(focus, width) {
    /** @type {Box[][]} */
    const rows = focus.lineage().map((node) => [{ node, x: MARGIN, width }]);
    for (let above = rows[focus.depth]; above.length > 0;) {
        /** @type {Box[]} */
        const row = [];
        for (const box of above) if (!box.lumped) placeChildren(box, width / focus.total, row);
        if (row.length > 0) rows.push(row);
        above = row;
    }
    return rows;
}

/**
 * @param {Box} box
 * @param {number} scale
 * @param {Box[]} row
 */
function placeChildren({ node, x }, scale, row) {
    const rest = { node, x, width: 0, lumped: 0, isFound: false };
    for (const child of node.children()) {
        const width = child.total * scale;
        if (width >= NARROWEST_BOX) {
            row.push({
                node: child,
                x: rest.x,
                width,
                isFound: Boolean(state.search) && child.isMatch(),
            });
            rest.x += width;
        } else {
            rest.width += width;
            rest.lumped++;
            rest.isFound ||= Boolean(state.search) && child.holdsMatch();
        }
    }
    if (rest.width >= NARROWEST_BOX || rest.isFound) row.push(rest);
}

export class Flame {
    /** @param {string} label @param {Look} look */
    constructor(label, look) {
        this.look = look;
        /** @type {TreeNode | undefined} */
        this.focus = undefined;
        /** The box that the arrow keys have come to. @type {TreeNode | undefined} */
        this.cursor = undefined;
        /** @type {Box[][]} */
        this.rows = [];
        this.canvas = make("canvas", { role: "img" });
        this.scroller = new Scroller(label, () => this.draw());
        this.scroller.stage.append(this.canvas);
        this.element = this.scroller.element;
        /** @type {TreeNode | undefined} */
        this.root = undefined;
        this.found = memo(
            () => [this.root, state.search],
            () => this.root?.matches() ?? [],
        );
        this.laidOut = memo(
            () => [this.focus, this.scroller.width, state.search],
            () => (this.focus?.total ? layOut(this.focus, this.scroller.width - 2 * MARGIN) : []),
        );
        this.revealMatch = memo(
            () => [state.search],
            () => this.revealRow(this.rows.findIndex((row) => row.some((box) => box.isFound))),
        );
        this.listen();
    }

    /** @param {number} depth */
    revealRow(depth) {
        if (depth >= 0) this.scroller.reveal(depth * ROW_HEIGHT, (depth + 1) * ROW_HEIGHT);
    }

    /** @returns {import("../data/search.js").Matches} */
    matches() {
        const found = this.found();
        const show = (/** @type {number} */ index) => {
            const node = found[index];
            const widest = (node.total * (this.scroller.width - 2 * MARGIN)) / READABLE_BOX;
            const focus = node.lineage().find(({ total }) => total <= widest) ?? node;
            update({ focus: focus.path(), ...this.look.choose(node) });
            this.cursor = node;
            this.revealRow(node.depth);
            this.draw();
        };
        return { count: found.length, isCut: found.length === MOST_MATCHES, show };
    }

    listen() {
        addTooltip(this.canvas, (event) => {
            const box = this.boxAt(event);
            this.canvas.style.cursor = box ? "pointer" : "";
            if (!box?.lumped) return box && this.look.describe(box.node);
            return { title: `${counted(box.lumped, "function")}, too narrow to draw`, facts: [] };
        });
        this.canvas.addEventListener("click", (event) => this.zoomTo(this.boxAt(event)?.node));
        onKeys(this.element, {
            ArrowUp: () => this.moveTo(this.cursor?.parent),
            ArrowDown: () => this.moveTo(this.cursor?.children()[0]),
            ArrowLeft: () => this.moveSideways(-1),
            ArrowRight: () => this.moveSideways(1),
            Enter: () => this.zoomTo(this.cursor),
            Backspace: () => this.zoomTo(this.focus?.parent),
        });
    }

    /** @param {MouseEvent} event */
    boxAt(event) {
        const { x, y } = pointIn(event, this.canvas);
        const row = this.rows[Math.floor((y + this.scroller.top) / ROW_HEIGHT)];
        return (
            row?.find((box) => box.x <= x && x < box.x + box.width) ??
            row?.find((box) => box.isFound && box.x <= x && x < box.x + NARROWEST_MATCH)
        );
    }

    /** @param {TreeNode | null | undefined} node */
    zoomTo(node) {
        if (!node) return;
        this.cursor = node;
        update({ focus: node.path(), ...this.look.choose(node) });
    }

    /** @param {TreeNode | null | undefined} node */
    moveTo(node) {
        if (!node) return;
        this.cursor = node;
        this.revealRow(node.depth);
        adjust(this.look.choose(node));
    }

    /** @param {number} step */
    moveSideways(step) {
        const row = (this.rows[this.cursor?.depth ?? 0] ?? []).filter((box) => !box.lumped);
        this.moveTo(row[row.findIndex((box) => box.node === this.cursor) + step]?.node);
    }

    /** @param {TreeNode} root */
    show(root) {
        const focus = root.follow(state.focus);
        const hasZoomed = focus.depth !== this.focus?.depth;
        if (focus !== this.focus) this.cursor = focus;
        this.root = root;
        this.focus = focus;
        this.draw();
        if (hasZoomed) this.revealRow(focus.depth);
        this.revealMatch();
    }

    draw() {
        const { focus, look, scroller } = this;
        if (!focus) return;
        this.rows = this.laidOut();
        scroller.setContentHeight(this.rows.length * ROW_HEIGHT + MARGIN);
        this.canvas.setAttribute("aria-label", look.name(this.cursor ?? focus));
        const { top, width, height } = scroller;
        const pen = beginPainting(this.canvas, width, height);
        const end = Math.min(Math.ceil((top + height) / ROW_HEIGHT), this.rows.length);
        for (let depth = Math.floor(top / ROW_HEIGHT); depth < end; depth++) {
            pen.globalAlpha = depth < focus.depth ? 0.55 : 1;
            // A match may be widened over its neighbors, so it is drawn after them.
            const row = this.rows[depth];
            for (const box of [
                ...row.filter((box) => !box.isFound),
                ...row.filter((box) => box.isFound),
            ]) {
                const { node, lumped, isFound } = box;
                const place = {
                    x: box.x,
                    y: depth * ROW_HEIGHT - top,
                    width: Math.max(box.width, isFound ? NARROWEST_MATCH : 0),
                    height: ROW_HEIGHT,
                };
                if (lumped)
                    paintBox(
                        pen,
                        place,
                        isFound ? "found" : "faded",
                        counted(lumped, "narrow function"),
                    );
                else paintBox(pen, place, look.color(node), look.name(node));
                if (node === this.cursor && node.parent && !lumped) outlineBox(pen, place);
            }
        }
    }
}
