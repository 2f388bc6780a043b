// The search field, with the number of matches and the steps through them.
import { adjust, state, update } from "./data/state.js";
import { button, make } from "./parts/dom.js";
import { formatCount } from "./parts/format.js";

export class SearchBox {
    /** @param {() => import("./parts/frame.js").View} view the present one @param {() => void} focusView */
    constructor(view, focusView) {
        this.view = view;
        /** The match that was last stepped to, and what it was a match of. */
        this.place = { index: -1, of: "" };
        this.input = make("input", {
            type: "search",
            placeholder: "Search  /",
            "aria-label": "Search",
            title: "Part of a name, or a pattern such as sys_*. Enter steps through the matches.",
            spellcheck: "false",
        });
        this.counter = make("span", { class: "matches faint", role: "status" });
        const step = (
            /** @type {number} */ by,
            /** @type {string} */ label,
            /** @type {string} */ sign,
        ) =>
            button({ class: "icon", "aria-label": label, title: label }, () => this.step(by), sign);
        this.steps = make(
            "span",
            "steps",
            this.counter,
            step(-1, "Previous match", "‹"),
            step(1, "Next match", "›"),
        );
        this.element = make("span", "search", this.input, this.steps);

        this.input.addEventListener("input", () => adjust({ search: this.input.value, open: "" }));
        this.input.addEventListener("keydown", (event) => {
            if (event.isComposing || !["Enter", "Escape", "ArrowDown"].includes(event.key)) return;
            event.preventDefault();
            if (event.key === "Enter") return this.step(event.shiftKey ? -1 : 1);
            if (event.key === "Escape") update({ search: "" });
            focusView();
        });
    }

    /** @param {number} by */
    step(by) {
        if (!state.search) return;
        update({});
        const { count, show } = this.view().matches();
        if (count === 0) return;
        const index = (Math.max(this.place.index, by > 0 ? -1 : 0) + by + count) % count;
        this.place.index = index;
        show(index);
        this.render();
    }

    /** After the view's. */
    render() {
        if (this.input.value !== state.search) this.input.value = state.search;
        this.steps.hidden = !state.search;
        if (!state.search) return;
        const { count, isCut } = this.view().matches();
        const of = [state.search, state.view, state.inverted, count].join();
        if (of !== this.place.of) this.place = { index: -1, of };
        const all = formatCount(count) + (isCut ? "+" : "");
        this.counter.textContent =
            this.place.index >= 0
                ? `${formatCount(this.place.index + 1)} of ${all}`
                : `${all} match${count === 1 ? "" : "es"}`;
    }
}
