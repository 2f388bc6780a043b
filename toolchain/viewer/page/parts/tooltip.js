// The one tooltip, which follows the mouse.
import { facts, fill, make } from "./dom.js";

const OFFSET = 14;
const element = make("div", { class: "tooltip", role: "tooltip", hidden: "" });

/**
 * @typedef {object} Tip
 * @property {string} title
 * @property {[string, import("./dom.js").Content][]} facts
 * @property {() => void} [open] goes to what it describes
 * @property {number} [wakeup] for a wait: the row of the wake-up that ended it
 */

export function hideTooltip() {
    element.hidden = true;
}

/**
 * @param {HTMLElement} target
 * @param {(event: MouseEvent) => Tip | null | undefined} describe
 */
export function addTooltip(target, describe) {
    target.addEventListener("mouseleave", hideTooltip);
    target.addEventListener("mousemove", (event) => {
        const tip = event.buttons === 0 && describe(event);
        element.hidden = !tip;
        if (!tip) return;
        fill(element, make("strong", {}, tip.title), facts(tip.facts));
        document.body.append(element);
        const { offsetWidth: width, offsetHeight: height } = element;
        const x = Math.min(event.clientX + OFFSET, innerWidth - width - OFFSET);
        const fitsBelow = event.clientY + OFFSET + height < innerHeight;
        const y = fitsBelow ? event.clientY + OFFSET : event.clientY - OFFSET - height;
        element.style.translate = `${Math.max(x, 0)}px ${Math.max(y, 0)}px`;
    });
}
