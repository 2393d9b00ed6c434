// What the tests of the inbox share.
import type { Locator, Page } from "@playwright/test";
import { expect, newWorkspace, rowsOf } from "./harness";

export const button = (within: Page | Locator, name: string | RegExp): Locator => within.getByRole("button", { name, exact: true });
export const rowOf = (page: Page, n: number): Locator => rowsOf(page, "Sessions").filter({ hasText: `Order ${n} ` });
export const cursorOf = (page: Page): Locator => page.locator("tr[aria-current]");
export const barOf = (page: Page): Locator => page.getByRole("group", { name: "Selected sessions" });
export const previewOf = (page: Page): Locator => page.getByRole("complementary", { name: "Preview" });
export const tabOf = (page: Page, name: string): Locator => button(page.getByRole("group", { name: "State" }), new RegExp(`^${name}`));

export async function press(page: Page, ...keys: string[]): Promise<void> {
  for (const key of keys) await page.keyboard.press(key);
}

/** Types in the picker that is open, and takes its first option. */
export async function pick(page: Page, text: string): Promise<void> {
  await page.getByRole("dialog").getByRole("combobox").fill(text);
  await expect(page.getByRole("option", { selected: true }).and(page.locator("dialog *"))).toBeVisible();
  await page.keyboard.press("Enter");
}

export async function addFilter(page: Page, filter: string, value: string): Promise<void> {
  await button(page, "Filter").click();
  await pick(page, filter);
  await pick(page, value);
}

/** Holds back the requests for an address until the function that it gives is called. */
export async function hold(page: Page, url: string): Promise<() => void> {
  let release = (): void => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route(url, (route) => released.then(() => route.fallback()));
  return release;
}

/** A workspace whose sessions are order-0 and on. The higher the number, the later it started, and the fewer tokens it took. */
export class Shop {
  readonly workspace = newWorkspace();
  private readonly page: Page;
  private readonly headers = { "Synapsee-Workspace": this.workspace };
  private sent = 0;

  constructor(page: Page) {
    this.page = page;
  }

  static async open(page: Page, sessions: number): Promise<Shop> {
    const shop = new Shop(page);
    await shop.add(sessions);
    await page.goto(shop.url());
    await expect(rowOf(page, sessions - 1)).toBeVisible();
    return shop;
  }

  url(path = "/sessions", query = ""): string {
    return `${path}?workspace=${this.workspace}${query && "&"}${query}`;
  }

  /** Without a start they are a second apart, long ago. */
  async add(sessions: number, start?: number): Promise<void> {
    const spans = Array.from({ length: sessions }, () => spansOf(this.sent++, start)).flat();
    const answer = await this.page.request.post("/v1/traces", {
      headers: this.headers,
      data: { resourceSpans: [{ scopeSpans: [{ spans }] }] },
    });
    expect(answer.status()).toBe(200);
    await expect.poll(() => this.count(""), { timeout: 60_000 }).toBe(this.sent);
  }

  async call(method: string, path: string, data?: unknown): Promise<Record<string, unknown>> {
    const answer = await this.page.request.fetch(`/api/v1${path}`, { method, headers: this.headers, data });
    expect(answer.status()).toBe(200);
    return answer.json();
  }

  async count(query: string): Promise<unknown> {
    return (await this.call("GET", `/sessions/count?${query}`)).sessions;
  }

  /** Waits until the server has just these sessions for a query, the newest first. */
  async expectListed(query: string, numbers: number[]): Promise<void> {
    const listed = async (): Promise<string[]> =>
      ((await this.call("GET", `/sessions?${query}`)).items as { id: string }[]).map(({ id }) => id);
    await expect.poll(listed).toEqual(numbers.map((n) => `order-${n}`));
  }
}

function spansOf(n: number, start = Date.UTC(2026, 0, 1) + n * 1000): unknown[] {
  const said = (role: string, content: string): string => JSON.stringify([{ role, parts: [{ type: "text", content }] }]);
  const span = (id: number, name: string, attributes: Record<string, string | number>): unknown => ({
    traceId: (n + 1).toString(16).padStart(32, "0"),
    spanId: String(id).padStart(16, "0"),
    parentSpanId: id === 1 ? "" : "1".padStart(16, "0"),
    name,
    startTimeUnixNano: `${start}000000`,
    endTimeUnixNano: `${start + 500}000000`,
    attributes: Object.entries({ ...attributes, "gen_ai.operation.name": name }).map(([key, value]) => ({
      key,
      value: typeof value === "number" ? { intValue: value } : { stringValue: value },
    })),
  });
  return [
    span(1, "invoke_agent", { "gen_ai.agent.name": "clerk", "gen_ai.conversation.id": `order-${n}`, tenant: n % 2 ? "acme" : "globex" }),
    span(2, "chat", {
      "gen_ai.request.model": n % 2 ? "gpt-4o" : "gpt-4o-mini",
      "gen_ai.usage.input_tokens": Math.max(1, 1000 - n),
      "gen_ai.input.messages": said("user", `Order ${n} has not come.`),
      "gen_ai.output.messages": said("assistant", `Parcel ${n} is on its way.`),
    }),
  ];
}
