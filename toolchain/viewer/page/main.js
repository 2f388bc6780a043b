// Puts the page together, and redraws it whenever the state changes.
import { state, update, watchState } from "./data/state.js";
import { header } from "./header.js";
import { listenForKeys, showHelp } from "./keyboard.js";
import { fill, make } from "./parts/dom.js";
import { hideTooltip } from "./parts/tooltip.js";
import { SearchBox } from "./search_box.js";
import { Timeline } from "./timeline/timeline.js";
import { currentTab, focusView, toolbar } from "./toolbar.js";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const top = header(showHelp);
const timeline = new Timeline();
const search = new SearchBox(() => currentTab().view(), focusView);
const tools = toolbar(search.element);
const stage = make("main", { role: "tabpanel" });

function showView() {
    const view = currentTab().view();
    if (stage.firstChild !== view.element) {
        fill(stage, view.element);
        for (const scroller of stage.querySelectorAll(".scroller"))
            scroller.dispatchEvent(new Event("reopen"));
    }
    for (const toggle of stage.querySelectorAll("[data-state]")) {
        const key = /** @type {keyof typeof state} */ (toggle.getAttribute("data-state"));
        toggle.setAttribute("aria-pressed", String(Boolean(state[key])));
    }
    view.render();
}

function render() {
    const focused = document.activeElement;
    const isDark = state.theme ? state.theme === "dark" : prefersDark.matches;
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    hideTooltip();
    top.render();
    tools.render();
    timeline.render();
    showView();
    search.render();
    if (!focused?.isConnected && document.activeElement === document.body) focusView();
}

fill(document.body, top.element, timeline.element, tools.element, stage);
listenForKeys(search, timeline);
prefersDark.addEventListener("change", () => update({}));
watchState(render);
