// Times a page, and speedscope on the same profile. For meta/bench/viewer.sh.
// usage: node measure.js PAGE.html DURATION_NS PROFILE.speedscope.json
import { pathToFileURL } from "node:url";
import { LAPTOP, launchBrowser } from "./browser.js";

const REPEATS = 5;
const SPEEDSCOPE = new URL("../node_modules/speedscope/dist/release/index.html", import.meta.url);
const SPEEDSCOPE_PATIENCE_MS = 180_000;

const [pagePath, duration, profilePath] = process.argv.slice(2);
const browser = await launchBrowser();
const median = (times) => times.sort((a, b) => a - b)[times.length >> 1];

/** Runs in the page: resolves once the next frame has been drawn. */
const afterFrame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));

async function openPage() {
    const page = await browser.newPage({ viewport: LAPTOP });
    page.on("pageerror", (error) => {
        throw error;
    });
    const start = performance.now();
    await page.goto(pathToFileURL(pagePath).href);
    await page.evaluate(afterFrame);
    return { page, time: performance.now() - start };
}

/** From a change of the address's fragment to the frame that shows it. */
function timeChange(page, fragment) {
    return page.evaluate(async (next) => {
        history.pushState(null, "", `#${next}`);
        const start = performance.now();
        dispatchEvent(new PopStateEvent("popstate"));
        await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
        return performance.now() - start;
    }, fragment);
}

/** Each time, it picks something else than was picked before. */
async function timePicks(page) {
    const times = [];
    for (const fragment of ["tracks=p0", "side=user", "tracks=c0", "side=kernel", "tracks=p0,c0"])
        times.push(await timeChange(page, fragment));
    return median(times);
}

/** Each change keeps nine tenths of the recording or more, and differs from the one before. */
async function timeChanges(page, prefix, duration) {
    const times = [];
    for (let i = 1; i <= REPEATS; i++) {
        const margin = Math.round((duration * i) / (20 * REPEATS));
        times.push(await timeChange(page, `${prefix}=${margin}-${duration - margin}`));
    }
    return median(times);
}

/** Clicks boxes along the second row under the root, each time from the whole graph. */
async function timeFlameZooms(page) {
    const times = [];
    for (let i = 0; i < REPEATS; i++) {
        await timeChange(page, "");
        const time = await page.locator("main canvas").evaluate(
            async (canvas, share) => {
                const { x, y, width } = canvas.getBoundingClientRect();
                const start = performance.now();
                canvas.dispatchEvent(
                    new MouseEvent("click", { clientX: x + share * width, clientY: y + 50 }),
                );
                await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
                if (!location.hash.includes("focus")) throw new Error("the click zoomed nothing");
                return performance.now() - start;
            },
            (i + 0.5) / REPEATS,
        );
        times.push(time);
    }
    return median(times);
}

async function timeSpeedscope() {
    const page = await browser.newPage({ viewport: LAPTOP });
    await page.goto(SPEEDSCOPE.href);
    const start = performance.now();
    await page.setInputFiles("input[type=file]", profilePath);
    try {
        await page.waitForFunction(() => document.title !== "speedscope", null, {
            timeout: SPEEDSCOPE_PATIENCE_MS,
        });
        await page.evaluate(afterFrame);
        return String(Math.round(performance.now() - start));
    } catch {
        return "failed";
    }
}

const loads = [];
for (let i = 0; i < REPEATS; i++) {
    const { page, time } = await openPage();
    loads.push(time);
    await page.close();
}
const { page } = await openPage();

const times = [
    median(loads),
    await timeChanges(page, "range", duration),
    await timeChanges(page, "view=chart&range", duration),
    await timeChanges(page, "inverted=1&range", duration),
    await timeChanges(page, "view=source&range", duration),
    await timeChanges(page, "view=functions&range", duration),
    await timePicks(page),
    await timeChanges(page, "zoom", duration),
    await timeFlameZooms(page),
];
await page.close();
console.log(...times.map(Math.round), await timeSpeedscope());
await browser.close();
