// A table of any length, of which only the rows in sight exist.
import { memo } from "../data/memo.js";
import { state, update } from "../data/state.js";
import { button, fill, make, onKeys } from "./dom.js";
import { formatAmount, formatExactly } from "./format.js";
import { pointIn } from "./paint.js";
import { Scroller } from "./scroller.js";

const ROW_HEIGHT = 24;
const CONTEXT_ROWS = 2;
const SCROLL_BAR = 12;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {string} width as in grid-template-columns; its first size in pixels is its least
 * @property {(row: Row) => import("./dom.js").Content} cell
 * @property {(row: Row) => number | string} [value] what it sorts by
 * @property {boolean} [isNumber]
 * @property {string} [help]
 * @property {number} [spare] where room is short, columns are left out, the highest of these first
 */

/** For a column whose longest figure is this. @param {string} figure */
export function widthFor(figure) {
    return `${Math.max(figure.length * 8 + 20, 78)}px`;
}

/**
 * A column of amounts. Its cells round them, and give them exactly as a tooltip.
 * @template Row
 * @param {string} title
 * @param {import("../data/recording.js").Unit | import("../data/recording.js").Weight} measure
 * @param {(row: Row) => number | undefined} amountOf
 * @returns {Column<Row>}
 */
export function amountColumn(title, measure, amountOf, width = "88px") {
    const { unit, decimals } =
        typeof measure === "string" ? { unit: measure, decimals: 0 } : measure;
    const cell = (/** @type {Row} */ row) => {
        const amount = amountOf(row);
        if (amount === undefined) return "";
        const attributes = {
            title: formatExactly(amount, unit, decimals),
            class: amount ? "" : "faint",
        };
        return make("span", attributes, formatAmount(amount, unit, decimals));
    };
    return { title, width, cell, isNumber: true, value: (row) => amountOf(row) ?? -1 };
}

/**
 * @template Row
 * @param {string} title
 * @param {string} width
 * @param {(row: Row) => string} textOf
 * @returns {Column<Row>}
 */
export function textColumn(title, width, textOf) {
    const cell = (/** @type {Row} */ row) => make("span", { title: textOf(row) }, textOf(row));
    return { title, width, cell, value: textOf };
}

/** @param {{width: string}[]} columns */
function leastWidth(columns) {
    return columns.reduce((sum, { width }) => sum + Number(/([\d.]+)px/.exec(width)?.[1] ?? 0), 0);
}

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {number} room
 */
function fitting(columns, room) {
    let kept = columns;
    const spares = columns
        .filter(({ spare }) => spare)
        .sort((a, b) => Number(b.spare) - Number(a.spare));
    for (const column of spares)
        if (leastWidth(kept) > room) kept = kept.filter((other) => other !== column);
    return kept;
}

/**
 * Equal rows keep their order.
 * @template Row
 * @param {ArrayLike<Row>} rows
 * @param {(row: Row) => number | string} valueOf
 * @param {number} sign
 */
function sortedBy(rows, valueOf, sign) {
    const values = Array.from(rows, valueOf);
    return Array.from(values.keys())
        .sort((a, b) => (values[a] > values[b] ? sign : values[a] < values[b] ? -sign : 0))
        .map((index) => rows[index]);
}

/** @template Row */
export class Grid {
    /**
     * @param {string} label
     * @param {object} options
     * @param {string} [options.usualSort] makes it sortable: a title, as in the state's `sort`
     * @param {(row: Row) => void} [options.choose] on a click, or an arrow key
     * @param {(row: Row) => void} [options.open] on a double click, or Enter
     * @param {(row: Row) => string} [options.classOf]
     */
    constructor(label, options) {
        this.options = options;
        /** @type {Column<Row>[]} */
        this.columns = [];
        /** Those that there is room for. @type {Column<Row>[]} */
        this.shown = [];
        /** @type {ArrayLike<Row>} */
        this.given = [];
        /** @type {ArrayLike<Row>} */
        this.rows = [];
        this.sorted = memo(
            () => [this.given, this.sorting().column?.title, this.sorting().isDescending],
            () => {
                const { column, isDescending } = this.sorting();
                return column?.value
                    ? sortedBy(this.given, column.value, isDescending ? -1 : 1)
                    : this.given;
            },
        );
        this.drawHeading = memo(
            () => [this.columns, state.sort, this.element.clientWidth],
            () => {
                this.shown = fitting(this.columns, this.element.clientWidth - SCROLL_BAR);
                const { style } = this.element;
                style.setProperty("--columns", this.shown.map(({ width }) => width).join(" "));
                style.setProperty("--least", `${leastWidth(this.shown) + SCROLL_BAR}px`);
                fill(this.heading, ...this.shown.map((column) => this.headingOf(column)));
            },
        );
        this.chosen = -1;
        this.heading = make("div", { class: "row heading", role: "row" });
        this.scroller = new Scroller(label, () => this.draw());
        this.scroller.element.setAttribute("role", "rowgroup");
        this.element = make(
            "div",
            { class: "grid", role: "grid", "aria-label": label },
            this.heading,
            this.scroller.element,
        );
        this.listen();
    }

    listen() {
        const { element, stage } = this.scroller;
        stage.addEventListener("mousedown", (event) => {
            const index = Math.floor((pointIn(event, stage).y + this.scroller.top) / ROW_HEIGHT);
            if (event.button !== 0 || event.defaultPrevented || index >= this.rows.length) return;
            if (/** @type {Element} */ (event.target).closest("button")) return;
            event.preventDefault();
            element.focus();
            this.moveTo(index);
            if (event.detail === 2) this.options.open?.(this.rows[index]);
        });
        const page = () => Math.floor(this.scroller.height / ROW_HEIGHT);
        onKeys(element, {
            ArrowDown: () => this.moveTo(this.chosen + 1),
            ArrowUp: () => this.moveTo(this.chosen - 1),
            PageDown: () => this.moveTo(this.chosen + page()),
            PageUp: () => this.moveTo(this.chosen - page()),
            Home: () => this.moveTo(0),
            End: () => this.moveTo(Infinity),
            Enter: () => this.chosen >= 0 && this.options.open?.(this.rows[this.chosen]),
        });
    }

    /** @param {number} index */
    moveTo(index) {
        if (this.rows.length === 0) return;
        this.chosen = Math.min(Math.max(index, 0), this.rows.length - 1);
        this.reveal(this.chosen);
        this.options.choose?.(this.rows[this.chosen]);
    }

    /** For a list that the search narrows: each row is a match. @returns {import("../data/search.js").Matches} */
    matches() {
        return { count: this.rows.length, show: (index) => this.moveTo(index) };
    }

    /** @param {number} index */
    center(index) {
        this.scroller.top = (index + 0.5) * ROW_HEIGHT - this.scroller.height / 2;
        this.draw();
    }

    /** @param {number} index @param {number} margin rows to show around it too */
    reveal(index, margin = 0) {
        this.scroller.reveal((index - margin) * ROW_HEIGHT, (index + 1 + margin) * ROW_HEIGHT);
        this.draw();
    }

    sorting() {
        const parse = (/** @type {string} */ sort) => ({
            column: this.columns.find(
                ({ title, value }) => value && title === sort.replace(/^-/, ""),
            ),
            isDescending: sort.startsWith("-"),
        });
        const { usualSort } = this.options;
        return usualSort && parse(state.sort).column ? parse(state.sort) : parse(usualSort ?? "");
    }

    /** @param {Column<Row>} column */
    headingOf(column) {
        const attributes = { role: "columnheader", class: column.isNumber ? "number" : "" };
        const cell = make("div", { ...attributes, title: column.help ?? "" }, column.title);
        if (!this.options.usualSort || !column.value) return cell;
        const { column: current, isDescending } = this.sorting();
        const descends = current === column ? !isDescending : column.isNumber;
        if (current === column)
            cell.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
        const sort = () => {
            update({ sort: (descends ? "-" : "") + column.title });
            this.scroller.element.focus();
        };
        fill(cell, button({}, sort, column.title));
        return cell;
    }

    /**
     * @param {Column<Row>[]} columns
     * @param {ArrayLike<Row>} rows
     * @param {(row: Row) => boolean} [isChosen]
     */
    show(columns, rows, isChosen) {
        this.columns = columns;
        this.given = rows;
        this.rows = this.sorted();
        const before = this.chosen;
        this.chosen = isChosen ? Array.prototype.findIndex.call(this.rows, isChosen) : -1;
        this.element.setAttribute("aria-rowcount", String(rows.length));
        this.draw();
        if (this.chosen >= 0 && this.chosen !== before) this.reveal(this.chosen, CONTEXT_ROWS);
    }

    /** @param {number} index */
    drawRow(index) {
        const row = this.rows[index];
        const attributes = {
            class: `row ${this.options.classOf?.(row) ?? ""}`,
            role: "row",
            "aria-selected": String(index === this.chosen),
        };
        const cells = this.shown.map(({ isNumber, cell }) =>
            make("div", { role: "gridcell", class: isNumber ? "number" : "" }, cell(row)),
        );
        return make("div", attributes, ...cells);
    }

    draw() {
        this.drawHeading();
        this.scroller.setContentHeight(this.rows.length * ROW_HEIGHT);
        const { top, height, width, stage } = this.scroller;
        const first = Math.floor(top / ROW_HEIGHT);
        const end = Math.min(Math.ceil((top + height) / ROW_HEIGHT), this.rows.length);
        const rows = make("div", { style: `margin-top: ${first * ROW_HEIGHT - top}px` });
        for (let index = first; index < end; index++) rows.append(this.drawRow(index));
        this.heading.style.paddingRight = `${this.scroller.element.offsetWidth - width}px`;
        fill(stage, rows);
    }
}
