// Prints figures and judges none. BenchmarkDashboard runs it.
import type { Browser, Page } from "@playwright/test";
import { expect, fixtureTrace, test } from "./harness";
import { cursorOf, Shop } from "./inbox";

const ROUNDS = 5;
const quantile = (values: number[], q: number): string =>
  (values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * q)] ?? NaN).toFixed(0);

/** Starts counting the processor time of a page's main thread, which other work on the machine does not stretch. */
async function cpuClock(page: Page): Promise<() => Promise<number>> {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  return async () =>
    1000 * ((await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN);
}

/** Opens a page with an empty cache, several times, and reports the time from the request until a part of it is drawn. */
async function timeOpening(browser: Browser, name: string, url: string, part: string): Promise<void> {
  const times = [];
  const work = [];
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
    const cpu = await cpuClock(page);
    await page.goto(url, { waitUntil: "commit" });
    times.push(await page.evaluate<number>("drawn"));
    work.push(await cpu());
    await page.close();
  }
  console.log(
    `${name}: median ${quantile(times, 0.5)} ms, slowest ${quantile(times, 1)} ms of ${ROUNDS}; main thread ${quantile(work, 0.5)} ms`,
  );
}

async function timeScrolling(page: Page, pixels: number): Promise<void> {
  const cpu = await cpuClock(page);
  const before = await cpu();
  const frames = await page.getByRole("tree").evaluate(async (tree, step) => {
    const next = (): Promise<number> => new Promise(requestAnimationFrame);
    const gaps = [];
    for (let last = await next(); gaps.length < 150;) {
      tree.scrollTop += step;
      const now = await next();
      gaps.push(now - last);
      last = now;
    }
    return gaps;
  }, pixels);
  console.log(
    `scroll ${pixels} px a frame: median ${quantile(frames, 0.5)} ms, p95 ${quantile(frames, 0.95)} ms between frames; main thread ${(((await cpu()) - before) / frames.length).toFixed(1)} ms a frame`,
  );
}

test("a trace of 10,000 spans", async ({ browser, page }) => {
  const url = `/traces/${fixtureTrace(2)}?workspace=large`;
  await timeOpening(browser, "open", url, "[role=treeitem]");
  await page.goto(url);
  await page.getByRole("tree").waitFor();
  await timeScrolling(page, 60);
  await timeScrolling(page, 600);
});

test("a network of 500 nodes", async ({ browser }) => {
  await timeOpening(browser, "open 25 services", "/network?workspace=wide", ".labels text");
  await timeOpening(browser, "open one connected group", "/network?workspace=mesh", ".labels text");
});

test("triage by keys, beside the preview and 1,000 rows down", async ({ page }) => {
  await Shop.open(page, 1500);
  await expect(async () => {
    await page.locator(".session-table").evaluate((list) => list.scrollTo(0, list.scrollHeight));
    expect(Number(await page.locator("tbody tr").last().getAttribute("aria-rowindex"))).toBeGreaterThan(1000);
  }).toPass({ intervals: [200] });
  await page.locator("tbody .row-link").nth(8).click();
  const cpu = await cpuClock(page);
  for (const key of ["j", "!", "x", "d", "z"]) {
    const times = [];
    const work = [];
    for (let round = 0; round < 20; round++) {
      await expect(page.getByRole("region", { name: "Conversation" }).getByText("Parcel")).toBeVisible();
      // From the key to the end of the first frame that has a change in the list.
      await cursorOf(page).evaluate((row) => {
        const shown = new Promise((resolve) => {
          const watch = ({ timeStamp }: Event): void => {
            const observer = new MutationObserver(() => {
              observer.disconnect();
              requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
            });
            observer.observe(row.parentElement as Element, { subtree: true, childList: true, attributes: true });
          };
          addEventListener("keydown", watch, { capture: true, once: true });
        });
        Object.assign(window, { shown });
      });
      const before = await cpu();
      await page.keyboard.press(key);
      times.push(await page.evaluate<number>("shown"));
      work.push((await cpu()) - before);
    }
    console.log(`key ${key}: median ${quantile(times, 0.5)} ms, p95 ${quantile(times, 0.95)} ms; main thread ${quantile(work, 0.5)} ms`);
  }
});
