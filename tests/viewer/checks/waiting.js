// Interrupts, wake-ups and locks, from stories whose every figure is known.
import assert from "node:assert/strict";
import { numberIn } from "./driver.js";
import { latencyStory, pageOf, report } from "./recordings.js";

const TRACKS = ".timeline .stage canvas";
const page = (file) => pageOf(file, "--elf", `${file}.nm`);
const inversion = () => latencyStory("inversion.json", "$INVERSION");

/** How far down the timeline a track begins. */
async function topOf(driver, name) {
    const [track, canvas] = [
        driver.page.locator(".track", { hasText: name }),
        driver.page.locator(TRACKS),
    ];
    return (await track.first().boundingBox()).y - (await canvas.first().boundingBox()).y;
}

export async function eachCpuHasItsInterrupts(driver) {
    const file = latencyStory(
        "nested.json",
        "100 0 1 interrupt disk 50\n110 0 1 interrupt timer 20\n300 1 2 interrupt timer 100",
    );
    await driver.open(page(file), "view=latency&zoom=0-400000");
    const tipAt = async (cpu, microseconds, y) => {
        const tip = await driver.tipAt(
            TRACKS,
            microseconds / 400,
            (await topOf(driver, `InterruptsCPU ${cpu}`)) + y,
        );
        return tip && `${tip.title} ${tip.For}`;
    };
    assert.deepEqual(
        [
            await tipAt(0, 120, 8),
            await tipAt(0, 120, 22),
            await tipAt(1, 120, 8),
            await tipAt(1, 302, 8),
        ],
        ["Interrupt disk 50.0 µs", "Interrupt timer 20.0 µs", null, "Interrupt timer 100 µs"],
    );
    assert.deepEqual(
        (await driver.rows("Latency")).map((row) => [row.Name, numberIn(row.Total)]),
        [
            ["timer", 120_000],
            ["disk", 30_000],
        ],
    );
}

export async function manyBriefInterruptsDoNotLookLikeOneLongOne(driver) {
    const inkOf = async (file, story) => {
        await driver.open(page(latencyStory(file, story)), "zoom=0-1000000000");
        return driver.pixelsOf(TRACKS, "interrupt");
    };
    const ticks = Array.from({ length: 1000 }, (_, i) => `${i * 1000} 0 1 interrupt timer 5`);
    const brief = await inkOf("ticks.json", ticks.join("\n"));
    const long = await inkOf("storm.json", "0 0 1 interrupt timer 999000\n999000 0 1 sample");
    assert.ok(brief > 0 && brief < long / 3, `${brief} pixels against ${long}`);
}

export async function aWaitShowsWhoEndedIt(driver) {
    await driver.page.setViewportSize({ width: 1366, height: 1000 });
    await driver.open(page(inversion()), "view=chart&zoom=590000-610000");
    const [low, high] = [await topOf(driver, "low"), await topOf(driver, "high")];
    const tip = await driver.tipAt(TRACKS, 0.25, high + 5);
    assert.deepEqual(
        [tip.title, tip["Woken by"], tip["Then ready for"]],
        ["Blocked", "low (tid 1), at 601.000 µs", "3.00 µs"],
    );
    const { left, right, top, bottom } = await driver.inkOf("canvas.arrows");
    assert.deepEqual(
        [left, right].map((share) => Math.round(590 + 20 * share)),
        [601, 604],
    );
    assert.ok(
        top > low && top < low + 25 && bottom > high && bottom < high + 25,
        `${top} to ${bottom}`,
    );
}

export async function locksMatchAndLeadToTheLongestWait(driver) {
    await driver.open(page(inversion()), "view=locks");
    const [lock] = await driver.rows("Locks");
    assert.deepEqual(
        [
            lock.Lock,
            ...["Taken", "Waits", "Waited", "Held", "Longest hold"].map((title) =>
                numberIn(lock[title]),
            ),
        ],
        ["bus", 2, 1, 600_000, 680_000, 600_000],
    );
    const [{ worst_ns: longest }] = report(inversion(), "--locks").inversions;
    assert.match(
        await driver.text(".findings"),
        new RegExp(
            `^Priority inversion: high .* bus while mid .* kept low .* for ${longest / 1000} µs`,
        ),
    );
    assert.deepEqual(await driver.page.locator(".stack-frame .name").allTextContents(), [
        "in_high",
        "in_low",
    ]);
    await driver.page.locator("main .grid .link").first().click();
    assert.equal((await driver.state()).range, "20000-620001");
    assert.match(await driver.text(".panel"), /^lock[^]*high[^]*phase\s+wait[^]*in_high/);
}

export async function aDeadlockShowsItsCycle(driver) {
    const story =
        "0 0 1 taken left\n1 1 2 taken right\n5 0 1 wait right\n6 1 2 wait left\n50 0 4 sample";
    await driver.open(page(latencyStory("deadlock.json", story)), "view=locks");
    const finding = await driver.text(".findings");
    assert.match(finding, /^Deadlock:/);
    assert.match(finding, /low \(tid 1\) waits for right, which mid \(tid 2\) holds/);
    assert.match(finding, /mid \(tid 2\) waits for left, which low \(tid 1\) holds/);
}
