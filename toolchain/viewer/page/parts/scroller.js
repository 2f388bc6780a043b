// A scroll bar for content that is drawn a screenful at a time, however tall it is.
import { make } from "./dom.js";

/** Browsers refuse elements much taller than this, so beyond it a pixel scrolls further. */
const TALLEST = 8e6;

export class Scroller {
    /**
     * @param {string} label
     * @param {() => void} onChange called when it has scrolled, or has another size
     */
    constructor(label, onChange) {
        this.stage = make("div", "stage");
        this.spacer = make("div");
        this.element = make(
            "div",
            { class: "scroller", tabindex: "0", "aria-label": label },
            this.stage,
            this.spacer,
        );
        this.hiddenHeight = 0;
        /** A browser forgets how far an element was scrolled while its view is closed. */
        this.lastTop = 0;
        this.element.addEventListener("scroll", () => {
            this.lastTop = this.element.scrollTop;
            onChange();
        });
        this.element.addEventListener("reopen", () => (this.element.scrollTop = this.lastTop));
        new ResizeObserver(() => this.element.isConnected && onChange()).observe(this.element);
    }

    get width() {
        return this.element.clientWidth;
    }

    get height() {
        return this.element.clientHeight;
    }

    get stretch() {
        return Math.max(this.hiddenHeight / TALLEST, 1);
    }

    /** How much of the content is above the stage. */
    get top() {
        return Math.round(this.element.scrollTop * this.stretch);
    }

    set top(top) {
        this.element.scrollTop = top / this.stretch;
    }

    /** @param {number} height */
    setContentHeight(height) {
        this.hiddenHeight = Math.max(height - this.height, 0);
        this.spacer.style.height = `${this.hiddenHeight / this.stretch}px`;
    }

    /** Scrolls as little as shows this much of the content. @param {number} top @param {number} bottom */
    reveal(top, bottom) {
        if (top < this.top || bottom - top > this.height) this.top = top;
        else if (bottom > this.top + this.height) this.top = bottom - this.height;
    }
}
