// How much time each event stands for, where it is drawn against time.
import { once } from "./memo.js";
import { amountsOf, recording, tables } from "./recording.js";

/** Samples are jittered, so a gap of up to this many periods is still a thread at work. */
const LONGEST_GAP = 2;

export const samples = amountsOf(recording.weights[0]);

/**
 * From each sample to the next on its CPU. Without context switches, it must also be of the same
 * thread, because some files put all threads on CPU 0.
 */
function measureGaps() {
    const [time, thread, cpu] = [
        samples.numbers("time"),
        samples.indexes("thread"),
        samples.indexes("cpu"),
    ];
    const stride = tables.runs.rows > 0 ? 0 : recording.cpuCount;
    const next = new Float64Array(recording.threads.length * stride + recording.cpuCount).fill(
        Infinity,
    );
    const gaps = new Float64Array(samples.rows);
    for (let row = samples.rows - 1; row >= 0; row--) {
        const owner = thread[row] * stride + cpu[row];
        gaps[row] = next[owner] - time[row];
        next[owner] = time[row];
    }
    return gaps;
}

/** For a file that does not give its rate: the median gap. @param {Float64Array} gaps */
function guessPeriod(gaps) {
    const amount = samples.numbers("amount");
    const known = gaps.map((gap, row) => gap / amount[row]).filter((gap) => gap && gap < Infinity);
    return known.sort()[known.length >> 1] ?? Math.max(recording.duration, 1);
}

export const sampleLengths = once(() => {
    const amount = samples.numbers("amount");
    if (!recording.hasTime) return amount;
    const lengths = measureGaps();
    const period = recording.samplePeriod || guessPeriod(lengths);
    for (let row = 0; row < lengths.length; row++)
        if (lengths[row] > LONGEST_GAP * period * amount[row]) lengths[row] = period * amount[row];
    return lengths;
});

/** Null where the weight's events take no time. @param {import("./recording.js").Weight} weight */
export function lengthsOf(weight) {
    if (weight === recording.weights[0]) return sampleLengths();
    return weight.unit === "ns" ? amountsOf(weight).numbers("amount") : null;
}
