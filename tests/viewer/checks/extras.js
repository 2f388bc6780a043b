// Providers, probes, counters and traced calls, from a dump whose every value is known.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { chartRow } from "./driver.js";
import { pageOf, written } from "./recordings.js";

const DEFINITION = "Shop/Sale:1:4 count:u change:i token:x paid:b price:f item:s";

/** A dump holds the bits of a double. */
const TWO_AND_A_HALF = 0x4004000000000000n;

function extras() {
    const at = (time) => `"pid": 7, "tid": 7, "cpu": 0, "time_ns": ${time}, "timestamp": 0`;
    const event = (time, fields) => `{${fields}, ${at(time)}, "stack": [4096]}`;
    const probe = (time, duration) =>
        event(
            time,
            `"type": "probe", "function": "lookup", "function_index": 2, "arguments": [1, 2], "result": -2, "duration_ns": ${duration}`,
        );
    const reading = (time, isBaseline, scale) =>
        `{"type": "run_time", "baseline": ${isBaseline}, "total_ns": ${900 * scale}, "total_overhead_ns": 0,
          "switches": ${3 * scale}, "faults": ${4 * scale}, "syscalls": ${5 * scale},
          "instructions": ${600 * scale}, "cycles": ${700 * scale}, ${at(time)}, "after": ${isBaseline ? 0 : 5}}`;
    const sale = `"type": "provider", "definition": "${DEFINITION}", "definition_index": 1, "fields":
        {"count": 18446744073709551615, "change": -5, "token": 255, "paid": true, "price": ${TWO_AND_A_HALF}, "item": "<tea>"}`;
    return written(
        "extras.json",
        `{"strings": ["", "${DEFINITION}", "lookup"],
          "sonde": {"version": 1, "word_size": 8, "ticks_per_second": 1000000000, "start_ns": 1000,
                    "stop_ns": 2000, "cpus": 1, "marks": [${reading(1000, true, 0)}, ${reading(2000, false, 1)}]},
          "events": [${event(1000, `"type": "sample"`)}, ${probe(1100, 400)}, ${probe(1200, 100)},
                     ${probe(1700, 200)}, ${event(1950, sale)}]}`,
    );
}

export async function providerFieldsKeepTheirTypes(driver) {
    await driver.open(pageOf(extras()), "view=events&search=<tea>");
    assert.deepEqual(
        (await driver.rows("Events")).map((row) => row.Type),
        ["Shop/Sale"],
    );
    const shown = (await driver.text(".panel .facts")).replaceAll("\n", " ");
    assert.match(
        shown,
        /count 18446744073709551615 change -5 token 0xff paid true price 2.5 item <tea>/,
    );
    assert.ok((await driver.pixelsOf(".timeline .stage canvas", "mark")) > 0);
}

export async function probesShowTheirDurations(driver) {
    await driver.open(pageOf(extras()), "view=latency");
    const [row] = await driver.rows("Latency");
    assert.deepEqual(
        [row.Name, row.Type, row.Count, row.Total, row.Median, row.Longest],
        ["lookup", "probe", "3", "700 ns", "200 ns", "400 ns"],
    );
    assert.deepEqual(await driver.page.locator(".bucket").allTextContents(), [
        "< 128 ns1",
        "< 256 ns1",
        "< 512 ns1",
    ]);
    assert.ok((await driver.pixelsOf(".timeline .stage canvas", "probe")) > 0);
    await driver.tab("Flame graph");
    await driver.choose("Weight", "probe");
    assert.equal(await driver.whole(), 3);
}

export async function threadsShowTheirCounters(driver) {
    await driver.open(pageOf(extras()), "view=threads");
    const [row] = await driver.rows("Threads");
    assert.deepEqual(
        [row["On a CPU"], row.Switches, row.Faults, row.Syscalls, row.Instructions, row.Cycles],
        ["900 ns", "3", "4", "5", "600", "700"],
    );
}

/** The probed calls stand in for a trace's, all as calls of function 0. */
export async function theChartDrawsExactCalls(driver) {
    const page = readFileSync(new URL(pageOf(extras())), "utf8").replace(
        /^\{"processes".*$/m,
        (json) => {
            const data = JSON.parse(json);
            const { rows, columns } = data.tables.probes;
            data.tables.calls = { rows, columns: { ...columns, name: columns.cpu } };
            return JSON.stringify(data).replaceAll("<", "\\u003c");
        },
    );
    await driver.open(pathToFileURL(written("traced.html", page)).href, "view=chart");
    const lengthAt = async (share, depth) =>
        (await driver.tipAt("canvas.chart", share, chartRow(depth)))?.Exactly;
    assert.deepEqual(
        [
            await lengthAt(0.25, 0),
            await lengthAt(0.25, 1),
            await lengthAt(0.6, 0),
            await lengthAt(0.8, 0),
        ],
        ["400 ns", "100 ns", undefined, "200 ns"],
    );
}
