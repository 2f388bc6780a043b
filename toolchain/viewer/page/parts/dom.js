// Makes elements. Text only ever becomes text nodes, whatever a recording's names hold.

/** @typedef {Node | string | false | null | undefined} Content */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string>} attributes a string is its class
 * @param {Content[]} content
 */
export function make(tag, attributes = {}, ...content) {
    const element = document.createElement(tag);
    const pairs = typeof attributes === "string" ? { class: attributes } : attributes;
    for (const [name, value] of Object.entries(pairs)) element.setAttribute(name, value);
    fill(element, ...content);
    return element;
}

/**
 * @param {Element} element
 * @param {Content[]} content
 */
export function fill(element, ...content) {
    element.replaceChildren(...content.flatMap((part) => (part ? [part] : [])));
}

/**
 * @param {string | Record<string, string>} attributes
 * @param {(event: MouseEvent) => void} action
 * @param {Content[]} content
 */
export function button(attributes, action, ...content) {
    const element = make("button", attributes, ...content);
    element.addEventListener("click", action);
    return element;
}

/**
 * @param {string} label
 * @param {[value: string, text: string, isDisabled?: boolean][]} choices
 * @param {(value: string) => void} choose
 */
export function menu(label, choices, choose) {
    const element = make("select", { "aria-label": label });
    for (const [value, text, disabled = false] of choices)
        element.append(Object.assign(new Option(text, value), { disabled }));
    element.addEventListener("change", () => choose(element.value));
    return element;
}

/**
 * Keys that are pressed inside an element, without Ctrl, Alt or Meta.
 * @param {HTMLElement} element
 * @param {Record<string, () => void>} actions by KeyboardEvent.key
 */
export function onKeys(element, actions) {
    element.addEventListener("keydown", (event) => {
        const isTaken = event.ctrlKey || event.altKey || event.metaKey || event.defaultPrevented;
        const isTyping = event.target !== element && event.target instanceof HTMLInputElement;
        if (isTaken || isTyping || !Object.hasOwn(actions, event.key)) return;
        event.preventDefault();
        actions[event.key]();
    });
}

/** A figure that gives its exact value when the mouse is over it. @param {string} text @param {string} [exact] */
export function rounded(text, exact) {
    return make("span", exact ? { title: exact } : {}, text);
}

/** A colored square and its meaning. @param {string} color @param {string} meaning */
export function key(color, meaning) {
    return make("span", "key", swatch(color), meaning);
}

/** @param {string} color the name of a CSS variable */
export function swatch(color) {
    return make("i", { class: "swatch", style: `background: var(--${color})` });
}

/** @param {[string, Content][]} pairs those with no value are left out */
export function facts(pairs) {
    const rows = pairs.filter(([, value]) => value);
    return make(
        "dl",
        "facts",
        ...rows.flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]),
    );
}
