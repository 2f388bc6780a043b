// The page's numbers are those of `sonde report`, on real recordings.
import assert from "node:assert/strict";
import { FLAME_ROW, numberIn } from "./driver.js";
import { demo, naps, overflowing, pageOf, report, sonde, threaded, written } from "./recordings.js";

const WEIGHTS = ["samples", "waiting", "allocated", "live", "faults", "syscall-time"];

/** The same rows in any order, and some. */
function assertSameRows(shown, reported) {
    assert.ok(reported.length > 0, "the report is empty");
    assert.deepEqual(shown.map(String).sort(), reported.map(String).sort());
}

const numbersOf = (row, ...titles) => titles.map((title) => numberIn(row[title]));

async function assertFunctionsMatch(driver, file, ...options) {
    const { functions } = report(file, ...options);
    assertSameRows(
        (await driver.rows("Functions")).map((row) => [
            row.Function,
            ...numbersOf(row, "Self", "Total"),
        ]),
        functions
            .filter((row) => row.name !== "[no stack]" && row.total > 0)
            .map((row) => [row.label ?? row.name, row.self, row.total]),
    );
    assert.equal(
        await driver.whole(),
        functions.reduce((sum, row) => sum + row.self, 0),
    );
}

export async function functionsMatchForEveryWeight(driver) {
    await driver.open(pageOf(demo()), "view=functions");
    for (const weight of WEIGHTS) {
        await driver.choose("Weight", weight);
        await assertFunctionsMatch(driver, demo(), "--weight", weight);
    }
}

export async function functionsMatchInARange(driver) {
    await driver.open(pageOf(demo()), "view=functions");
    const whole = await driver.whole();
    const range = await driver.selectRange(0.25, 0.8);
    assert.ok((await driver.whole()) < 0.6 * whole);
    for (const weight of WEIGHTS) {
        await driver.choose("Weight", weight);
        await assertFunctionsMatch(driver, demo(), "--weight", weight, ...range);
    }
}

export async function functionsMatchOnOneSide(driver) {
    await driver.open(pageOf(demo()), "view=functions");
    for (const side of ["kernel", "user"]) {
        await driver.choose("Side", side);
        await assertFunctionsMatch(driver, demo(), `--${side}`);
    }
}

export async function pickedProcessesMatch(driver) {
    await driver.open(pageOf(demo()), "view=functions");
    const options = [];
    for (const id of ["p1", "p0"]) {
        const track = driver.page.locator(`[data-track=${id}]`);
        options.push("--pid", numberIn(await track.locator("small").innerText()));
        await track.click({ modifiers: ["Control"] });
        await assertFunctionsMatch(driver, demo(), ...options);
    }
}

export async function pickedThreadsAndCpusMatch(driver) {
    await driver.open(pageOf(threaded()), "view=functions&weight=syscall-time");
    for (const { cpu, total } of report(threaded(), "--weight", "syscall-time", "--by", "cpu")
        .cpus) {
        await driver.page.locator(`[data-track=c${cpu}]`).click();
        assert.equal(await driver.whole(), total);
    }
    const track = driver.page.locator("[data-track=t1]");
    const tid = numberIn(await track.locator("small").innerText());
    await track.click();
    await assertFunctionsMatch(driver, threaded(), "--weight", "syscall-time", "--tid", tid);
}

async function openWholeTree(driver) {
    await driver.page.locator("main .scroller").focus();
    await driver.press("Home", "*");
}

export async function callTreeMatches(driver) {
    await driver.open(pageOf(demo()), "view=tree");
    const range = await driver.selectRange(0.2, 0.9);
    await openWholeTree(driver);
    const { tree } = report(demo(), "--tree", ...range);
    const secondRoot = tree.findIndex((node, i) => i > 0 && node.depth === 0);
    const underFirstRoot = secondRoot < 0 ? tree : tree.slice(0, secondRoot);
    assertSameRows(
        (await driver.rows("Call tree"))
            .slice(0, underFirstRoot.length)
            .map((row) => [row.Function, ...numbersOf(row, "Self", "Total")]),
        underFirstRoot.map((node) => [node.label ?? node.name, node.self, node.total]),
    );
}

export async function invertedTreeMatches(driver) {
    await driver.open(pageOf(demo()), "view=tree");
    await driver.page.getByRole("button", { name: "Invert" }).click();
    const assertFirstRootMatches = async (...options) => {
        await openWholeTree(driver);
        const { callers } = report(demo(), "--callers", ...options);
        const firstRoot = (_, i) => i < callers.findIndex((node, at) => at > 0 && node.depth === 0);
        assertSameRows(
            (await driver.rows("Call tree"))
                .filter(firstRoot)
                .map((row) => [row.Function, numberIn(row.Total)]),
            callers.filter(firstRoot).map((node) => [node.label ?? node.name, node.total]),
        );
        return callers;
    };
    const callers = await assertFirstRootMatches();
    await driver.press("ArrowLeft");
    assertSameRows(
        (await driver.rows("Call tree")).map((row) => [row.Function, numberIn(row.Total)]),
        callers
            .filter((node) => node.depth === 0)
            .map((node) => [node.label ?? node.name, node.total]),
    );
    // The tree keeps its shape from one selection to the next.
    await assertFirstRootMatches(...(await driver.selectRange(0.2, 0.6)));
}

export async function callersAndCalleesMatch(driver) {
    await driver.open(pageOf(demo()), "view=functions");
    await driver.search("shade_rows");
    await driver.clickAt("main .stage", 0.5, 10);
    const neighbors = (nodes) =>
        nodes
            .filter((node) => node.depth === 1)
            .map((node) => [node.label ?? node.name, node.total]);
    assertSameRows(
        await driver.list("Calls"),
        neighbors(report(demo(), "--tree", "shade_rows").tree),
    );
    assertSameRows(
        await driver.list("Called by"),
        neighbors(report(demo(), "--callers", "shade_rows").callers),
    );
}

export async function flameGraphMatches(driver) {
    await driver.open(pageOf(demo()));
    const range = await driver.selectRange(0.3, 0.7);
    const { tree } = report(demo(), "--tree", ...range);
    // The heaviest call is leftmost in the graph, and first in the report.
    for (let depth = 0; tree[depth]?.depth === depth && tree[depth].total_share > 0.05; depth++) {
        const tip = await driver.tipAt("main canvas", 0.02, (depth + 1.5) * FLAME_ROW);
        // The graph sums the profiler's own frames in one box, which may outweigh their neighbours.
        if (tip.title === "[profiler]" && depth > 2) break;
        assert.deepEqual(
            [tip.title, numberIn(tip.Total)],
            [tree[depth].label ?? tree[depth].name, tree[depth].total],
        );
    }
    assert.ok(tree[2].depth === 2 && tree[2].total_share > 0.05);
}

export async function sourceLinesMatch(driver) {
    await driver.open(pageOf(demo()), "view=source");
    const range = await driver.selectRange(0.1, 0.9);
    await driver.choose("Function", { label: "escape_time" });
    const lines = await driver.rows("Source");
    assertSameRows(
        lines.filter((row) => row.Self).map((row) => numbersOf(row, "Line", "Self")),
        report(demo(), "--by", "line", ...range)
            .lines.filter((row) => row.function === "escape_time" && row.self > 0)
            .map((row) => [row.line, row.self]),
    );
    assert.ok(
        lines.some((row) => Object.values(row).some((text) => text.includes("int escape_time("))),
    );
    const selfOf = (rows) => rows.reduce((sum, row) => sum + numberIn(row.Self), 0);
    assert.equal(selfOf(await driver.rows("Disassembly")), selfOf(lines));
}

export async function latenciesMatch(driver) {
    await driver.open(pageOf(demo()), "view=latency");
    const range = await driver.selectRange(0.15, 0.85);
    const rows = await driver.rows("Latency");
    const shown = (type, ...titles) =>
        rows
            .filter((row) => row.Type === type && row.Total)
            .map((row) => [row.Name, ...numbersOf(row, ...titles)]);
    const reported = (calls, ...keys) =>
        calls
            .filter((call) => call.total_ns !== null)
            .map((call) => [call.name, ...keys.map((key) => call[key])]);
    assertSameRows(
        shown("syscall", "Count", "Errors", "Total", "Median", "99th pct.", "Longest"),
        reported(
            report(demo(), "--syscalls", ...range).syscalls,
            "count",
            "errors",
            "total_ns",
            "p50_ns",
            "p99_ns",
            "max_ns",
        ),
    );
    assertSameRows(
        shown("span", "Total", "Median", "Longest"),
        reported(report(demo(), "--spans", ...range).spans, "total_ns", "p50_ns", "max_ns"),
    );
}

export async function filesMatch(driver) {
    await driver.open(pageOf(demo()), "view=files");
    const range = await driver.selectRange(0.4, 0.95);
    assertSameRows(
        (await driver.rows("Files")).map((row) => [
            row.Path,
            ...numbersOf(row, "Opens", "Reads", "Read", "Writes", "Written", "Errors", "Time"),
        ]),
        report(demo(), "--files", ...range).files.map((file) => [
            file.path,
            file.opens,
            file.reads,
            file.bytes_read,
            file.writes,
            file.bytes_written,
            file.errors,
            file.total_ns,
        ]),
    );
}

export async function runTimesMatch(driver) {
    await driver.open(pageOf(threaded()), "view=threads");
    assertSameRows(
        (await driver.rows("Threads")).map((row) => numbersOf(row, "Tid", "On a CPU", "Profiling")),
        report(threaded(), "--stat").threads.map((row) => [row.tid, row.run_ns, row.overhead_ns]),
    );
}

export async function eventCountsMatch(driver) {
    await driver.open(pageOf(demo()), "view=events");
    const { events } = JSON.parse(sonde("info", demo(), "--json"));
    const count = async () => numberIn(await driver.text("main .summary"));
    assert.equal(
        await count(),
        Object.values(events).reduce((sum, each) => sum + each),
    );

    const range = await driver.selectRange(0.3, 0.6);
    await driver.choose("Type of event", {
        label: `syscall (${events.syscall.toLocaleString("en-US")})`,
    });
    const { syscalls } = report(demo(), "--syscalls", ...range);
    assert.equal(
        await count(),
        syscalls.reduce((sum, call) => sum + call.count, 0),
    );
    assert.match(await driver.text(".panel"), /Stack, innermost first[^]*\bmain\b/);
}

export async function trustSummaryMatches(driver) {
    await driver.open(pageOf(overflowing()));
    const { trust } = report(overflowing(), "--weight", "syscall-time");
    assert.ok(trust.lost > 0);
    await driver.page.locator(".trust").click();
    const shown = await driver.text("dialog");
    for (const sentence of [...trust.summary, ...trust.doubts])
        assert.ok(shown.includes(sentence), sentence);
    assert.ok((await driver.pixelsOf(".timeline .stage canvas", "loss")) > 0);
}

export async function differenceMatches(driver) {
    const [before, after] = [demo(2), demo(3)];
    await driver.open(pageOf(after, "--base", before));
    const [first] = JSON.parse(sonde("diff", before, after, "--json")).cost.functions;
    const [[name, growth]] = await driver.list("Grew by themselves");
    assert.equal(name, first.name);
    assert.ok(Math.abs(growth - first.change) <= 1, `${growth} is not ${first.change}`);
    const colored = (way) => driver.pixelsOf("main canvas", `${way}-0`, `${way}-1`, `${way}-2`);
    assert.ok((await colored("grew")) > 10 * (await colored("shrank")) + 1000);

    await driver.press("s");
    assert.ok((await driver.text("dialog")).includes(report(before).trust.summary.join(" ")));

    await driver.open(pageOf(before, "--base", after));
    assert.ok((await colored("shrank")) > 10 * (await colored("grew")) + 1000);
}

export async function theDifferenceGivesIntervalsAndRefusals(driver) {
    const dump = (file, lost) => {
        const sample = (ms) => ({
            type: "sample",
            pid: 1,
            tid: 1,
            time_ns: ms * 1e6,
            stack: [4097],
        });
        const marks = lost
            ? [{ ...sample(5), type: "lost", lost_type: "sample", count: lost, duration_ns: 1 }]
            : [];
        const events = Array.from({ length: 100 }, (_, ms) => sample(ms));
        return written(
            file,
            JSON.stringify({
                strings: [],
                sonde: { version: 1, word_size: 8, start_ns: 0, marks },
                events,
            }),
        );
    };
    await driver.open(pageOf(dump("lossy.json", 1), "--base", dump("whole.json", 0)));
    assert.match(
        (await driver.tipAt("main canvas", 0.5, 1.5 * FLAME_ROW)).Total,
        /^100 → 100 to 101.*leave it open/,
    );

    await driver.open(pageOf(demo(), "--base", naps()), "weight=faults");
    const refusal = await driver.text(".notice");
    assert.throws(
        () => sonde("diff", naps(), demo(), "--weight", "faults"),
        ({ stderr }) => refusal.length > 20 && stderr.includes(refusal),
    );
}
