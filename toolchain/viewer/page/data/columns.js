// Decodes the columns that table.c wrote, each when it is first needed.

const FIRST_DIGIT = 63;
const DIGITS = 64;
const FIRST_LAST_DIGIT = 32;
const AS_DIFFERENCES = 1;
const AS_RUNS = 2;

const texts = (document.getElementById("columns")?.textContent ?? "").split("\n");

/**
 * Exact up to 2^52.
 * @template {Float64Array | Uint32Array} Values
 * @param {string} text
 * @param {Values} values
 */
function decode(text, values) {
    let at = 0;
    const next = () => {
        let number = 0;
        let scale = 1;
        let code;
        for (; (code = text.charCodeAt(at++)) >= FIRST_DIGIT; scale *= DIGITS)
            number += (code - FIRST_DIGIT) * scale;
        return number + (code - FIRST_LAST_DIGIT) * scale;
    };
    const coding = next();
    for (let row = 0, value = 0; row < values.length;) {
        const number = next();
        const end = row + 1 + (coding & AS_RUNS ? next() : 0);
        if (coding & AS_DIFFERENCES) {
            const step = number & 1 ? (number + 1) / -2 : number / 2;
            while (row < end) values[row++] = value += step;
        } else {
            while (row < end) values[row++] = number;
        }
    }
    return values;
}

/** @param {bigint} number */
export function fromZigzag(number) {
    return (number >> 1n) ^ -(number & 1n);
}

/**
 * Slower than decode(), and exact to all 64 bits.
 * @param {string} text
 * @param {BigUint64Array} values
 */
function decodeExactly(text, values) {
    let at = 0;
    const next = () => {
        let last = at;
        while (text.charCodeAt(last) >= FIRST_DIGIT) last++;
        let number = BigInt(text.charCodeAt(last) - FIRST_LAST_DIGIT);
        for (let digit = last - 1; digit >= at; digit--)
            number = number * BigInt(DIGITS) + BigInt(text.charCodeAt(digit) - FIRST_DIGIT);
        at = last + 1;
        return number;
    };
    const coding = Number(next());
    for (let row = 0, value = 0n; row < values.length;) {
        const number = next();
        const end = row + 1 + (coding & AS_RUNS ? Number(next()) : 0);
        const step = fromZigzag(number);
        while (row < end) values[row++] = coding & AS_DIFFERENCES ? (value += step) : number;
    }
    return values;
}

/**
 * @template Values
 * @param {Map<number, Values>} decoded
 * @param {number} line
 * @param {(text: string) => Values} make
 */
function decodeOnce(decoded, line, make) {
    const values = decoded.get(line) ?? make(texts[line]);
    decoded.set(line, values);
    return values;
}

/** @type {Map<number, Float64Array>} */
const numberColumns = new Map();
/** @type {Map<number, Uint32Array>} */
const indexColumns = new Map();
/** @type {Map<number, BigUint64Array>} */
const exactColumns = new Map();

/** @typedef {{rows: number, columns: Record<string, number>}} TableLayout */

export class Table {
    /** @param {TableLayout} layout */
    constructor({ rows, columns }) {
        this.rows = rows;
        this.lines = columns;
    }

    /** The same events with each amount multiplied, and what it was as their "count". @param {number} factor */
    scaled(factor) {
        const table = new Table({
            rows: this.rows,
            columns: { ...this.lines, count: this.lines.amount },
        });
        const amounts = this.numbers("amount").map((amount) => amount * factor);
        table.numbers = (column) =>
            column === "amount" ? amounts : this.numbers(column === "count" ? "amount" : column);
        return table;
    }

    /** @param {string} column */
    has(column) {
        return column in this.lines;
    }

    /** Times and amounts. @param {string} column */
    numbers(column) {
        return decodeOnce(numberColumns, this.lines[column], (text) =>
            decode(text, new Float64Array(this.rows)),
        );
    }

    /** Flags, and references to other tables. @param {string} column */
    indexes(column) {
        return decodeOnce(indexColumns, this.lines[column], (text) =>
            decode(text, new Uint32Array(this.rows)),
        );
    }

    /** Addresses, and whatever else may pass 2^53. @param {string} column */
    exact(column) {
        return decodeOnce(exactColumns, this.lines[column], (text) =>
            decodeExactly(text, new BigUint64Array(this.rows)),
        );
    }
}
