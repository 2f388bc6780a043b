// Recordings at the edges: hostile names, huge addresses, nothing, one sample, great depth.
import assert from "node:assert/strict";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { chartRow, FLAME_ROW } from "./driver.js";
import { pageOf, sonde, written } from "./recordings.js";

const HOSTILE = [
    "</script><script>alert(1)</script>",
    "<img src=x onerror=alert(2)>",
    "<!--<script>",
    `"'&amp]]>\\`,
    "__proto__",
];
const SHOWN = [...HOSTILE, "bad\\xff\\xc3(byte"];

function hostile() {
    const lines = [...HOSTILE, "bad\xff\xc3(byte"].map((name, i) => `main;${name} ${60 - i}\n`);
    return written("<b>hostile.txt", Buffer.from(lines.join(""), "latin1"));
}

const dump = (file, ...events) => written(file, `{"strings": [], "events": [${events}]}`);

export async function namesStayTextInThePage(driver) {
    await driver.open(pageOf(hostile()), "view=functions");
    assert.deepEqual(
        (await driver.rows("Functions")).map((row) => row.Function),
        [...SHOWN, "main"],
    );
    await driver.clickAt("main .stage", 0.5, 36);
    assert.equal(await driver.text(".panel h2"), HOSTILE[1]);
    await driver.tab("Flame graph");
    assert.equal((await driver.tipAt("main canvas", 0.05, 2.5 * FLAME_ROW)).title, HOSTILE[0]);
    await driver.visitEveryTab();
    assert.equal(await driver.text("h1"), "<b>hostile.txt");
    assert.equal(await driver.page.locator("img, script, h1 b").count(), 0);
}

export async function namesOfProgramsFilesAndSpansStayText(driver) {
    const name = HOSTILE[1];
    const text = JSON.stringify(name);
    const events = [
        `"type": "process_create", "parent_pid": 0, "executable": ${text}`,
        `"type": "sample"`,
        `"type": "signpost", "arg1": 0, "arg2": 0, "phase": "begin"`,
        `"type": "filesystem", "fs_event_type": "open", "filename_index": 0, "durationNs": 5, "result": 3`,
        `"type": "signpost", "arg1": 0, "arg2": 0, "phase": "end"`,
    ].map((fields, i) => `{${fields}, "pid": 1, "tid": 1, "timestamp": ${i}, "stack": [4096]}`);
    await driver.open(
        pageOf(written("names.json", `{"strings": [${text}], "events": [${events}]}`)),
    );
    assert.ok((await driver.text(".labels")).includes(name));
    for (const tab of ["Events", "Latency", "Files", "Threads"]) {
        await driver.tab(tab);
        assert.ok((await driver.text("main .stage")).includes(name), tab);
        assert.equal(await driver.page.locator("img").count(), 0);
    }
}

export async function namesStayTextInTheSvg(driver) {
    sonde("export", hostile(), "--to", "svg", "-o", "hostile.svg");
    await driver.open(pathToFileURL(resolve("hostile.svg")).href);
    const [elements, titles] = await driver.page.evaluate(() => [
        [
            ...new Set([...document.querySelectorAll("*")].map((element) => element.localName)),
        ].sort(),
        [...document.querySelectorAll("title")].map((title) =>
            title.textContent.replace(/ \(\d+ samples.*/, ""),
        ),
    ]);
    assert.deepEqual(elements, ["g", "rect", "style", "svg", "text", "title"]);
    assert.deepEqual(titles.sort(), ["all", "main", ...SHOWN].sort());
}

export async function addressesStayExact(driver) {
    const [first, second, pointer] = [0xffffffff81000001n, 0x20000000000001n, 0xfffffffffffffffdn];
    const event = `{"type": "kmalloc", "ptr": ${pointer}, "size": 8, "pid": 1, "tid": 1, "timestamp": 1, "stack": [${first}, ${second}]}`;
    await driver.open(pageOf(dump("addresses.json", event)), "view=events");
    const shown = await driver.text(".panel");
    for (const address of [first, second, pointer])
        assert.ok(shown.includes(`0x${address.toString(16)}`), shown);
}

export async function anEmptyRecordingSaysSo(driver) {
    await driver.open(pageOf(dump("empty.json")));
    assert.equal(await driver.text(".notice"), "This recording has no samples.");
    for (const tab of await driver.page.getByRole("tab").all()) {
        await tab.click();
        assert.ok(await driver.page.locator(".notice").isVisible(), await tab.innerText());
    }
    await driver.press("w", "+", "z", "i", "1", "ArrowDown", "Enter");
    assert.doesNotMatch(await driver.text("body"), /NaN|undefined|Infinity/);
}

export async function oneSampleDraws(driver) {
    const event = `{"type": "sample", "pid": 1, "tid": 1, "timestamp": 5, "stack": [4096, 8193]}`;
    await driver.open(pageOf(dump("one.json", event)));
    assert.equal((await driver.tipAt("main canvas", 0.95, 2.5 * FLAME_ROW)).Total, "1");
    assert.ok((await driver.pixelsOf(".timeline .stage canvas", "user")) > 0);
    await driver.tab("Flame chart");
    assert.match((await driver.tipAt("canvas.chart", 0.5, chartRow(1))).title, /1000/);
    for (const tab of await driver.page.getByRole("tab").all()) {
        await tab.click();
        assert.doesNotMatch(await driver.text("body"), /NaN|undefined|Infinity/);
    }
}

export async function aStack1024DeepDraws(driver) {
    const names = Array.from({ length: 1024 }, (_, depth) => `level${depth + 1}`);
    await driver.open(pageOf(written("deep.txt", `${names.join(";")} 5\n`)));
    for (const [tab, canvas, rowsBelow] of [
        ["Flame graph", "main canvas", 0.5],
        ["Flame chart", "canvas.chart", 1],
    ]) {
        await driver.tab(tab);
        const height = await driver.page.locator("main .scroller").evaluate((scroller) => {
            scroller.scrollTop = scroller.scrollHeight;
            return scroller.clientHeight;
        });
        await driver.settle();
        assert.equal(
            (await driver.tipAt(canvas, 0.5, height - (rowsBelow + 0.5) * FLAME_ROW)).title,
            "level1024",
        );
    }
    await driver.tab("Call tree");
    assert.deepEqual(
        (await driver.rows("Call tree")).map((row) => row.Function),
        names,
    );
    const name = await driver.page.locator("main .grid .name").last().boundingBox();
    assert.ok(name.width > 50, "the deepest name is pushed out of sight");
    await driver.tab("Events");
    assert.equal(await driver.page.locator(".stack-frame").count(), 1024);
}

export async function recursionCountsOnce(driver) {
    await driver.open(
        pageOf(written("recursion.txt", "a;b;a;b;a 3\na;b 2\na;a;a 1\n")),
        "view=functions",
    );
    assert.deepEqual(
        (await driver.rows("Functions")).map((row) => [row.Function, row.Self, row.Total]),
        [
            ["a", "4", "6"],
            ["b", "2", "5"],
        ],
    );
    await driver.clickAt("main .stage", 0.5, 10);
    assert.deepEqual(await driver.list("Called by"), [
        ["b", 3],
        ["a", 1],
    ]);
    assert.deepEqual(await driver.list("Calls"), [
        ["b", 5],
        ["a", 1],
    ]);
}
