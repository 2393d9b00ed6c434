// Opens each address on standard input, and prints the milliseconds until all its data is drawn. Package ways runs it.
import { chromium } from "@playwright/test";
import { createInterface } from "node:readline";

/** Runs in the page. It is settled once it has fetched something, and for a while neither fetches nor shows that it loads. */
function watch() {
  const QUIET_MS = 150;
  const fetch = window.fetch.bind(window);
  let pending = 0;
  let busyAt = Infinity;
  let failure = "";
  window.fetch = async (...request) => {
    pending++;
    const response = await fetch(...request);
    if (!response.ok) failure = `${response.url}: ${response.status}`;
    // A stream of events never ends.
    if (response.headers.get("Content-Type") !== "text/event-stream") await response.clone().arrayBuffer();
    pending--;
    busyAt = performance.now();
    return response;
  };
  const settled = new Promise((resolve, reject) => {
    let wasBusy = true;
    const look = () => {
      const busy = pending > 0 || busyAt === Infinity || !!document.querySelector("[aria-label=Loading]");
      // The frame after the work is the one that shows it.
      if ((busy || wasBusy) && busyAt !== Infinity) busyAt = performance.now();
      wasBusy = busy;
      if (failure) reject(new Error(failure));
      else if (performance.now() - busyAt > QUIET_MS) resolve(busyAt);
      else requestAnimationFrame(look);
    };
    look();
  });
  Object.assign(window, { settled });
}

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
const context = await browser.newContext({ baseURL: process.env.SYNAPSEE_URL, viewport: { width: 1366, height: 800 }, reducedMotion: "reduce" });
await context.request.post("/api/v1/auth/sign-in", {
  headers: { Authorization: `Bearer ${process.env.SYNAPSEE_KEY}` },
  failOnStatusCode: true,
});
await context.addInitScript(watch);
const page = await context.newPage();
for await (const address of createInterface({ input: process.stdin })) {
  await page.goto(address, { waitUntil: "commit" });
  const stuck = setTimeout(() => void browser.close(), 60_000);
  console.log(await page.evaluate("settled"));
  clearTimeout(stuck);
  await page.goto("about:blank"); // or it would go on polling
}
await browser.close();
