// The recordings and pages that the cases share, each made when it is first asked for.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const { SONDE, ROOT } = process.env;
const DEMO = `${ROOT}/build/share/sonde/x86_64/bin/demo`;
const COUNTS = `${ROOT}/build/tests/workloads/x86_64/counts`;

export function sonde(...words) {
    const options = { encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28, timeout: 300_000 };
    return execFileSync(SONDE, words.map(String), options);
}

export function report(file, ...options) {
    return JSON.parse(sonde("report", file, "--json", ...options));
}

function recorded(file, ...words) {
    if (!existsSync(file)) sonde("record", "-o", file, ...words);
    return file;
}

export const demo = (pictures = 3) =>
    recorded(`demo${pictures}.sonde`, "-t", "all", "-F", 20_000, "--", DEMO, pictures);

export const threaded = () =>
    recorded("threaded.sonde", "-t", "all", "--cpus", 2, "--", COUNTS, "syscalls", 3000, 3);

export const overflowing = () =>
    recorded(
        "full.sonde",
        "-t",
        "syscall",
        "--mode",
        "fill",
        "--buffer",
        "64K",
        "--",
        COUNTS,
        "syscalls",
        50_000,
    );

/** One of the programs in tests/viewer/programs, compiled and recorded. */
function recordedProgram(source, compiler, flags, ...options) {
    const program = source.replace(/\..*/, "");
    if (!existsSync(program))
        execFileSync(compiler, [
            ...flags,
            "-g",
            "-fno-omit-frame-pointer",
            `${ROOT}/tests/viewer/programs/${source}`,
            "-o",
            program,
        ]);
    return recorded(`${program}.sonde`, ...options, "--", `./${program}`);
}

export const naps = () =>
    recordedProgram("naps.c", "gcc", ["-O1", "-static"], "-t", "sample", "-t", "context_switch");

export const copies = () =>
    recordedProgram("copies.cpp", "g++", ["-O2"], "-t", "all", "-F", 10_000);

export const branchTrace = () =>
    recorded(
        "branches.sonde",
        "-t",
        "syscall",
        "--branches",
        "pt",
        "--",
        `${ROOT}/build/tests/workloads/x86_64/fibonacci`,
        10,
    );

/** The test kernel of tests/machine, under `sonde trace` or `sonde attach`, told to do one thing. */
export function fragile(command, order, ...steps) {
    const [file, kernel] = [
        `${command}-${order}.sonde`,
        `${ROOT}/build/tests/machine/fragile-i386.elf`,
    ];
    const qemu = ["qemu-system-i386", "-nic", "none", "-kernel", kernel];
    const options = [
        "--elf",
        kernel,
        "--timeout",
        120,
        "--expect",
        "ready> ",
        "--send",
        order,
        ...steps,
    ];
    if (!existsSync(file))
        spawnSync(SONDE, [command, "-o", file, ...options.map(String), "--", ...qemu]);
    return file;
}

/** Each event has its `time` since the start, and its `path` of functions, the outermost first. */
export function eventsOf(file) {
    const start = JSON.parse(sonde("info", file, "--json")).start_ns;
    return sonde("script", file, "--json")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line))
        .map((event) => ({
            ...event,
            time: event.time_ns - start,
            path: (event.stack ?? []).map((frame) => frame.label ?? frame.function).reverse(),
        }));
}

/**
 * The page of a dump of one thread. Each event is [milliseconds, "outer;inner", fields]. Its
 * signposts are named "phase", and a file operation takes a `path`.
 */
export function told(file, story, ...options) {
    const names = [...new Set(story.flatMap(([, stack]) => stack.split(";")))];
    const addressOf = (name) => 4096 * (names.indexOf(name) + 1);
    const strings = ["phase"];
    const events = story.map(([ms, stack, { path, ...fields }]) => ({
        ...fields,
        ...(path && { filename_index: strings.push(path) - 1 }),
        pid: 1,
        tid: 1,
        cpu: 0,
        time_ns: ms * 1e6,
        stack: stack
            .split(";")
            .reverse()
            .map((name) => addressOf(name) + 1),
        kernel_frames: stack.split(";").length,
    }));
    const summary = { version: 1, word_size: 8, start_ns: 0, cpus: 1 };
    written(file, JSON.stringify({ strings, sonde: summary, events }));
    const listing = [...names, "end"].map(
        (name, i) => `${(4096 * (i + 1)).toString(16).padStart(16, "0")} T ${name}\n`,
    );
    return pageOf(file, "--elf", written(`${file}.nm`, listing.join("")), ...options);
}

/** A dump from tests/latency/story.sh, whose variables the story may use. */
export function latencyStory(file, story) {
    execFileSync("bash", [
        "-c",
        `out=$PWD/${file}; . "$ROOT/tests/latency/story.sh"; story "$out" <<<"${story}"`,
    ]);
    // The page takes a wait's end from its switch, as a recording's own dump has it.
    const dump = JSON.parse(readFileSync(file, "utf8"));
    const switches = dump.events.filter(({ type }) => type === "context_switch");
    for (const event of switches)
        event.resumed_ns = switches.find(
            (later) => later.time_ns > event.time_ns && later.next_tid === event.tid,
        )?.time_ns;
    return written(file, JSON.stringify(dump));
}

export function written(file, content) {
    writeFileSync(file, content);
    return file;
}

/** The address of a recording's page. */
export function pageOf(file, ...options) {
    const page = resolve(`${[file, ...options].join("").replace(/\W/g, "-")}.html`);
    if (!existsSync(page)) sonde("view", file, "-o", page, "--no-open", ...options);
    return pathToFileURL(page).href;
}
