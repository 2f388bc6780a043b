// How much time each event stands for, where it is drawn against time.
import { once } from "./memo.js";
import { amountsOf, recording, tables } from "./recording.js";

/** Samples are jittered, so a gap of up to this many periods is still a thread at work. */
const LONGEST_GAP = 2;

export const samples = amountsOf(recording.weights[0]);

/**
 * From each sample to the next on its CPU. In an imported file without context switches, it must
 * also be of the same thread, because some put all threads on CPU 0.
 */
function measureGaps() {
    const [time, thread, cpu] = [
        samples.numbers("time"),
        samples.indexes("thread"),
        samples.indexes("cpu"),
    ];
    const stride = tables.runs.rows > 0 || recording.samplesEachCpu ? 0 : recording.cpuCount;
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

/** For a file that does not give its rate: the median gap. */
function guessPeriod() {
    const amount = samples.numbers("amount");
    const gaps = measureGaps().map((gap, row) => gap / amount[row]);
    const known = gaps.filter((gap) => gap && gap < Infinity);
    return known.sort()[known.length >> 1] ?? Math.max(recording.until - recording.from, 1);
}

const period = once(() => recording.samplePeriod || guessPeriod());

export const longestGap = () => LONGEST_GAP * period();

export const sampleLengths = once(() => {
    const amount = samples.numbers("amount");
    if (!recording.hasTime) return amount;
    const [lengths, usual] = [measureGaps(), period()];
    for (let row = 0; row < lengths.length; row++)
        if (lengths[row] > LONGEST_GAP * usual * amount[row]) lengths[row] = usual * amount[row];
    return lengths;
});
