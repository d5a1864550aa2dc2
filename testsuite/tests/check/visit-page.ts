// Opens a report's page as a reader would, and prints what it saw as JSON.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const folders = (process.env.PATH ?? "").split(delimiter);
const onPath = ["chromium-headless-shell", "chromium"].flatMap((name) => folders.map((folder) => join(folder, name)));
const executablePath = process.env.EUTAXY_CHROMIUM ?? onPath.find((path) => existsSync(path));
if (!executablePath) throw new Error("no Chromium: install it, or name a Chrome in EUTAXY_CHROMIUM");

const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
try {
  const page = await browser.newPage({ colorScheme: "light" });
  page.setDefaultTimeout(300_000);
  let requests = 0;
  page.on("request", () => requests++);
  await page.goto(pathToFileURL(process.argv[2]!).href);

  const background = (): Promise<unknown> => page.evaluate("getComputedStyle(document.body).backgroundColor");
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  const dark = await background();

  const steps = await page.locator(".step").all();
  const lefts = await Promise.all(steps.map(async (step) => (await step.boundingBox())!.x));

  const presses = (await page.locator("nav a").count()) + 1;
  for (let press = 0; press < presses; press++) await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  const openedByKeyboard = await page.locator(".step[open]").count();

  const evidence = page.locator(".step.evidence");
  const closed = await evidence.first().innerText();
  await evidence.first().locator("summary").click();

  const seen = {
    lanes: await page.locator(".lane").allInnerTexts(),
    columns: new Set(lefts).size,
    evidence: await evidence.count(),
    foreignElements: await page.locator("img, script").count(),
    closed,
    clicked: await evidence.first().innerText(),
    openedByKeyboard,
    requests,
    light,
    dark,
  };
  console.log(JSON.stringify(seen));
} finally {
  await browser.close();
}
