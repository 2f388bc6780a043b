// One stack as a list of its frames, each a link to its source.
import { functions, strings, tables } from "../data/recording.js";
import { inlinedAt } from "../data/search.js";
import { flagsOf, leafOf, STACK_IS_BROKEN, STACK_IS_CUT, stacks } from "../data/stacks.js";
import { update } from "../data/state.js";
import { button, make } from "./dom.js";
import { functionLabel } from "./figures.js";
import { fileName, formatAddress } from "./format.js";
import { showSource } from "./links.js";

/** @param {number} stack */
function frameItem(stack) {
    const [frame, func] = [stacks.frame[stack], leafOf(stack)];
    const [file, line, listing] = ["file", "line", "listing"].map(
        (name) => tables.frames.indexes(name)[frame],
    );
    const address = tables.frames.exact("address")[frame];
    const inlined = inlinedAt().get(frame);
    const where = [
        address !== 0n && formatAddress(address),
        line > 0 && `${fileName(strings[file])}:${line}`,
        inlined && `inlined ${inlined.join(", ")}`,
    ];
    const open = () =>
        listing > 0
            ? showSource(func, line)
            : update({ func: String(func), view: "functions", row: "", sort: "" });
    return button(
        "stack-frame",
        open,
        functionLabel(functions[func]),
        make("small", {}, where.filter(Boolean).join(" · ")),
    );
}

/** @param {number} stack */
export function stackSection(stack, title = "Stack") {
    const section = make(
        "section",
        {},
        make(
            "h3",
            {},
            stack
                ? `${title}, innermost first`
                : title === "Stack"
                  ? "No stack"
                  : `${title}: no stack`,
        ),
    );
    for (let at = stack; at !== 0; at = stacks.parent[at]) section.append(frameItem(at));
    if (flagsOf(stack) & STACK_IS_CUT)
        section.append(make("p", "doubt", "Cut here, at the depth limit."));
    if (flagsOf(stack) & STACK_IS_BROKEN)
        section.append(
            make("p", "doubt", "Broken: the walk met code that it could not see through."),
        );
    return section;
}
