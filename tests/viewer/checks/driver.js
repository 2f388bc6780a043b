// Uses the page as a person would, and reads back what it shows.
import assert from "node:assert/strict";

export const FLAME_ROW = 20;

/** The middle of a row in the flame chart, below its thread's title. */
export const chartRow = (depth) => 26 + (depth + 0.5) * FLAME_ROW;

/** "1,234 ns" gives 1234. */
export const numberIn = (text) => Number(/-?[\d,]+/.exec(text)?.[0].replaceAll(",", "") ?? 0);

export class Driver {
    constructor(page) {
        this.page = page;
        this.troubles = [];
        page.on("pageerror", (error) => this.troubles.push(error.stack));
        page.on(
            "dialog",
            (dialog) => this.troubles.push(`a script ran: ${dialog.message()}`) && dialog.dismiss(),
        );
        page.on(
            "console",
            (message) => message.type() === "error" && this.troubles.push(message.text()),
        );
        page.on(
            "request",
            (request) =>
                request.isNavigationRequest() || this.troubles.push(`asked for ${request.url()}`),
        );
    }

    async expectNoTrouble() {
        await this.settle();
        assert.deepEqual(this.troubles, []);
    }

    /** Waits until what has been done is drawn. */
    settle() {
        return this.page.evaluate(
            () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
        );
    }

    async open(address, fragment = "") {
        await this.page.goto(`${address}#${fragment}`);
        await this.settle();
    }

    state() {
        return this.page.evaluate(() =>
            Object.fromEntries(new URLSearchParams(location.hash.slice(1))),
        );
    }

    /** Waits until the fragment has a key; typing and wheels write it after a pause. */
    async stateWith(key) {
        await this.page.waitForFunction(
            (name) => new URLSearchParams(location.hash.slice(1)).has(name),
            key,
        );
        return this.state();
    }

    async tab(name) {
        await this.page.getByRole("tab", { name }).click();
        await this.settle();
    }

    async choose(label, value) {
        await this.page.locator(`select[aria-label="${label}"]`).selectOption(value);
        await this.settle();
    }

    async chooseKind(type) {
        const option = this.page.locator("option", { hasText: new RegExp(`^${type} \\(`) });
        await this.choose("Type of event", await option.getAttribute("value"));
    }

    async press(...keys) {
        for (const key of keys) {
            await this.page.keyboard.press(key);
            await this.settle();
        }
    }

    async search(text) {
        await this.page.getByRole("searchbox").fill(text);
        await this.settle();
    }

    text(selector) {
        return this.page.locator(selector).first().innerText();
    }

    /** The exact amount that the view's caption opens with. */
    async whole() {
        return numberIn(await this.page.locator("main .summary b").getAttribute("title"));
    }

    /** Moves the mouse to a share of an element's width, and `y` pixels below its top. */
    async point(selector, share, y) {
        const box = await this.page.locator(selector).first().boundingBox();
        const place = [box.x + share * box.width, box.y + y];
        // Firefox reports no move to where the mouse already is.
        await this.page.mouse.move(place[0] + 1, place[1]);
        await this.page.mouse.move(...place);
        return place;
    }

    /** The tooltip there, or null. */
    async tipAt(selector, share, y) {
        await this.point(selector, share, y);
        return this.page.evaluate(() => {
            const tip = document.querySelector(".tooltip:not([hidden])");
            const facts = [...(tip?.querySelectorAll("dt") ?? [])].map((name) => [
                name.textContent,
                name.nextSibling.querySelector("[title]")?.title ?? name.nextSibling.textContent,
            ]);
            return (
                tip && {
                    title: tip.querySelector("strong").textContent,
                    ...Object.fromEntries(facts),
                }
            );
        });
    }

    async clickAt(selector, share, y, clickCount = 1) {
        const place = await this.point(selector, share, y);
        const isFirefox = this.page.context().browser().browserType().name() === "firefox";
        await this.page.mouse.click(...place, { clickCount: isFirefox ? 1 : clickCount });
        // Firefox counts each click that Playwright sends as a first one, so the second is made here.
        if (isFirefox && clickCount === 2)
            await this.page.evaluate(([clientX, clientY]) => {
                const options = { clientX, clientY, detail: 2, bubbles: true, cancelable: true };
                for (const type of ["mousedown", "dblclick"])
                    document
                        .elementFromPoint(clientX, clientY)
                        ?.dispatchEvent(new MouseEvent(type, options));
            }, place);
        await this.settle();
    }

    async drag(selector, fromShare, toShare) {
        await this.point(selector, fromShare, 10);
        await this.page.mouse.down();
        await this.point(selector, toShare, 10);
        await this.page.mouse.up();
        await this.settle();
    }

    /** Drags a range in the timeline, and gives the options that select the same in a report. */
    async selectRange(fromShare, toShare) {
        await this.drag(".timeline .stage canvas", fromShare, toShare);
        const [from, to] = (await this.state()).range.split("-");
        return ["--from", `${from}ns`, "--until", `${to}ns`];
    }

    /** All of a table, by scrolling through it. A row has each column's exact text, by title. */
    rows(label) {
        return this.page.locator(`[role=grid][aria-label="${label}"]`).evaluate(async (grid) => {
            const ROW_HEIGHT = 24;
            const scroller = grid.querySelector(".scroller");
            const titles = [...grid.querySelectorAll("[role=columnheader]")].map(
                (cell) => cell.textContent,
            );
            const textOf = (cell) => cell.querySelector("[title]")?.title ?? cell.textContent;
            const [rows, top] = [[], scroller.scrollTop];
            while (rows.length < Number(grid.ariaRowCount)) {
                scroller.scrollTop = rows.length * ROW_HEIGHT;
                scroller.dispatchEvent(new Event("scroll"));
                const first = Math.floor(scroller.scrollTop / ROW_HEIGHT);
                scroller.querySelectorAll("[role=row]").forEach((row, i) => {
                    rows[first + i] = Object.fromEntries(
                        titles.map((title, at) => [title, textOf(row.children[at])]),
                    );
                });
            }
            scroller.scrollTop = top;
            scroller.dispatchEvent(new Event("scroll"));
            return rows;
        });
    }

    /** The side panel's list under a heading, as names with their exact amounts. */
    async list(heading) {
        const entries = await this.page
            .locator(`.panel section[aria-label="${heading}"] .entry`)
            .evaluateAll((all) =>
                all.map((entry) =>
                    [...entry.querySelectorAll("[title]")].map((part) => part.title),
                ),
            );
        return entries.map(([name, amount]) => [name, numberIn(amount)]);
    }

    /** How many of a canvas's pixels have the color of one of these CSS variables. */
    pixelsOf(selector, ...variables) {
        return this.page
            .locator(selector)
            .first()
            .evaluate((canvas, names) => {
                const style = getComputedStyle(document.body);
                const colors = names.map((name) =>
                    parseInt(style.getPropertyValue(`--${name}`).slice(1), 16),
                );
                const { data } = canvas
                    .getContext("2d")
                    .getImageData(0, 0, canvas.width, canvas.height);
                const isNear = (color, at) =>
                    [16, 8, 0].every(
                        (shift, i) => Math.abs(((color >> shift) & 255) - data[at + i]) <= 3,
                    );
                let count = 0;
                for (let at = 0; at < data.length; at += 4)
                    if (data[at + 3] > 0 && colors.some((color) => isNear(color, at))) count++;
                return count;
            }, variables);
    }

    /** Where, as shares of its width, a canvas's row of pixels changes between two wide colors. */
    edgesAlong(selector, y) {
        return this.page.locator(selector).evaluate((canvas, row) => {
            const pixels = new Uint32Array(
                canvas.getContext("2d").getImageData(0, row, canvas.width, 1).data.buffer,
            );
            const isWide = (x) => pixels.subarray(x, x + 10).every((pixel) => pixel === pixels[x]);
            const wide = [...pixels.keys()].filter((x) => x + 10 < pixels.length && isWide(x));
            return wide
                .filter((x, i) => i > 0 && pixels[x] !== pixels[wide[i - 1]])
                .map((x) => x / canvas.width);
        }, y);
    }

    /** The bounds of what a canvas has drawn: left and right as shares, top and bottom in pixels. */
    inkOf(selector) {
        return this.page.locator(selector).evaluate((canvas) => {
            const { width, height } = canvas;
            const pixels = new Uint32Array(
                canvas.getContext("2d").getImageData(0, 0, width, height).data.buffer,
            );
            const inked = [...pixels.keys()].filter((at) => pixels[at]);
            const columns = inked.map((at) => (at % width) / width);
            return {
                left: Math.min(...columns),
                right: Math.max(...columns),
                top: inked[0] / width,
                bottom: inked.at(-1) / width,
            };
        });
    }

    /**
     * The boxes of a chart of one thread, row by row, as the arrow keys reach them and the line under
     * the chart describes them. The keys are sent from inside the page, because there are hundreds.
     */
    everyBoxOfTheChart() {
        return this.page.evaluate(() => {
            const press = (key) => {
                document.activeElement.dispatchEvent(
                    new KeyboardEvent("keydown", { key, bubbles: true }),
                );
                const line = document.querySelector(".chosen-box");
                const facts = Object.fromEntries(
                    [...line.querySelectorAll("dt")].map(({ textContent, nextSibling: value }) => [
                        textContent,
                        value.querySelector("[title]")?.title ?? value.textContent,
                    ]),
                );
                const [from, length] = [facts.From, facts.For ?? facts["Seen here for"]].map(
                    (text) => Number(text.replace(/\D/g, "")),
                );
                return { ...facts, title: line.firstChild.textContent, from, to: from + length };
            };
            const along = (key) => {
                const boxes = [press(key)];
                for (let box; (box = press(key)).from !== boxes.at(-1).from;) boxes.push(box);
                return boxes;
            };
            const rows = [];
            for (let hasDescended = press("ArrowDown"); hasDescended;) {
                const leftmost = along("ArrowLeft").at(-1);
                const others = along("ArrowRight").filter(({ from }) => from !== leftmost.from);
                rows.push([leftmost, ...others]);
                const row = document.querySelector(".chosen-box").ariaLabel;
                const descends = () =>
                    press("ArrowDown") && document.querySelector(".chosen-box").ariaLabel !== row;
                hasDescended = rows.at(-1).some(() => descends() || !press("ArrowLeft"));
            }
            return rows;
        });
    }

    async visitEveryTab() {
        for (const tab of await this.page.getByRole("tab").all()) {
            await tab.click();
            await this.settle();
        }
    }
}
