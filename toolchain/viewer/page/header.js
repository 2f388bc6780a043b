// The top of the page: the recording's name, and how far it can be trusted.
import { memo } from "./data/memo.js";
import { recording } from "./data/recording.js";
import { chosenWeight } from "./data/selection.js";
import { update } from "./data/state.js";
import { button, fill, make } from "./parts/dom.js";
import { counted } from "./parts/format.js";
import { theme } from "./parts/paint.js";

export function toggleTheme() {
    update({ theme: theme() === "dark" ? "light" : "dark" });
}

/** A modal box, which Escape or a click outside closes. @param {string} title @param {HTMLElement} content */
export function openDialog(title, content) {
    const close = button({ class: "close", "aria-label": "Close" }, () => dialog.close(), "×");
    const dialog = make(
        "dialog",
        { "aria-label": title },
        make("div", {}, make("header", {}, make("h2", {}, title), close), content),
    );
    dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
    dialog.addEventListener("close", () => dialog.remove());
    dialog.addEventListener("keydown", (event) => event.stopPropagation());
    document.body.append(dialog);
    dialog.showModal();
}

function doubts() {
    const { trust, baseTrust } = chosenWeight();
    const ofBase = (baseTrust?.doubts ?? []).filter((doubt) => !trust.doubts.includes(doubt));
    return [
        ...trust.doubts,
        ...recording.warnings,
        ...ofBase.map((doubt) => `${recording.baseTitle}: ${doubt}`),
    ];
}

export function showTrust() {
    const { trust, baseTrust } = chosenWeight();
    openDialog(
        "How far this recording can be trusted",
        make(
            "div",
            "trust-details",
            ...trust.summary.map((sentence) => make("p", {}, sentence)),
            baseTrust &&
                make(
                    "p",
                    {},
                    `Compared with ${recording.baseTitle}: ${baseTrust.summary.join(" ")}`,
                ),
            ...doubts().map((sentence) => make("p", "doubt", sentence)),
            make(
                "p",
                "faint",
                "This is about the whole recording. A ± after a share is its sampling error in points, at 95%.",
            ),
            make("p", "faint", `Written by Sonde ${recording.version}.`),
        ),
    );
}

/** @param {() => void} showHelp */
export function header(showHelp) {
    const { title, baseTitle } = recording;
    const name = baseTitle ? `${baseTitle} → ${title}` : title;
    document.title = `${name} · Sonde`;
    const trust = button({ class: "trust", title: "How far this can be trusted (S)" }, showTrust);
    const element = make(
        "header",
        "top",
        make("span", "brand", make("i"), "Sonde"),
        make("h1", { title: name }, name),
        trust,
        button(
            { class: "icon theme", title: "Light or dark (T)", "aria-label": "Switch theme" },
            toggleTheme,
        ),
        button({ class: "icon", title: "Keys (?)", "aria-label": "Keys" }, showHelp, "?"),
    );
    const render = memo(
        () => [chosenWeight()],
        () => {
            const count = doubts().length;
            const { summary } = chosenWeight().trust;
            fill(
                trust,
                make(
                    "span",
                    "sentences",
                    make("span", {}, summary.slice(0, 2).join(" ")),
                    make("span", {}, summary.slice(2).join(" ")),
                ),
                count > 0
                    ? make("span", "badge warns", counted(count, "warning"))
                    : make("span", "badge", "No warnings"),
            );
        },
    );
    return { element, render };
}
