// Runs every function that the other files here export, each in a fresh tab. ONLY=PATTERN picks.
// usage: node run.js chromium|firefox
import { LAPTOP, launchBrowser } from "../browser.js";
import { Driver } from "./driver.js";
import * as edges from "./edges.js";
import * as extras from "./extras.js";
import * as handling from "./handling.js";
import * as numbers from "./numbers.js";
import * as paths from "./paths.js";
import * as pictures from "./pictures.js";
import * as traces from "./traces.js";
import * as waiting from "./waiting.js";

const only = new RegExp(process.env.ONLY ?? "");
const browser = await launchBrowser(process.argv[2]);
const context = await browser.newContext({ viewport: LAPTOP, offline: true });
context.setDefaultTimeout(Number(process.env.PATIENCE_MS ?? 60_000));

const checks = {
    ...numbers,
    ...pictures,
    ...paths,
    ...waiting,
    ...traces,
    ...handling,
    ...edges,
    ...extras,
};
for (const [name, check] of Object.entries(checks)) {
    if (!only.test(name)) continue;
    const driver = new Driver(await context.newPage());
    try {
        await check(driver);
        await driver.expectNoTrouble();
        console.log(`ok ${name}`);
    } catch (error) {
        const text = [error.stack, ...driver.troubles].join("\n").slice(0, 4000);
        console.log(`not ok ${name}\n${text.replace(/^/gm, "# ")}`);
        process.exitCode = 1;
    }
    await driver.page.close();
}
await browser.close();
