// What every view is set in: a line that explains it, its body, and perhaps a panel at its side.
import { state, update } from "../data/state.js";
import { button, fill, make } from "./dom.js";

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {() => void} render
 * @property {() => import("../data/search.js").Matches} matches as of its last render
 */

export class Frame {
    /**
     * @param {HTMLElement[]} body
     * @param {{panel?: HTMLElement, controls?: HTMLElement[]}} extras controls keep their focus
     */
    constructor(body, { panel, controls = [] } = {}) {
        this.words = make("span", "words");
        this.notice = make("p", "notice");
        this.element = make(
            "div",
            "view",
            make(
                "div",
                "main",
                make("div", "caption", this.words, ...controls),
                make("div", "body", ...body, this.notice),
            ),
            panel,
        );
    }

    /**
     * @param {import("./dom.js").Content} summary
     * @param {string} hint
     * @param {import("./dom.js").Content} whyEmpty covers the body, unless it is ""
     */
    explain(summary, hint, whyEmpty) {
        const figures = typeof summary === "string" ? make("b", "summary", summary) : summary;
        fill(this.words, figures, make("span", { class: "hint", title: hint }, hint));
        fill(this.notice, whyEmpty);
    }
}

export function toggleInverted() {
    update({ inverted: state.inverted ? "" : "1", focus: "", open: "", row: "" });
}

export function invertButton() {
    const title = "Start from the innermost functions, and show who calls them (I)";
    return button({ class: "toggle", title, "data-state": "inverted" }, toggleInverted, "Invert");
}
