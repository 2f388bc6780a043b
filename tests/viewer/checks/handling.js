// Mouse, keys, themes and the state in the address.
import assert from "node:assert/strict";
import { chartRow, FLAME_ROW, numberIn } from "./driver.js";
import { demo, pageOf, written } from "./recordings.js";

const TRACKS = ".timeline .stage canvas";
const shadesOf = (side) => [0, 1, 2, 3].map((shade) => `${side}-${shade}`);

/** In time order, and 100 samples in all. */
const story = () =>
    pageOf(
        written("story.txt", "main;parse 20\nmain;solve;step 50\nmain;print;sys_write_[k] 30\n"),
    );

const flameTitle = async (driver, share, depth) =>
    (await driver.tipAt("main canvas", share, (depth + 0.5) * FLAME_ROW))?.title;

export async function flameGraphZoomsAndBackReturns(driver) {
    await driver.open(story());
    assert.deepEqual(
        [
            await flameTitle(driver, 0.45, 2),
            await flameTitle(driver, 0.55, 2),
            await flameTitle(driver, 0.9, 2),
        ],
        ["solve", "print", "parse"],
    );
    await driver.clickAt("main canvas", 0.55, 2.5 * FLAME_ROW);
    assert.equal(await flameTitle(driver, 0.05, 3), "sys_write");
    assert.equal(await driver.text(".panel h2"), "print");
    await driver.page.goBack();
    await driver.settle();
    assert.equal(await flameTitle(driver, 0.05, 3), "step");
    await driver.page.goForward();
    await driver.settle();
    assert.equal(await flameTitle(driver, 0.05, 3), "sys_write");
}

export async function kernelFramesHaveTheirOwnColor(driver) {
    for (const theme of ["light", "dark"]) {
        await driver.open(story(), `theme=${theme}`);
        const kernel = await driver.pixelsOf("main canvas", ...shadesOf("kernel"));
        const user = await driver.pixelsOf("main canvas", ...shadesOf("user"));
        assert.ok(Math.abs(kernel / user - 30 / 250) < 0.02, `${kernel} to ${user}`);
    }
}

export async function searchMarksBoxesAndNarrowsLists(driver) {
    await driver.open(story());
    assert.equal(await driver.pixelsOf("main canvas", "found"), 0);
    await driver.press("/");
    await driver.page.keyboard.type("WRITE");
    assert.equal((await driver.stateWith("search")).view, undefined);
    await driver.settle();
    assert.match(await driver.text("main .summary"), /30\.0% in what the search finds/);
    assert.ok((await driver.pixelsOf("main canvas", "found")) > 1000);
    await driver.tab("Call tree");
    assert.deepEqual(
        (await driver.rows("Call tree")).map((row) => row.Function),
        ["main", "print", "sys_write"],
    );
    await driver.tab("Functions");
    assert.deepEqual(
        (await driver.rows("Functions")).map((row) => row.Function),
        ["sys_write"],
    );
}

export async function flameChartKeepsTimeOrderAndZooms(driver) {
    await driver.open(story(), "view=chart");
    const titleAt = async (share) =>
        (await driver.tipAt("canvas.chart", share, chartRow(1)))?.title;
    assert.deepEqual(
        [await titleAt(0.1), await titleAt(0.5), await titleAt(0.9)],
        ["parse", "solve", "print"],
    );
    await driver.clickAt("canvas.chart", 0.5, chartRow(1), 2);
    assert.equal((await driver.state()).range, "20-70");
    await driver.drag("canvas.chart", 0.3, 0.5);
    assert.equal((await driver.state()).range, "10-60");
    assert.equal(await titleAt(0.1), "parse");

    await driver.open(story(), "view=chart");
    await driver.point("canvas.chart", 0.5, 100);
    await driver.page.keyboard.down("Control");
    await driver.page.mouse.wheel(0, -100);
    const [from, to] = (await driver.stateWith("range")).range.split("-").map(Number);
    assert.ok(from > 10 && to < 90 && Math.abs(from + to - 100) <= 2, `${from}-${to}`);
}

export async function functionsSortByAnyColumn(driver) {
    await driver.open(story(), "view=functions");
    const names = async () => (await driver.rows("Functions")).map((row) => row.Function).join();
    assert.match(await names(), /^step,sys_write,parse,/);
    await driver.page.getByRole("button", { name: /^Total$/ }).click();
    assert.match(await names(), /^main,/);
    await driver.page.getByRole("button", { name: "Function" }).click();
    assert.equal(await names(), "main,parse,print,solve,step,sys_write");
    await driver.page.getByRole("button", { name: "Function" }).click();
    assert.equal(await names(), "sys_write,step,solve,print,parse,main");
}

export async function keysReachEverything(driver) {
    await driver.open(story());
    await driver.press("1", "ArrowDown", "ArrowDown", "ArrowRight", "Enter");
    assert.equal(await driver.text(".panel h2"), "print");
    assert.equal(await flameTitle(driver, 0.05, 2), "print");
    await driver.press("Escape", "i");
    assert.equal(await flameTitle(driver, 0.05, 1), "step");
    await driver.press("i", "3", "ArrowDown", "ArrowLeft");
    assert.equal((await driver.rows("Call tree")).length, 1);
    await driver.press("ArrowRight", "+");
    assert.equal((await driver.stateWith("range")).range, "25-75");
    await driver.press("z");
    assert.equal((await driver.state()).zoom, "25-75");
    await driver.press("?");
    assert.match(await driver.text("dialog"), /Open a view/);

    await driver.open(pageOf(demo()));
    await driver.press("w");
    assert.match(await driver.text("main .summary"), /time waiting/);
}

export async function themeFollowsTheSystemUntilChosen(driver) {
    const background = () =>
        driver.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    await driver.page.emulateMedia({ colorScheme: "dark" });
    await driver.open(story());
    assert.ok(numberIn((await background()).split(",")[0]) < 50);
    await driver.press("t");
    assert.equal(await background(), "rgb(255, 255, 255)");
}

export async function aLinkShowsTheSameThing(driver) {
    await driver.open(pageOf(demo()));
    await driver.selectRange(0.2, 0.7);
    await driver.page.locator("[data-track=p0]").click();
    await driver.choose("Weight", "syscall-time");
    await driver.clickAt("main canvas", 0.05, 3.5 * FLAME_ROW);
    const look = () =>
        driver.page.evaluate(() => [
            document.body.innerText,
            document.querySelector("main canvas").toDataURL(),
        ]);
    await driver.page.mouse.move(0, 0);
    const before = await look();
    await driver.page.reload();
    await driver.settle();
    assert.deepEqual(await look(), before);
}

export async function aMistypedLinkShowsTheUsualThing(driver) {
    const keys = [
        "view",
        "weight",
        "range",
        "zoom",
        "tracks",
        "side",
        "focus",
        "func",
        "row",
        "kind",
        "sort",
    ];
    await driver.open(story(), keys.map((key) => `${key}=__proto__`).join("&"));
    assert.equal(await driver.whole(), 100);
    await driver.open(
        pageOf(demo()),
        "range=9-3&zoom=99999999999999-999999999999999&func=99999&tracks=t999&row=99999999",
    );
    await driver.visitEveryTab();
}

export async function timelineShowsEverySortOfEvent(driver) {
    await driver.page.setViewportSize({ width: 1366, height: 1600 });
    await driver.open(pageOf(demo()));
    for (const color of [
        "user",
        "kernel",
        "running",
        "preempted",
        "blocked",
        "syscall",
        "fault",
        "mark",
        "span",
        "heap-area",
    ])
        assert.ok((await driver.pixelsOf(TRACKS, color)) > 0, `no ${color}`);
    assert.equal(await driver.pixelsOf(TRACKS, "loss"), 0);
    assert.match(await driver.text(".labels"), /CPU 0[^]*demo[^]*Heap of demo[^]*Kernel heap/);
    assert.match((await driver.tipAt(TRACKS, 0.5, 15)).title, /^Sample in/);
    assert.match((await driver.tipAt(TRACKS, 0.5, 25)).title, /^Running demo/);
}

export async function theLongestCallCanBeSelected(driver) {
    await driver.open(pageOf(demo()), "view=latency&row=span:draw");
    const longest = (await driver.rows("Latency")).find((row) => row.Name === "draw").Longest;
    await driver.page.getByRole("button", { name: "Select the longest" }).click();
    const after = (await driver.rows("Latency")).find((row) => row.Name === "draw");
    assert.deepEqual([after.Count, after.Total], ["1", longest]);
}
