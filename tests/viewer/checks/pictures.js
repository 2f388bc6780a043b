// The page never shows what did not happen, and gives the true reason for an empty view.
import assert from "node:assert/strict";
import { chartRow, FLAME_ROW, numberIn } from "./driver.js";
import {
    copies,
    demo,
    eventsOf,
    naps,
    pageOf,
    report,
    sonde,
    told,
    written,
} from "./recordings.js";

/** One thread's samples and waits, from `sonde script`, which shares no code with the chart. */
function historyOf(file, tid) {
    const events = eventsOf(file).filter((event) => event.tid === tid);
    return {
        samples: events.filter(({ type }) => type === "sample"),
        waits: events
            .filter((event) => event.type === "context_switch" && event.duration_ns !== undefined)
            .map((wait) => ({ ...wait, from: wait.time, to: wait.time + wait.duration_ns })),
    };
}

export async function everyBarAgreesWithTheSwitchesAndSamples(driver) {
    const tid = eventsOf(naps()).find(({ type }) => type === "sample").tid;
    const { samples, waits } = historyOf(naps(), tid);
    assert.deepEqual([...new Set(waits.map(({ reason }) => reason))].sort(), [
        "blocked",
        "preempted",
    ]);
    await driver.open(pageOf(naps(), "--tid", tid), "view=chart&profiler=shown");
    await driver.page.locator("main .scroller").focus();
    const rows = await driver.everyBoxOfTheChart();

    const [states, ...calls] = rows;
    assert.deepEqual(
        states
            .filter(({ title }) => title !== "running")
            .map(({ title, from, to }) => [title, from, to]),
        waits.map(({ reason, from, to }) => [reason, from, to]),
    );
    assert.equal(calls.length, Math.max(...[...samples, ...waits].map(({ path }) => path.length)));
    calls.forEach((boxes, depth) => {
        const isIn = (box) => (event) => box.from <= event.time && event.time < box.to;
        for (const box of boxes) {
            const where = JSON.stringify({ depth, ...box });
            const overlapped = waits.filter(({ from, to }) => from < box.to && box.from < to);
            if (box["Thread is"]) {
                assert.deepEqual(
                    overlapped.map(({ from, to, reason, path }) => [from, to, reason, path[depth]]),
                    [[box.from, box.to, box["Thread is"], box.title]],
                    where,
                );
            } else {
                const inside = samples.filter(isIn(box));
                assert.equal(overlapped.length, 0, where);
                assert.equal(inside.length, numberIn(box.Samples), where);
                assert.ok(
                    inside.length > 0 && inside.every(({ path }) => path[depth] === box.title),
                    where,
                );
            }
        }
        const isWaiting = ({ time }) => waits.some(({ from, to }) => from <= time && time < to);
        for (const event of [...waits, ...samples.filter((sample) => !isWaiting(sample))])
            assert.equal(
                boxes.filter((box) => isIn(box)(event)).length,
                Number(depth < event.path.length),
            );
    });

    const crunches = calls
        .flat()
        .filter((box) => box.title === "crunch" && box.from < waits[4].from);
    assert.equal(crunches.length, 5);
    for (const { from, to } of crunches)
        assert.ok(Math.abs(to - from - 4.2e6) < 1.1e6, `${to - from}`);
}

/** Works for 4 ms of every 10, with a sample in each millisecond. */
const bursts = (withSwitches) =>
    told(
        `bursts-${withSwitches}.json`,
        [0, 10, 20].flatMap((start) => [
            ...[0, 1, 2, 3].map((ms) => [start + ms, "main;work", { type: "sample" }]),
            ...(withSwitches
                ? [
                      [
                          start + 4,
                          "main;rest",
                          {
                              type: "context_switch",
                              reason: "blocked",
                              next_tid: 0,
                              next_pid: 0,
                              resumed_ns: (start + 10) * 1e6,
                          },
                      ],
                  ]
                : []),
        ]),
    );

export async function theDrawnChartBreaksAtEveryWaitAndGap(driver) {
    for (const [hasSwitches, weight] of [
        [true, "samples"],
        [true, "waiting"],
        [false, "samples"],
    ]) {
        await driver.open(bursts(hasSwitches), `view=chart&weight=${weight}&range=0-20000000`);
        const y = chartRow(hasSwitches ? 2 : 1);
        const tips = [];
        for (const share of [0.1, 0.35, 0.6])
            tips.push(await driver.tipAt("canvas.chart", share, y));
        assert.deepEqual(
            tips.map(
                (tip) =>
                    tip && [tip.title, numberIn(tip["Seen here for"] ?? tip.For), tip["Thread is"]],
            ),
            [
                ["work", 4e6, undefined],
                hasSwitches ? ["rest", 6e6, "blocked"] : null,
                ["work", 4e6, undefined],
            ],
        );
        const edges = await driver.edgesAlong("canvas.chart", y - 7);
        assert.deepEqual(
            edges.map((share) => Math.round(20 * share)),
            [4, 10, 14],
        );
    }
}

const selfOf = (rows) => rows.reduce((sum, row) => sum + numberIn(row.Self), 0);
const reportedSelf = (file, name) =>
    report(file)
        .functions.filter((row) => row.name.startsWith(name))
        .reduce((sum, row) => sum + row.self, 0);

export async function sourceKeepsEachCopyOfAFunction(driver) {
    await driver.open(pageOf(copies()), "view=source");
    assert.match(await driver.text("main .summary"), /^Mesh::~Mesh\(\)/);
    const instructions = await driver.rows("Disassembly");
    assert.deepEqual(
        instructions.map((row) => row.Instruction).filter((text) => text.startsWith("Copy")),
        ["Copy 1 of 2", "Copy 2 of 2"],
    );
    const annotated = sonde("annotate", copies(), "Mesh::~Mesh()").matchAll(
        /^ *(\d+) +\d+ .* ([\da-f]{4,}) {2}\w/gm,
    );
    assert.deepEqual(
        instructions
            .filter((row) => row.Self)
            .map((row) => `${row.Address} ${row.Self}`)
            .sort(),
        [...annotated].map(([, self, address]) => `${address} ${self}`).sort(),
    );
    const inLoop = (await driver.rows("Source")).filter((row) =>
        /corners; i\+\+|sink \+= i/.test(row["copies.cpp"]),
    );
    assert.equal(selfOf(inLoop), reportedSelf(copies(), "Mesh::~Mesh()"));
}

export async function sourceKeepsIncludedLines(driver) {
    await driver.open(pageOf(copies()), "view=source");
    await driver.choose("Function", { label: "assemble" });
    const lines = await driver.rows("Source");
    const heading = lines.findIndex((row) =>
        /^Included from .*copies_body\.h$/.test(row["copies.cpp"]),
    );
    assert.ok(heading > 0 && selfOf(lines.slice(heading)) > selfOf(lines.slice(0, heading)));
    assert.ok(lines.slice(heading).some((row) => row["copies.cpp"].includes("sink ^= i")));
    assert.equal(selfOf(lines), reportedSelf(copies(), "assemble"));
}

export async function anEmptyViewNamesItsCause(driver) {
    const noticeOf = async (page, fragment) => {
        await driver.open(page, fragment);
        return driver.text(".notice");
    };
    const folded = pageOf(written("plain.txt", "main;parse 2\n"));
    assert.equal(
        await noticeOf(pageOf(demo(), "--function", "escape_time"), "view=files"),
        "This page has no file events: it holds only what --function 'escape_time' selects.",
    );
    assert.match(
        await noticeOf(folded, "view=files"),
        /^This recording has no file events\. Record with/,
    );
    assert.match(
        await noticeOf(pageOf(demo()), "view=files&range=0-10"),
        /^The selection has no file events/,
    );
    assert.match(await noticeOf(pageOf(demo()), "view=files&search=zzz"), /^The search finds none/);

    assert.match(
        await noticeOf(bursts(true), "weight=waiting&range=5000000-7000000"),
        /inside one, which began at 4\.00 ms and lasts 6\.00 ms/,
    );
    await driver.page.getByRole("button", { name: "Select all of it" }).click();
    assert.equal(await driver.whole(), 6e6);

    assert.equal(await noticeOf(folded, "view=tree&inverted=1&search=main"), "");
    assert.deepEqual(
        (await driver.rows("Call tree")).map((row) => row.Function),
        ["parse", "main"],
    );
    assert.match(
        await noticeOf(folded, "view=tree&inverted=1&search=zzz"),
        /^The search finds no function/,
    );

    assert.match(await noticeOf(folded, "view=source"), /^The recording has no addresses/);
    assert.match(
        await noticeOf(pageOf(demo(), "--code", 0), "view=source"),
        /written with `--code 0`/,
    );
    assert.match(await noticeOf(pageOf("bursts-true.json"), "view=source"), /--elf/);
    assert.match(await noticeOf(bursts(true), "view=source"), /^It could not be disassembled/);
}

export async function aWindowKeepsWhatBeganBeforeIt(driver) {
    const span = (phase) => ({ type: "signpost", arg1: 0, arg2: 0, phase });
    const events = [
        [0, "main", span("begin")],
        [1, "main", { type: "malloc", ptr: 64, size: 2048 }],
        ...[2, 12, 14, 16, 28].map((ms) => [ms, "main;work", { type: "sample" }]),
        [30, "main", span("end")],
    ];
    await driver.open(
        told("window.json", events, "--from", "10ms", "--until", "20ms"),
        "view=chart",
    );
    assert.match(await driver.text("main .summary"), /over 10\.0 ms$/);
    const tip = await driver.tipAt("canvas.chart", 0.05, chartRow(0));
    assert.deepEqual([tip.title, numberIn(tip.From), numberIn(tip.For)], ["Span phase", 0, 30e6]);
    assert.match(
        (await driver.tipAt(".timeline .stage canvas", 0.05, 75)).title,
        /^2\.00 KiB in use/,
    );
    const range = await driver.selectRange(0.25, 0.75);
    assert.deepEqual(
        [range[1], range[3]].map((time) => Math.round(parseInt(time) / 1e5)),
        [125, 175],
    );
}

export async function aFileListsOnlyItsOwnEvents(driver) {
    const open = (path) => ({
        type: "filesystem",
        fs_event_type: "open",
        path,
        durationNs: 5,
        result: 3,
    });
    const paths = ["/out/data", "/out/data.bak", "/out/data"];
    await driver.open(
        told(
            "files.json",
            paths.map((path, ms) => [ms, "main", open(path)]),
        ),
        "view=files",
    );
    await driver.clickAt("main .stage", 0.1, 10, 2);
    assert.deepEqual(
        (await driver.rows("Events")).map((row) => row.Time),
        ["0.000000 ms", "2.000000 ms"],
    );
}

export async function theProfilersFramesAreOneBox(driver) {
    const lines = [
        "work 50",
        "sys_write_[k];sonde_record_[k];memcpy_[k] 30",
        "sys_write_[k];profiling_hook_[k] 20",
    ];
    const page = pageOf(written("own.txt", lines.map((line) => `main;${line}\n`).join("")));
    const boxAt = async (share, depth) => {
        const tip = await driver.tipAt("main canvas", share, (depth + 0.5) * FLAME_ROW);
        return tip && `${tip.title} ${tip.Total}`;
    };
    await driver.open(page, "range=1-100");
    assert.deepEqual(
        [await boxAt(0.1, 3), await boxAt(0.45, 3), await boxAt(0.1, 4)],
        ["[profiler] 50", "[profiler] 50", null],
    );
    assert.ok((await driver.pixelsOf("main canvas", "profiler")) > 1000);
    await driver.press("i");
    assert.deepEqual([await boxAt(0.1, 1), await boxAt(0.1, 2)], ["[profiler] 50", "sys_write 50"]);
    await driver.press("i");
    await driver.page.getByRole("button", { name: "Unfold profiler" }).click();
    assert.equal(await boxAt(0.1, 4), "memcpy 30");
    await driver.open(page, "range=1-100&search=sonde_record");
    assert.equal(await boxAt(0.1, 3), "sonde_record 30");
}
