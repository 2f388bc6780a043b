// The timeline. Dragging a range in it, or picking tracks, narrows every view.
import { chosenEvent, eventAt } from "../data/events.js";
import { memo } from "../data/memo.js";
import { parseRange, rangeText, WHOLE } from "../data/range.js";
import { recording, tables } from "../data/recording.js";
import { firstWhere } from "../data/rows.js";
import { pickedTracks } from "../data/selection.js";
import { adjust, preview, state, update } from "../data/state.js";
import { Axis, onDrag, onWheel } from "../parts/axis.js";
import { button, fill, make, onKeys } from "../parts/dom.js";
import { beginPainting, color, pointIn, theme } from "../parts/paint.js";
import { Scroller } from "../parts/scroller.js";
import { addTooltip } from "../parts/tooltip.js";
import { paintArrows } from "./arrows.js";
import { describeLoss, paintLosses } from "./losses.js";
import { selectionBar } from "./selection_bar.js";
import { listTracks } from "./tracks.js";

const LABEL_WIDTH = 190;
const LANE_GAP = 1;
const TRACK_PADDING = 2;
const LOWEST_TRACK = 25;
/** How many pixels from the range's edge the mouse may be. */
const REACH = 5;

/** @typedef {import("./tracks.js").Track & {top: number, height: number}} PlacedTrack */

/** @returns {PlacedTrack[]} */
function placeTracks() {
    let bottom = 0;
    return listTracks().map((track) => {
        const lanes = track.lanes.reduce((sum, lane) => sum + lane.height + LANE_GAP, 0);
        const height = Math.max(lanes + 2 * TRACK_PADDING, LOWEST_TRACK);
        return { ...track, top: (bottom += height) - height, height };
    });
}

/** A click picks one track, or lets it go; with Ctrl or Shift, others stay. @param {string} id @param {MouseEvent} event */
function pick(id, event) {
    const ids = pickedTracks();
    const others = ids.filter((other) => other !== id);
    if (event.ctrlKey || event.metaKey || event.shiftKey)
        update({ tracks: String(ids.includes(id) ? others : [...ids, id]) });
    else update({ tracks: ids.length === 1 && ids[0] === id ? "" : id });
}

/** @param {PlacedTrack} track */
function trackLabel({ id, name, detail, isChild, height }) {
    const attributes = {
        class: `track${isChild ? " child" : ""}`,
        style: `height: ${height}px`,
        title: `${name} ${detail}`,
    };
    const content = [make("span", {}, name), make("small", {}, detail)];
    if (!id) return make("div", { ...attributes, tabindex: "0" }, ...content);
    return button({ ...attributes, "data-track": id }, (event) => pick(id, event), ...content);
}

export function toggleTimeline() {
    update({ timeline: state.timeline ? "" : "hidden" });
}

export class Timeline {
    constructor() {
        this.tracks = placeTracks();
        this.ruler = make("canvas", "ruler");
        this.canvas = make("canvas", { role: "img", "aria-label": "Tracks over time" });
        this.labels = make("div", "labels");
        /** Only those in sight are in the page, and each is made once, so that it keeps the focus. @type {HTMLElement[]} */
        this.labelOf = [];
        this.shade = make("div", "shade");
        this.pin = make("div", "pin");
        this.scroller = new Scroller("Timeline", () => this.render());
        this.arrows = make("canvas", "arrows");
        /** The wake-up that ended the wait under the mouse. @type {number | undefined} */
        this.pointedAt = undefined;
        this.scroller.stage.append(this.labels, this.canvas, this.arrows);
        this.bar = selectionBar(this.tracks);
        this.toggle = button(
            { class: "fold", title: "Show or hide the tracks (H)" },
            toggleTimeline,
            "Timeline",
        );
        this.overlay = make("div", "overlay", this.shade, this.pin);
        this.element = make(
            "section",
            { class: "timeline", "aria-label": "Timeline", style: `--labels: ${LABEL_WIDTH}px` },
            make(
                "div",
                "plot",
                make("div", "axis", this.toggle, this.ruler),
                this.scroller.element,
                this.overlay,
            ),
            this.bar.element,
        );
        this.contentHeight = this.tracks.reduce((sum, track) => sum + track.height, 0);
        this.element.style.setProperty("--tracks", `${this.contentHeight}px`);
        this.paintIfChanged = memo(
            () => [
                state.zoom,
                theme(),
                this.scroller.top,
                this.scroller.width,
                this.scroller.height,
            ],
            () => this.paint(),
        );
        this.followEvent = memo(
            () => [chosenEvent()],
            () =>
                chosenEvent() >= 0 && this.revealTrack(this.trackOf(eventAt(chosenEvent()).thread)),
        );
        for (const surface of [this.ruler, this.canvas]) this.listen(surface);
        const focused = () =>
            this.labelOf.indexOf(/** @type {HTMLElement} */ (document.activeElement));
        onKeys(this.scroller.element, {
            ArrowDown: () => this.focusTrack(focused() + 1),
            ArrowUp: () => this.focusTrack(focused() - 1),
            Home: () => this.focusTrack(0),
            End: () => this.focusTrack(Infinity),
        });
        this.canvas.addEventListener("mouseleave", () => this.pointAt(undefined));
        this.canvas.addEventListener("dblclick", (event) => {
            const { x, y } = pointIn(event, this.canvas);
            this.describe(x, y + this.scroller.top)?.open?.();
        });
    }

    /** @param {number} thread */
    trackOf(thread) {
        const indexOf = (/** @type {string} */ id) =>
            this.tracks.findIndex((track) => track.id === id);
        return Math.max(indexOf(`t${thread}`), indexOf(`p${recording.threads[thread].process}`));
    }

    /** @param {number} index */
    revealTrack(index) {
        const track = this.tracks[index];
        if (track) this.scroller.reveal(track.top, track.top + track.height);
    }

    /** @param {number} wanted */
    focusTrack(wanted) {
        const index = Math.min(Math.max(wanted, 0), this.tracks.length - 1);
        if (state.timeline) toggleTimeline();
        this.revealTrack(index);
        this.render();
        this.labelOf[index]?.focus({ preventScroll: true });
    }

    axis() {
        return new Axis(parseRange(state.zoom), this.scroller.width - LABEL_WIDTH);
    }

    /** @param {HTMLCanvasElement} surface */
    listen(surface) {
        onWheel(
            surface,
            () => this.axis(),
            (zoom) => adjust({ zoom: rangeText(zoom) }),
        );
        onDrag(surface, (x) => this.beginDrag(x));
        addTooltip(surface, (event) => {
            const { x, y } = pointIn(event, surface);
            surface.style.cursor = this.edgeOpposite(x) === undefined ? "" : "ew-resize";
            const lane = surface === this.canvas && this.describe(x, y + this.scroller.top);
            this.pointAt(lane ? lane.wakeup : undefined);
            return lane || describeLoss(this.axis(), x);
        });
    }

    /** If `x` is at one edge of the range: the time of the other. @param {number} x */
    edgeOpposite(x) {
        if (!state.range) return undefined;
        const { from, to } = parseRange(state.range);
        if (Math.abs(this.axis().xOf(to) - x) <= REACH) return from;
        return Math.abs(this.axis().xOf(from) - x) <= REACH ? to : undefined;
    }

    /** @param {number} start @returns {import("../parts/axis.js").Drag} */
    beginDrag(start) {
        const axis = this.axis();
        const anchor = this.edgeOpposite(start) ?? axis.timeAt(start);
        return {
            move: (x) => {
                const time = axis.timeAt(Math.min(Math.max(x, 0), axis.width));
                preview({
                    range: rangeText({ from: Math.min(anchor, time), to: Math.max(anchor, time) }),
                });
            },
            end: () => update({}),
            click: () => update({ range: "" }),
        };
    }

    /** The index of the track at a height. @param {number} y */
    trackAt(y) {
        return firstWhere(
            this.tracks.length,
            (i) => this.tracks[i].top + this.tracks[i].height > y,
        );
    }

    /** @param {number} x @param {number} y */
    describe(x, y) {
        const track = this.tracks.at(this.trackAt(y));
        let within = y - (track?.top ?? 0) - TRACK_PADDING;
        for (const lane of track?.lanes ?? []) {
            if (within < lane.height + LANE_GAP)
                return lane.describe(this.axis(), x, Math.max(within, 0));
            within -= lane.height + LANE_GAP;
        }
        return undefined;
    }

    /** @param {number | undefined} wakeup */
    pointAt(wakeup) {
        if (wakeup === this.pointedAt) return;
        this.pointedAt = wakeup;
        this.paintArrows();
    }

    paintArrows() {
        if (tables.wakeups.rows === 0) return;
        const [axis, { top, height }] = [this.axis(), this.scroller];
        const heightOf = (/** @type {PlacedTrack | undefined} */ track) =>
            (track?.top ?? 0) + Math.min(track?.height ?? 0, LOWEST_TRACK) / 2 - top;
        const heights = {
            ofThread: (/** @type {number} */ thread) => heightOf(this.tracks[this.trackOf(thread)]),
            ofHandlers: (/** @type {number} */ cpu) =>
                heightOf(
                    this.tracks.findLast(
                        (track) => track.handlersOf === cpu || track.id === `c${cpu}`,
                    ),
                ),
        };
        paintArrows(beginPainting(this.arrows, axis.width, height), axis, heights, this.pointedAt);
    }

    paint() {
        const axis = this.axis();
        const { top, height } = this.scroller;
        const first = this.trackAt(top);
        const visible = this.tracks.slice(first, this.trackAt(top + height) + 1);
        const pen = beginPainting(this.canvas, axis.width, height);
        axis.paintGrid(pen, 0, height);
        for (const track of visible) {
            pen.fillStyle = color("rule");
            pen.fillRect(0, track.top + track.height - top - 1, axis.width, 1);
            pen.save();
            pen.translate(0, track.top - top + TRACK_PADDING);
            for (const lane of track.lanes) {
                lane.paint(pen, axis);
                pen.translate(0, lane.height + LANE_GAP);
            }
            pen.restore();
        }
        paintLosses(pen, axis, height);
        this.paintArrows();
        paintLosses(axis.paintRuler(this.ruler), axis, this.ruler.clientHeight);
        this.labels.style.marginTop = `${(visible.at(0)?.top ?? 0) - top}px`;
        const focused = /** @type {HTMLElement} */ (document.activeElement);
        fill(
            this.labels,
            ...visible.map((track, i) => (this.labelOf[first + i] ??= trackLabel(track))),
        );
        if (this.labelOf.includes(focused))
            (focused.isConnected ? focused : this.scroller.element).focus({ preventScroll: true });
    }

    render() {
        this.element.classList.toggle("folded", Boolean(state.timeline));
        this.toggle.setAttribute("aria-expanded", String(!state.timeline));
        this.scroller.setContentHeight(this.contentHeight);
        this.followEvent();
        this.paintIfChanged();

        const [axis, range, ids] = [this.axis(), parseRange(state.range), pickedTracks()];
        const [left, right] = [range.from, range.to].map((time) =>
            Math.min(Math.max(axis.xOf(time), -2), axis.width + 2),
        );
        this.overlay.style.width = `${axis.width}px`;
        this.shade.hidden = range === WHOLE;
        Object.assign(this.shade.style, { left: `${left}px`, width: `${right - left}px` });
        this.pin.hidden = chosenEvent() < 0;
        if (chosenEvent() >= 0) this.pin.style.left = `${axis.xOf(eventAt(chosenEvent()).time)}px`;
        for (const label of this.labels.querySelectorAll("button"))
            label.setAttribute("aria-pressed", String(ids.includes(label.dataset.track ?? "")));
        this.bar.render();
    }
}
