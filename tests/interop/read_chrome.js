// usage: read_chrome.js FILE stacks|slices
// Gives a trace to the engine of Chromium's DevTools. Prints the samples that it found as folded
// stacks, or its slices as "PROCESS<tab>THREAD<tab>CATEGORY<tab>NAME<tab>NANOSECONDS".
import { readFileSync } from "node:fs";
import { launchBrowser } from "../viewer/browser.js";
import { printStack } from "./folding.js";

const [path, wanted] = process.argv.slice(2);

/** Runs in DevTools' own page. */
async function parseTrace(text) {
    const engine = await import(new URL("models/trace/trace.js", globalThis.location).href);
    const model = engine.TraceModel.Model.createWithAllHandlers();
    await model.parse(JSON.parse(text).traceEvents);
    const { Meta, Renderer, Samples } = model.parsedTrace().data;
    const processName = (pid) => Meta.processNames.get(pid).args.name;

    const stacks = [];
    for (const [pid, threads] of Samples.profilesInProcess) {
        for (const { parsedProfile } of threads.values()) {
            for (const id of parsedProfile.samples) {
                const names = [];
                for (let node = parsedProfile.nodeById(id); node.parent; node = node.parent)
                    names.unshift(node.functionName + (node.url === "[kernel]" ? "_[k]" : ""));
                if (names[0] !== "(idle)") stacks.push([processName(pid), ...names]);
            }
        }
    }
    const slices = [];
    for (const [pid, { threads }] of Renderer.processes)
        for (const thread of threads.values())
            for (const { ph, cat, name, dur } of thread.entries)
                if (ph === "X")
                    slices.push([processName(pid), thread.name, cat, name, Math.round(dur * 1000)]);
    return { stacks, slices };
}

async function read(page) {
    await page.goto("devtools://devtools/bundled/inspector.html");
    return page.evaluate(parseTrace, readFileSync(path, "utf8"));
}

const browser = await launchBrowser();
const { stacks, slices } = await read(await browser.newPage()).finally(() => browser.close());
if (wanted === "stacks") for (const stack of stacks) printStack(stack, 1);
else for (const slice of slices) console.log(slice.join("\t"));
