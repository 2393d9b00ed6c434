// Prints figures and judges none. BenchmarkDashboard runs it.
import type { Browser, Page } from "@playwright/test";
import { fixtureTrace, test } from "./harness";

const ROUNDS = 7;
const quantile = (values: number[], q: number): string =>
  (values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * q)] ?? NaN).toFixed(0);

/** Opens a page with an empty cache, several times, and reports the time from the request until a part of it is drawn. */
async function timeOpening(browser: Browser, name: string, url: string, part: string): Promise<void> {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    const page = await browser.newPage();
    await page.addInitScript((selector) => {
      const drawn = new Promise((resolve) => {
        const look = (): unknown =>
          document.querySelector(selector) ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look);
        look();
      });
      Object.assign(window, { drawn });
    }, part);
    await page.goto(url, { waitUntil: "commit" });
    times.push(await page.evaluate<number>("drawn"));
    await page.close();
  }
  console.log(`${name}: median ${quantile(times, 0.5)} ms, slowest ${quantile(times, 1)} ms of ${ROUNDS}`);
}

async function timeScrolling(page: Page, pixels: number): Promise<void> {
  const frames = await page.getByRole("tree").evaluate(async (tree, step) => {
    const next = (): Promise<number> => new Promise(requestAnimationFrame);
    const gaps = [];
    for (let last = await next(); gaps.length < 300;) {
      tree.scrollTop += step;
      const now = await next();
      gaps.push(now - last);
      last = now;
    }
    return gaps;
  }, pixels);
  console.log(`scroll ${pixels} px a frame: median ${quantile(frames, 0.5)} ms, p95 ${quantile(frames, 0.95)} ms between frames`);
}

test("a trace of 10,000 spans", async ({ browser, page }) => {
  const url = `/traces/${fixtureTrace(2)}?workspace=large`;
  await timeOpening(browser, "open", url, "[role=treeitem]");
  await page.goto(url);
  await timeScrolling(page, 60);
  await timeScrolling(page, 600);
});

test("a network of 500 nodes", async ({ browser }) => {
  await timeOpening(browser, "open 25 services", "/network?workspace=wide", ".labels text");
  await timeOpening(browser, "open one connected group", "/network?workspace=mesh", ".labels text");
});
