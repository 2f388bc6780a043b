// The line under the timeline: what is selected, the ways to undo it, and the key to the colors.
import { memo } from "../data/memo.js";
import { parseRange, WHOLE } from "../data/range.js";
import { isTrace, recording } from "../data/recording.js";
import { pickedTracks } from "../data/selection.js";
import { state, update } from "../data/state.js";
import { button, fill, key, make, onKeys } from "../parts/dom.js";
import { formatLength, formatMoment } from "../parts/time.js";
import { listColors } from "./tracks.js";

export function zoomTimeline() {
    update({ zoom: state.zoom === state.range ? "" : state.range });
}

/** @param {string} text @param {import("../data/state.js").Changes} undo */
function chip(text, undo) {
    const attributes = { class: "chip", title: "Stop narrowing to this" };
    return button(attributes, () => update(undo), make("span", {}, text), make("i", {}, "×"));
}

function rangeChip() {
    const range = parseRange(state.range);
    if (range === WHOLE) return null;
    const { from, to } = range;
    const [start, end] = [from, to].map((time) => formatMoment(time, (to - from) / 100, to));
    return chip(`${start} to ${end} (${formatLength(to - from)})`, { range: "" });
}

/** Puts the range on the clipboard as options for any command, and shows them, selected. */
function copyButton() {
    const { from, to } = parseRange(state.range);
    const options = `--from ${from}ns --until ${to}ns`;
    const copy = () => {
        const field = make("input", {
            class: "exact",
            readonly: "",
            value: options,
            "aria-label": "Exact times",
        });
        element.replaceWith(field);
        field.focus();
        field.select();
        onKeys(field, {
            Escape: () => {
                field.replaceWith(element);
                element.focus();
            },
        });
        // A page that is served without https has no clipboard, and the reader copies by hand.
        navigator.clipboard?.writeText(options).catch(() => {});
    };
    const element = button({ class: "link", title: options }, copy, "Copy times");
    return element;
}

/** @param {import("./tracks.js").Track[]} tracks */
function tracksChip(tracks) {
    const ids = pickedTracks();
    if (ids.length === 0) return null;
    const track = tracks.find(({ id }) => id === ids[0]);
    const name = track ? `${track.name} ${track.detail}` : "1 track";
    return chip(ids.length === 1 ? name : `${ids.length} tracks`, { tracks: "" });
}

/** @param {import("./tracks.js").Track[]} tracks */
export function selectionBar(tracks) {
    const words = make("span", "words");
    const keys = make(
        "span",
        "keys",
        ...listColors().map(([color, meaning]) => key(color, meaning)),
    );
    const render = memo(
        () => [state.range, state.zoom, state.tracks],
        () => {
            const chips = [rangeChip(), tracksChip(tracks)].filter(Boolean);
            const zoomsIn = state.range && state.zoom !== state.range;
            const hint = isTrace
                ? "Each instruction counts as 1 ns. Drag to select a range, or click a name to pick its track."
                : "Drag to select a range. Click a name to pick its track, and a mark twice for its event.";
            fill(
                words,
                ...chips,
                recording.hasTime && parseRange(state.range) !== WHOLE && copyButton(),
                zoomsIn && button("link", zoomTimeline, "Zoom to range"),
                state.zoom && button("link", () => update({ zoom: "" }), "Zoom out"),
                chips.length === 0 && make("span", { class: "hint", title: hint }, hint),
            );
        },
    );
    return { element: make("div", "caption selection", words, keys), render };
}
