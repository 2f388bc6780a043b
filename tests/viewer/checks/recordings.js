// The recordings and pages that the cases share, each made when it is first asked for.
import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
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
