// Starts the machine's own Chromium or Firefox, with no window and no network.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, firefox } from "playwright-core";

export const LAPTOP = { width: 1366, height: 768 };

/** The program that a variable names, or else the first of this name on PATH. */
function findProgram(variable, name) {
    const folders = (process.env.PATH ?? "").split(delimiter);
    const path =
        process.env[variable] ?? folders.map((folder) => join(folder, name)).find(existsSync);
    if (!path) throw new Error(`${name} is not on PATH; \`meta/setup interop\` installs it`);
    return path;
}

const LAUNCHERS = {
    chromium: () =>
        chromium.launch({
            executablePath: findProgram("CHROMIUM", "chromium"),
            args: [
                "--disable-gpu",
                "--disable-quic",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
            ],
        }),
    // This channel speaks WebDriver BiDi, which a stock Firefox understands. Playwright after 1.63
    // sends it commands that Firefox ESR does not know.
    firefox: () =>
        firefox.launch({
            channel: "moz-firefox",
            executablePath: findProgram("FIREFOX", "firefox-esr"),
            // It cannot emulate a dark system for one page, so all of its pages have one.
            firefoxUserPrefs: { "ui.systemUsesDarkTheme": 1 },
            env: { ...process.env, MOZ_DISABLE_NONLOCAL_CONNECTIONS: "1" },
        }),
};

export function launchBrowser(name = "chromium") {
    return LAUNCHERS[name]();
}
