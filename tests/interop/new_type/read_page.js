// Prints the text of a page's list of events.
import { launchBrowser } from "../../viewer/browser.js";

const browser = await launchBrowser();
const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
await page.goto(`file://${process.argv[2]}#view=events`);
await page.getByText("direction").first().waitFor();
console.log((await page.locator("body").innerText()).replaceAll("\n", " "));
await browser.close();
