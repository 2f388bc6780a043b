// Starts the machine's own Chromium, with no window and no network.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

export const LAPTOP = { width: 1366, height: 768 };

/** $CHROMIUM, or the first chromium on PATH. */
function findChromium() {
    const folders = (process.env.PATH ?? "").split(delimiter);
    const path =
        process.env.CHROMIUM ?? folders.map((folder) => join(folder, "chromium")).find(existsSync);
    if (!path) throw new Error("chromium is not on PATH; `meta/setup interop` installs it");
    return path;
}

export function launchBrowser() {
    return chromium.launch({
        executablePath: findChromium(),
        args: [
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
        ],
    });
}
