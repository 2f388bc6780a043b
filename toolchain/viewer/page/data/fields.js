// An event's fields as people read them: plain names, units, errors by name, and the page's clock.
import { formatAddress, formatAmount, formatCount } from "../parts/format.js";
import { formatInstant } from "../parts/time.js";
import { fromZigzag } from "./columns.js";
import { recording, strings } from "./recording.js";

/** Linux's, from 1. */
const ERRORS = `EPERM ENOENT ESRCH EINTR EIO ENXIO E2BIG ENOEXEC EBADF ECHILD EAGAIN ENOMEM EACCES
    EFAULT ENOTBLK EBUSY EEXIST EXDEV ENODEV ENOTDIR EISDIR EINVAL ENFILE EMFILE ENOTTY ETXTBSY
    EFBIG ENOSPC ESPIPE EROFS EMLINK EPIPE EDOM ERANGE EDEADLK ENAMETOOLONG ENOLCK ENOSYS ENOTEMPTY
    ELOOP`.split(/\s+/);
/** @type {Record<number, string>} */
const LATER_ERRORS = { 75: "EOVERFLOW", 88: "ENOTSOCK", 95: "EOPNOTSUPP", 110: "ETIMEDOUT" };

/** The dump's names that say little, also as TYPE.NAME. A field named "" only repeats another. */
const PLAIN_NAMES = new Map([
    ["ptr", "address"],
    ["buffer_ptr", "buffer"],
    ["fs_event_type", "operation"],
    ["filename", "path"],
    ["dirfd", "folder fd"],
    ["durationNs", "duration"],
    ["resumed_ns", "resumed at"],
    ["run_ns", "on a CPU"],
    ["signpost.arg1", ""],
    ["signpost.arg2", "argument"],
]);

/** @type {Record<string, (bits: bigint) => string>} */
const FORMATS = {
    unsigned: String,
    signed: (bits) => String(fromZigzag(bits)),
    address: formatAddress,
    boolean: (bits) => String(bits !== 0n),
    text: (bits) => strings[Number(bits)],
    real: (bits) => String(new Float64Array(BigUint64Array.of(bits).buffer)[0]),
};

/** @param {bigint} result */
function errorName(result) {
    return result < 0n ? (ERRORS[Number(-result) - 1] ?? LATER_ERRORS[Number(-result)]) : undefined;
}

/** The result that an error's name stands for. @param {string} name */
export function resultNamed(name) {
    const later = Object.entries(LATER_ERRORS).find(([, each]) => each === name);
    const number = later ? Number(later[0]) : ERRORS.indexOf(name) + 1;
    return number > 0 && recording.hasLinuxSyscalls ? BigInt(-number) : undefined;
}

/**
 * @typedef {object} Field
 * @property {string} name for people
 * @property {string} column
 * @property {string} kind
 * @property {"duration" | "moment" | "size" | "result" | ""} meaning
 */

/** A provider's fields are its author's, and stay as they are. @param {import("./recording.js").Kind} kind @returns {Field[]} */
export function describeFields({ type, provider, fields }) {
    return fields.map(({ name, kind }, i) => {
        const column = String(i);
        if (provider !== undefined) return { name, column, kind, meaning: "" };
        const plain = PLAIN_NAMES.get(`${type}.${name}`) ?? PLAIN_NAMES.get(name);
        return {
            name: plain ?? name.replace(/_ns$/, "").replaceAll("_", " "),
            column,
            kind,
            meaning: meaningOf(type, name),
        };
    });
}

/** @param {string} type @param {string} name @returns {Field["meaning"]} */
function meaningOf(type, name) {
    if (name === "resumed_ns") return "moment";
    if (/(_ns|Ns)$/.test(name)) return "duration";
    if (name === "result" && type !== "probe" && recording.hasLinuxSyscalls) return "result";
    return name === "size" ? "size" : "";
}

/** @param {Field} field @param {bigint} bits @returns {{text: string, exact?: string}} */
export function formatField({ kind, meaning }, bits) {
    const text = FORMATS[kind](bits);
    const error = meaning === "result" && errorName(fromZigzag(bits));
    if (error) return { text: `${text} ${error}` };
    if (meaning === "moment") return { text: formatInstant(Number(bits) - recording.origin) };
    if (meaning === "duration")
        return { text: formatAmount(Number(bits), "ns"), exact: `${formatCount(bits)} ns` };
    return { text };
}
