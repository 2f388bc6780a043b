// usage: read_speedscope.js FILE stacks|spans
// Checks the file against speedscope's schema, and opens it in speedscope's page. The page then
// saves what it has understood, and that is printed as folded stacks.
import Ajv from "ajv";
import { readFileSync } from "node:fs";
import { launchBrowser } from "../viewer/browser.js";
import { printStack } from "./folding.js";

const release = new URL("../node_modules/speedscope/dist/release/", import.meta.url);
const [path, wanted] = process.argv.slice(2);
const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));

const ajv = new Ajv();
if (!ajv.validate(readJson(new URL("file-format-schema.json", release)), readJson(path)))
    throw new Error(ajv.errorsText());

async function passThroughPage(page) {
    await page.goto(new URL("index.html", release).href);
    await page.setInputFiles("input[type=file]", path);
    const [download] = await Promise.all([
        page.waitForEvent("download"),
        page.getByText("Export").click(),
    ]);
    return readJson(await download.path());
}

const browser = await launchBrowser();
const saved = await passThroughPage(await browser.newPage()).finally(() => browser.close());

for (const profile of saved.profiles) {
    if (profile.name.endsWith(": spans") !== (wanted === "spans")) continue;
    const stack = [];
    let last = 0;
    for (const { type, frame, at } of profile.events) {
        if (stack.length) printStack(stack, at - last);
        if (type === "O") stack.push(saved.shared.frames[frame].name);
        else stack.pop();
        last = at;
    }
}
