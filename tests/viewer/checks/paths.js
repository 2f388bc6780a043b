// From a symptom to its cause: links, the search, the address and the keyboard.
import assert from "node:assert/strict";
import { chartRow, FLAME_ROW, numberIn } from "./driver.js";
import { branchTrace, copies, demo, eventsOf, pageOf, report, written } from "./recordings.js";

const namesIn = async (driver, label) => (await driver.rows(label)).map((row) => row.Function);

export async function theLongestLeadsToItsEvent(driver) {
    const events = eventsOf(demo());
    const longest = (some) =>
        some.filter((event) => event.duration_ns).sort((a, b) => b.duration_ns - a.duration_ns)[0];
    const write = longest(events.filter((event) => event.type === "syscall" && event.number === 1));
    const wait = longest(events.filter((event) => event.type === "context_switch"));
    const end = longest(
        events.filter((event) => event.type === "signpost" && event.name === "draw"),
    );
    const begin = events.find(
        (event) => event.type === "signpost" && event.time === end.time - end.duration_ns,
    );
    for (const [search, event, duration] of [
        ["write", write, write.duration_ns],
        ["wait", wait, wait.duration_ns],
        ["draw", begin, end.duration_ns],
    ]) {
        await driver.open(pageOf(demo()), `view=latency&search=${search}&sort=-Longest`);
        await driver.page.locator("main .grid .link").first().click();
        const state = await driver.state();
        assert.deepEqual(
            [state.view, state.range],
            ["events", `${event.time}-${event.time + duration + 1}`],
        );
        assert.ok((await driver.text(".panel h2")).startsWith(event.type));
        assert.deepEqual(
            (await driver.page.locator(".stack-frame .name").allTextContents()).reverse(),
            event.path,
        );
        assert.ok(await driver.page.locator(".pin").isVisible());
    }
}

export async function aMarkInTheTimelineLeadsToItsEvent(driver) {
    await driver.open(pageOf(demo()));
    await driver.clickAt(".timeline .stage canvas", 0.5, 15, 2);
    assert.equal(await driver.text(".panel h2"), "sample");
}

export async function sourceOpensAtTheHottestLine(driver) {
    await driver.page.setViewportSize({ width: 1366, height: 480 });
    await driver.open(pageOf(copies()), "view=source");
    await driver.choose("Function", { label: "assemble" });
    await driver.tab("Threads");
    await driver.tab("Source");
    const chosen = async (label) =>
        numberIn(await driver.text(`[aria-label="${label}"] [aria-selected=true] > :first-child`));
    const [line, instruction] = [await chosen("Source"), await chosen("Disassembly")];
    const totals = async (label) => (await driver.rows(label)).map((row) => numberIn(row.Total));
    assert.equal(line, Math.max(...(await totals("Source"))));
    assert.ok(instruction > 0);

    await driver.search("stir(turns)");
    await driver.press("Enter");
    const inlined = await driver.page
        .locator('[aria-label="Disassembly"] [aria-selected=true]')
        .innerText();
    assert.match(inlined, /^\d+\s[^]*inlined stir/);
}

export async function anInlinedFunctionCanBeFound(driver) {
    await driver.open(pageOf(copies()), "view=functions&search=stir");
    assert.deepEqual(await namesIn(driver, "Functions"), ["assemble"]);
    const share = parseFloat(await driver.text("main .summary .key"));
    const whole = report(copies()).functions.find(({ name }) => name === "assemble");
    assert.ok(share > 0 && share < 50 * whole.total_share, `${share}`);
    await driver.open(pageOf(copies()), "view=source");
    await driver.choose("Function", { label: "stir, inlined in assemble" });
    assert.match(await driver.text('[aria-label="Source"] [aria-selected=true]'), /stir\(turns\)/);
}

export async function eventsSortAndShowTheirWeights(driver) {
    const syscalls = eventsOf(demo()).filter(
        (event) => event.type === "syscall" && event.duration_ns,
    );
    await driver.open(pageOf(demo()), "view=events");
    await driver.chooseKind("syscall");
    await driver.page.getByRole("button", { name: "Weight" }).click();
    assert.equal(
        numberIn(
            await driver.page.locator("main .stage [title$=' ns']").first().getAttribute("title"),
        ),
        Math.max(...syscalls.map((event) => event.duration_ns)),
    );

    await driver.open(pageOf(demo()), "view=events");
    await driver.chooseKind("context_switch");
    const first = eventsOf(demo()).find(({ type }) => type === "context_switch");
    const resumed = /resumed at\s+([\d.]+) ms/.exec(await driver.text(".panel .facts"))[1];
    assert.equal(Math.round(resumed * 1e6), first.time + first.duration_ns);
    await driver.chooseKind("filesystem");
    assert.match(await driver.text(".panel .facts"), /^operation\s[^]*\spath\s[^]*\sduration\s/);
    assert.doesNotMatch(await driver.text("main"), /fs_event_type|durationNs|_ptr/);
}

export async function eventsAreFoundByNumberAddressAndError(driver) {
    const events = eventsOf(copies());
    const countOf = async (search, kind) => {
        await driver.open(pageOf(copies()), `view=events&search=${search}`);
        await driver.chooseKind(kind);
        return numberIn(await driver.text("main .summary"));
    };
    const missing = events.filter(({ type, result }) => type === "syscall" && result === -2).length;
    assert.ok(missing > 0);
    assert.equal(await countOf("-2", "syscall"), missing);
    assert.equal(await countOf("ENOENT", "syscall"), missing);
    assert.match(await driver.text(".panel .facts"), /result\s+-2 ENOENT/);
    const address = BigInt(events.find(({ type }) => type === "page_fault").address);
    const faults = events.filter(
        (event) => event.type === "page_fault" && BigInt(event.address) === address,
    );
    assert.equal(await countOf(`0x${address.toString(16)}`, "page_fault"), faults.length);
}

/** Two matches that are far narrower than a pixel, one of them far down. */
function needles() {
    const deep = Array.from({ length: 80 }, (_, i) => `level${i}`).join(";");
    const lines = [
        "main;big 400000",
        `main;${deep};needle_one 1`,
        "main;other 300000",
        "main;small;needle_two 2",
    ];
    return pageOf(written("needles.txt", `${lines.join("\n")}\n`));
}

export async function everyMatchIsVisibleAndCanBeSteppedTo(driver) {
    for (const [fragment, chosen] of [
        ["view=flame", ".panel h2"],
        ["view=flame&inverted=1", ".panel h2"],
        ["view=chart", ".chosen-box strong"],
        ["view=tree", "[aria-selected=true] .name"],
        ["view=functions", "[aria-selected=true] .name"],
    ]) {
        await driver.open(needles(), fragment);
        await driver.search("needle_*");
        const isDrawn = /flame|chart/.test(fragment);
        const found = () => driver.pixelsOf("main .stage canvas", "found");
        assert.ok(!isDrawn || (await found()) >= 40, fragment);
        assert.equal(await driver.text(".matches"), "2 matches");
        const met = [];
        for (const step of [1, 2]) {
            await driver.press("Enter");
            assert.equal(await driver.text(".matches"), `${step} of 2`);
            assert.ok(!isDrawn || (await found()) >= 400, fragment);
            met.push(await driver.text(chosen));
        }
        assert.deepEqual(met.sort(), ["needle_one", "needle_two"], fragment);
    }
}

export async function theSearchTakesTheCommandLinesPatterns(driver) {
    const names = ["sys_read", "sys_write", "do_sys_read", "operator[]", "a.b", "axb"];
    const file = written("patterns.txt", names.map((name) => `${name} 1\n`).join(""));
    await driver.open(pageOf(file), "view=functions");
    for (const pattern of [
        "sys_*",
        "*_rea?",
        "sys_[!r]*",
        "[a-d]*",
        "operator[]",
        "a.b",
        "?[.]b",
    ]) {
        await driver.search(pattern);
        assert.deepEqual(
            (await namesIn(driver, "Functions")).sort(),
            report(file, "--function", pattern)
                .functions.map(({ name }) => name)
                .sort(),
            pattern,
        );
    }
}

export async function aBranchTraceIsReachableBesideOtherEvents(driver) {
    for (const weight of ["samples", "syscall-time"]) {
        await driver.open(pageOf(branchTrace()), `view=latency&weight=${weight}&search=fibonacci`);
        const call = (await driver.rows("Latency")).find(
            (row) => row.Type === "call" && row.Name === "fibonacci",
        );
        assert.equal(numberIn(call.Count), 5 * 177);
        await driver.page.locator("main .row", { hasText: call.Count }).locator(".link").click();
        await driver.search("");
        const tips = [];
        for (let depth = 0; depth < 6; depth++)
            tips.push(await driver.tipAt("canvas.chart", 0.5, chartRow(depth)));
        assert.equal(tips.find((tip) => tip?.title === "fibonacci").Exactly, call.Longest);
    }
}

export async function openRowsAreInTheAddress(driver) {
    await driver.open(pageOf(demo()), "view=tree");
    const usual = await namesIn(driver, "Call tree");
    await driver.page.locator("main .scroller").focus();
    await driver.press("Home", "*", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowLeft");
    const chosen = await namesIn(driver, "Call tree");
    assert.notDeepEqual(chosen, usual);
    await driver.page.reload();
    await driver.settle();
    assert.deepEqual(await namesIn(driver, "Call tree"), chosen);
}

export async function theRangeIsCopiedAsOptions(driver) {
    await driver.open(pageOf(demo()));
    const options = await driver.selectRange(0.2, 0.7);
    await driver.page.getByRole("button", { name: "Copy times" }).click();
    assert.equal(await driver.page.getByLabel("Exact times").inputValue(), options.join(" "));
    await driver.page.getByRole("searchbox").focus();
    await driver.press("Control+v");
    assert.equal(await driver.page.getByRole("searchbox").inputValue(), options.join(" "));
}

export async function theKeyboardKeepsItsFocus(driver) {
    const focused = () =>
        driver.page.evaluate(() => document.activeElement.getAttribute("aria-label"));
    await driver.open(pageOf(demo()));
    await driver.page.getByLabel("Side").focus();
    await driver.choose("Side", "user");
    assert.equal(await focused(), "Side");
    await driver.press("4");
    assert.equal(await focused(), "Functions");
    await driver.press("/", "e", "Enter");
    assert.equal(await focused(), "Search");
    await driver.press("Escape");
    assert.equal(await focused(), "Functions");
    await driver.press("Home", "Enter");
    assert.equal(await focused(), "Source");
    await driver.press("1", "Escape");
    await driver.page.locator(".panel .entry").first().focus();
    await driver.press("Enter");
    assert.equal(await focused(), "Flame graph");
}

export async function theKeyboardReachesEveryTrack(driver) {
    const events = Array.from(
        { length: 40 },
        (_, i) =>
            `{"type": "sample", "pid": ${i + 1}, "tid": ${i + 1}, "timestamp": ${i}, "stack": [4096]}`,
    );
    await driver.open(pageOf(written("crowd.json", `{"strings": [], "events": [${events}]}`)));
    await driver.press("g");
    for (let i = 0; i < 30; i++) await driver.page.keyboard.press("ArrowDown");
    await driver.press("Enter");
    assert.equal((await driver.state()).tracks, "p29");
    await driver.press("End", "Enter");
    assert.equal((await driver.state()).tracks, "p39");
    await driver.press("g", "ArrowDown");
    assert.equal((await driver.tipAt("main canvas", 0.5, 1.5 * FLAME_ROW)).Total, "1");
}

export async function namesStayReadableInANarrowWindow(driver) {
    for (const width of [800, 960]) {
        await driver.page.setViewportSize({ width, height: 700 });
        for (const [view, title] of Object.entries({
            tree: "Function",
            functions: "Function",
            source: "Instruction",
            events: "Details",
            latency: "Name",
            files: "Path",
            threads: "Thread",
        })) {
            await driver.open(pageOf(demo()), `view=${view}`);
            const box = await driver.page
                .getByRole("columnheader", { name: new RegExp(`^${title}`) })
                .boundingBox();
            assert.ok(
                box.width >= 150 && box.x + 150 <= width,
                `${view} at ${width}: ${JSON.stringify(box)}`,
            );
            assert.equal(
                await driver.page.evaluate(() => document.documentElement.scrollWidth),
                width,
            );
        }
    }
}
