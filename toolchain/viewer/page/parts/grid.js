// A table of any length, of which only the rows in sight exist.
import { state, update } from "../data/state.js";
import { button, fill, make, onKeys } from "./dom.js";
import { formatAmount, formatCount } from "./format.js";
import { pointIn } from "./paint.js";
import { Scroller } from "./scroller.js";

const ROW_HEIGHT = 24;
const CONTEXT_ROWS = 2;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {string} width as in grid-template-columns
 * @property {(row: Row) => import("./dom.js").Content} cell
 * @property {(row: Row) => number | string} [value] what it sorts by
 * @property {boolean} [isNumber]
 * @property {string} [help]
 */

/**
 * A column of amounts. Its cells round them, and give them exactly as a tooltip.
 * @template Row
 * @param {string} title
 * @param {import("../data/recording.js").Unit} unit
 * @param {(row: Row) => number | undefined} amountOf
 * @returns {Column<Row>}
 */
export function amountColumn(title, unit, amountOf, width = "96px") {
    const suffix = { count: "", ns: " ns", bytes: " bytes" }[unit];
    const cell = (/** @type {Row} */ row) => {
        const amount = amountOf(row);
        if (amount === undefined) return "";
        const attributes = { title: formatCount(amount) + suffix, class: amount ? "" : "faint" };
        return make("span", attributes, formatAmount(amount, unit));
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
        /** @type {ArrayLike<Row>} */
        this.rows = [];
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

    /** @param {ArrayLike<Row>} rows */
    sorted(rows) {
        const { column, isDescending } = this.sorting();
        const valueOf = column?.value;
        if (!valueOf) return rows;
        const sign = isDescending ? -1 : 1;
        return Array.from(rows, (row) => ({ row, value: valueOf(row) }))
            .sort((a, b) => sign * (Number(a.value > b.value) - Number(a.value < b.value)))
            .map(({ row }) => row);
    }

    /** @param {Column<Row>} column */
    headingOf(column) {
        const attributes = { role: "columnheader", class: column.isNumber ? "number" : "" };
        const cell = make("div", { ...attributes, title: column.help ?? "" }, column.title);
        if (!this.options.usualSort || !column.value) return cell;
        const { column: sortedBy, isDescending } = this.sorting();
        const descends = sortedBy === column ? !isDescending : column.isNumber;
        if (sortedBy === column)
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
        this.rows = this.sorted(rows);
        const before = this.chosen;
        this.chosen = isChosen ? Array.prototype.findIndex.call(this.rows, isChosen) : -1;
        this.element.style.setProperty("--columns", columns.map(({ width }) => width).join(" "));
        this.element.setAttribute("aria-rowcount", String(rows.length));
        fill(this.heading, ...columns.map((column) => this.headingOf(column)));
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
        const cells = this.columns.map(({ isNumber, cell }) =>
            make("div", { role: "gridcell", class: isNumber ? "number" : "" }, cell(row)),
        );
        return make("div", attributes, ...cells);
    }

    draw() {
        this.scroller.setContentHeight(this.rows.length * ROW_HEIGHT);
        const { top, height, width, stage } = this.scroller;
        const first = Math.floor(top / ROW_HEIGHT);
        const end = Math.min(Math.ceil((top + height) / ROW_HEIGHT), this.rows.length);
        const rows = make("div", { style: `margin-top: ${first * ROW_HEIGHT - top}px` });
        for (let index = first; index < end; index++) rows.append(this.drawRow(index));
        this.heading.style.paddingRight = `${this.element.clientWidth - width}px`;
        fill(stage, rows);
    }
}
