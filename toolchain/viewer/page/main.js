// Puts the page together, and redraws it whenever the state changes.
import { state, update, watchState } from "./data/state.js";
import { header } from "./header.js";
import { listenForKeys, showHelp } from "./keyboard.js";
import { fill, make } from "./parts/dom.js";
import { hideTooltip } from "./parts/tooltip.js";
import { Timeline } from "./timeline/timeline.js";
import { currentTab, toolbar } from "./toolbar.js";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const top = header(showHelp);
const timeline = new Timeline();
const tools = toolbar();
const stage = make("main", { role: "tabpanel" });

function render() {
    const isDark = state.theme ? state.theme === "dark" : prefersDark.matches;
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    hideTooltip();
    top.render();
    tools.render();
    timeline.render();
    const view = currentTab().view();
    if (stage.firstChild !== view.element) fill(stage, view.element);
    view.element
        .querySelector(".invert")
        ?.setAttribute("aria-pressed", String(Boolean(state.inverted)));
    view.render();
}

fill(document.body, top.element, timeline.element, tools.element, stage);
listenForKeys(tools.search);
prefersDark.addEventListener("change", () => update({}));
watchState(render);
