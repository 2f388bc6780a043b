// The flame graph: each call as wide as its share of the weight.
import { foldsProfiler } from "../data/folding.js";
import { ALL, functions, PROFILER, recording } from "../data/recording.js";
import { foundInside } from "../data/search.js";
import { currentWeight } from "../data/selection.js";
import { state } from "../data/state.js";
import { currentTree } from "../data/trees.js";
import { callsOf } from "../parts/costs.js";
import { whyNothingWeighs } from "../parts/empty.js";
import {
    colorKeys,
    functionOrigin,
    profilerButton,
    weighed,
    weightSummary,
} from "../parts/figures.js";
import { Flame } from "../parts/flame.js";
import { formatCount } from "../parts/format.js";
import { Frame, invertButton } from "../parts/frame.js";
import { functionPanel } from "../parts/function_panel.js";
import { colorOfFunction } from "../parts/paint.js";

const programCount = new Set(
    recording.processes.filter(({ pid }) => pid > 0).map(({ name }) => name),
).size;

/** @param {import("../data/trees.js").TreeNode} node */
function callsText(node) {
    const calls = callsOf(node);
    if (!calls || node.key === PROFILER) return "";
    const isCost = currentWeight().unit === "instructions";
    return (
        formatCount(calls) +
        (isCost
            ? `, of ${formatCount(Math.round(node.total / calls))} instructions on average`
            : "")
    );
}

/**
 * Every program begins in a function of the same name, so the top row says which program it is.
 * @param {import("../data/trees.js").TreeNode} node
 */
function nameOf(node) {
    const { name, object, isKernel } = functions[node.key];
    const isOneOfMany =
        node.depth === 1 && !state.inverted && !isKernel && object && programCount > 1;
    return isOneOfMany ? `${object} · ${name}` : name;
}

/** @returns {import("../parts/frame.js").View} */
export function flameGraphView() {
    const flame = new Flame("Flame graph", {
        name: nameOf,
        color: (node) => colorOfFunction(node.key),
        choose: (node) => ({ func: node.key >= ALL ? "" : String(node.key) }),
        describe: (node) => ({
            title: functions[node.key].name,
            facts: [
                ["Total", weighed(node.total)],
                [node.parent ? "Self" : "No stack", node.self > 0 && weighed(node.self)],
                ["Calls here", callsText(node)],
                ["In", functionOrigin(node.key)],
                ["Inlines", foundInside(node.key)],
                [
                    "What",
                    node.key === PROFILER &&
                        "Sonde's own work of recording, which an unprofiled run does not do",
                ],
            ],
        }),
    });
    const panel = functionPanel();
    const frame = new Frame([flame.element], {
        panel: panel.element,
        controls: [colorKeys(), profilerButton(), invertButton()],
    });
    const render = () => {
        const below = state.inverted ? "its callers" : "what it calls";
        const click = state.focus ? "Click “all” to zoom out." : "Click to zoom.";
        frame.explain(
            weightSummary(),
            `Width is share; under a box is ${below}. ${click}`,
            whyNothingWeighs(),
        );
        flame.show(currentTree(foldsProfiler()));
        panel.render();
    };
    return { element: frame.element, render, matches: () => flame.matches() };
}
