// Recordings of somebody's own machine: exact counts, and runs that crashed.
import assert from "node:assert/strict";
import { FLAME_ROW, numberIn } from "./driver.js";
import { eventsOf, fragile, pageOf, report } from "./recordings.js";

const trace = () => fragile("trace", "work", "--expect", "ready> ");

export async function aTraceShowsCallsAndNoErrorBars(driver) {
    const events = eventsOf(trace());
    const of = (type, name) =>
        events.filter((event) => event.type === type && event.path.at(-1) === name);
    await driver.open(pageOf(trace()), "view=functions");
    const rows = await driver.rows("Functions");
    assert.ok(rows.length > 3);
    for (const row of rows) {
        const sum = (key) =>
            of("counted_stack", row.Function).reduce((total, event) => total + event[key], 0);
        assert.deepEqual(
            [numberIn(row.Self), numberIn(row.Calls)],
            [sum("instructions"), sum("calls")],
            row.Function,
        );
        const cost = of("call_costs", row.Function).find(
            (each) => each.of === "call" && each.finished > 0,
        );
        if (cost)
            assert.deepEqual(
                [numberIn(row["Per call"]), numberIn(row.Most)],
                [cost.median, cost.most],
            );
    }
    await driver.clickAt("main .stage", 0.5, 10);
    assert.match(await driver.text(".panel .facts"), /Calls\s+\d/);
    assert.doesNotMatch(await driver.text("main"), /±/);

    const dearest = of("call_costs", rows.find((row) => row.Most).Function)[0];
    await driver.page.locator("main .grid .link").first().click();
    assert.equal(
        (await driver.state()).range.split("-")[0],
        String(dearest.dearest_ns - dearest.time_ns + dearest.time),
    );
    assert.deepEqual(
        (await driver.page.locator(".stack-frame .name").allTextContents()).reverse(),
        dearest.path,
    );
}

export async function aPartOfATraceIsSaidToBeEstimated(driver) {
    await driver.open(pageOf(trace()));
    const whole = await driver.whole();
    assert.doesNotMatch(await driver.text("main .summary"), /estimated/);
    const [, from, , until] = await driver.selectRange(0.25, 0.75);
    const assertHalfIsEstimated = async () => {
        assert.match(await driver.text("main .summary"), /estimated from [\d,]+ samples/);
        assert.ok(
            Math.abs((await driver.whole()) / whole - 0.5) < 0.1,
            `${await driver.whole()} of ${whole}`,
        );
        assert.equal(
            (await driver.tipAt("main canvas", 0.01, 1.5 * FLAME_ROW))["Calls here"],
            undefined,
        );
    };
    await assertHalfIsEstimated();
    await driver.open(pageOf(trace(), "--from", from, "--until", until), "weight=instructions");
    await assertHalfIsEstimated();
}

export async function theSourceOfATraceCountsEachInstruction(driver) {
    await driver.open(pageOf(trace()), "view=source");
    const name = await driver.text("main .summary b");
    const ran = (await driver.rows("Disassembly"))
        .filter((row) => row.Ran)
        .map((row) => [`0x${row.Address}`, numberIn(row.Ran)]);
    const counted = eventsOf(trace()).filter(
        (event) => event.type === "counted_instruction" && event.path[0] === name,
    );
    assert.ok(ran.length > 2);
    assert.deepEqual(
        ran.sort(),
        counted.map((event) => [event.stack[0].address, event.executions]).sort(),
    );
}

export async function theLastCallsClaimNoLine(driver) {
    await driver.open(pageOf(fragile("trace", "fault")));
    const calls = await driver.text('section[aria-label^="The last calls"]');
    assert.match(calls, /call to planted_fault, from obey\n/);
}

export async function aCrashedRunOpensOnItsCause(driver) {
    const file = fragile("attach", "nested");
    const crash = report(file, "--crash");
    await driver.open(pageOf(file));
    assert.ok((await driver.text("main h2")).toLowerCase().includes(crash.cause.toLowerCase()));
    const frames = driver.page.locator('section[aria-label^="CPU 0"] .stack-frame');
    const reported = crash.stacks[0].frames.filter((frame) => !frame.inlined);
    assert.deepEqual(
        await frames.locator(".name").allTextContents(),
        reported.map((frame) => frame.function),
    );
    assert.ok((await driver.page.locator(".ending .trap").count()) > 0);

    const line = await frames.first().locator("code").innerText();
    await frames.first().click();
    assert.ok((await driver.text('[aria-label="Source"] [aria-selected=true]')).includes(line));
}
