// Uses the panel in headless Chromium, and saves pictures of it: INVITATION CHROMIUM FOLDER
import assert from "node:assert/strict";
import { chromium } from "playwright-core";

const [invitation, executablePath, folder] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1440, height: 860 } });
const problems = [];
page.on("pageerror", (error) => problems.push(error.message));
page.on("request", (request) => request.url().startsWith(new URL(invitation).origin) || problems.push(request.url()));
await page.goto(invitation, { waitUntil: "commit" });
const line = (text) => page.locator("#log > div", { hasText: text });

await page.waitForFunction(() => document.getElementById("screen")?.naturalWidth > 0);
assert.equal(new URL(page.url()).search, "");
const first = await page.locator("#screen").screenshot();
while (first.equals(await page.locator("#screen").screenshot())) await page.waitForTimeout(100);

await page.locator("#details dd", { hasText: /^34$/ }).waitFor();
await page.locator("#calls li", { hasText: "start_app" }).waitFor();
await line("<img src=x onerror=alert(1)>").first().waitFor();
assert.equal(await page.locator("#log img").count(), 0);
for (const colorScheme of ["light", "dark"]) {
  await page.emulateMedia({ colorScheme });
  await page.screenshot({ path: `${folder}/panel-${colorScheme}.png` });
}

await page.fill("#keyword", "SYNC");
await page.click("#clear");
await line("sync").nth(1).waitFor();
assert.equal(await line("sync").count(), await line("").count());
await page.selectOption("#level", "W");
await page.locator("#log > .W").first().waitFor();
assert.equal(await page.locator("#log > .I").count(), 0);
await page.click("#pause");
const paused = await line("").count();
await page.waitForTimeout(1500);
assert.equal(await line("").count(), paused);
await page.click("#send-log");
await page.locator("#toast", { hasText: "result://panel/log" }).waitFor();

await page.fill("#package", "exnts");
assert.equal(await page.locator("#packages option").first().getAttribute("value"), "com.example.notes");
await page.fill("#package", "com.example.notes");
for (const [tab, expected] of [["Processes", "td"], ["Performance", "pre"], ["Health report", "pre"]]) {
  await page.getByRole("tab", { name: tab }).click();
  await page.locator(`#details ${expected}`).first().waitFor();
  await page.screenshot({ path: `${folder}/panel-${tab}.png` });
}
assert.deepEqual(problems, []);
await browser.close();
