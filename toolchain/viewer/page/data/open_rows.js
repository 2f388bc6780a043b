// Which rows of the call tree the user has opened or closed, as the state's `open` holds it:
// "4.7" is open, "-4.7" is closed, and "4.7*" is open with all that is under it.
import { memo } from "./memo.js";
import { state } from "./state.js";

/** @typedef {{mark: string | undefined, below: Map<number, Choice>}} Choice */

const entries = () => state.open.split(",").filter(Boolean);
const pathIn = (/** @type {string} */ entry) => entry.replace(/[-*]/g, "");

/** The choices, as a tree of the same shape as the call tree. */
const choices = memo(
    () => [state.open],
    () => {
        /** @type {Choice} */
        const root = { mark: undefined, below: new Map() };
        for (const entry of entries()) {
            let choice = root;
            for (const key of pathIn(entry).split(".").map(Number)) {
                const next = choice.below.get(key) ?? { mark: undefined, below: new Map() };
                choice.below.set(key, next);
                choice = next;
            }
            choice.mark = /[-*]/.exec(entry)?.[0] ?? "";
        }
        return root;
    },
);

/**
 * "" if the node was opened, "-" if closed, "*" if it or a caller was opened whole.
 * @param {import("./trees.js").TreeNode} node
 */
export function markOf(node) {
    let choice = /** @type {Choice | undefined} */ (choices());
    let inherited;
    for (const { key } of state.open ? node.lineage().slice(1) : []) {
        choice = choice?.below.get(key);
        if (choice?.mark === "*") inherited = "*";
    }
    return choice?.mark ?? inherited;
}

/** The state's `open` with one more choice. @param {string} path @param {"" | "-" | "*"} mark */
export function withMark(path, mark) {
    const isReplaced = (/** @type {string} */ other) =>
        other === path || (mark === "*" && other.startsWith(`${path}.`));
    const kept = entries().filter((entry) => !isReplaced(pathIn(entry)));
    return String([...kept, mark === "-" ? `-${path}` : path + mark]);
}
