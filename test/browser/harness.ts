import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Locator, type Page } from "@playwright/test";

export { expect };

/** Takes away what one of the oldest browsers in docs/dashboard.md lacks, so that any use of it fails a test. */
function removeNewApis(): void {
  const iterators = Object.getPrototypeOf(Object.getPrototypeOf([].values()));
  const lacking: [object, string][] = [
    [URL, "parse"],
    [Promise, "try withResolvers"],
    [RegExp, "escape"],
    [AbortSignal, "any"],
    [Intl, "Segmenter DurationFormat"],
    [Set.prototype, "union intersection difference symmetricDifference isSubsetOf isSupersetOf isDisjointFrom"],
    [Map.prototype, "getOrInsert getOrInsertComputed"],
    [iterators, "map filter take drop flatMap reduce toArray forEach some every find"],
    [Uint8Array, "fromBase64 fromHex"],
    [Uint8Array.prototype, "toBase64 toHex"],
    [Response.prototype, "bytes"],
    [Blob.prototype, "bytes"],
    [HTMLElement.prototype, "showPopover hidePopover togglePopover"],
    [Document.prototype, "startViewTransition"],
    [window, "requestIdleCallback Temporal Highlight navigation"],
  ];
  for (const [holder, names] of lacking) for (const name of names.split(" ")) Reflect.deleteProperty(holder, name);
  Reflect.deleteProperty(ReadableStream.prototype, Symbol.asyncIterator);
}

/** Fails a test whose page throws, breaks its content security policy or loads anything from telemetry or another origin. */
export const test = base.extend({
  page: async ({ page, baseURL }, run) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()));
    page.on("request", (request) => {
      const url = new URL(request.url());
      if (url.origin !== baseURL || url.pathname === "/leak") faults.push(`requested ${url}`);
    });
    await page.addInitScript(removeNewApis);
    await run(page);
    expect(faults).toEqual([]);
  },
});

/** Runs axe on the page as it stands, in one theme. */
export async function expectAccessible(page: Page, colorScheme: "light" | "dark" = "light"): Promise<void> {
  await page.emulateMedia({ colorScheme });
  await expect(page.locator("html")).toHaveAttribute("data-theme", colorScheme);
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ["violations"] })
    .analyze();
  expect(violations.map((violation) => `${violation.id}: ${violation.nodes[0]?.html} ${violation.nodes[0]?.failureSummary}`)).toEqual([]);
}

/** The rows of a table, without its header. */
export const rowsOf = (page: Page, table: string): Locator => page.getByRole("table", { name: table, exact: true }).locator("tbody tr");

/** The details beside a network, a trace or a record. */
export const panelOf = (page: Page): Locator => page.getByRole("complementary", { name: "Details" });

/** A workspace that no earlier run has used. */
export const newWorkspace = (): string => `test-${crypto.randomUUID().slice(0, 8)}`;

export interface SpanSpec {
  id: number;
  parent?: number;
  name: string;
  attributes?: Record<string, string>;
}

/** Sends spans of one trace as an exporter would. They have just ended. */
export async function send(page: Page, workspace: string, trace: string, ...spans: SpanSpec[]): Promise<void> {
  const hex = (id?: number): string => (id ? id.toString(16).padStart(16, "0") : "");
  const encoded = spans.map(({ id, parent, name, attributes = {} }) => ({
    traceId: trace,
    spanId: hex(id),
    parentSpanId: hex(parent),
    name,
    startTimeUnixNano: `${Date.now() - 50}000000`,
    endTimeUnixNano: `${Date.now()}000000`,
    attributes: Object.entries(attributes).map(([key, stringValue]) => ({ key, value: { stringValue } })),
  }));
  const answer = await page.request.post("/v1/traces", {
    headers: { "Synapsee-Workspace": workspace },
    data: { resourceSpans: [{ scopeSpans: [{ spans: encoded }] }] },
  });
  expect(answer.status()).toBe(200);
}

/** The id of the nth trace in fixtures.go. */
export const fixtureTrace = (n: number): string => `7e${n.toString(16).padStart(30, "0")}`;
