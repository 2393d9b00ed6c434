import type { Locator, Page } from "@playwright/test";
import { sendChat, traceOfTurn, type Turn } from "./chat";
import { expect, expectAccessible, panelOf, test } from "./harness";

const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const svg = btoa(`<svg xmlns="http://www.w3.org/2000/svg"><image href="/leak"/></svg>`);
const stock = Array.from({ length: 150 }, (_, n) => ({ shelf: n, note: n === 140 ? "Behind the\nZürich crates" : "Nothing" }));

const special: Record<number, Turn> = {
  2: { asked: "Where is my kettle?", reply: "It **left the** Leeds\ndepot, and we can’t stop it at the café." },
  5: { asked: `${"This is what you need to know. ".repeat(200)}My locker is number nine.`, reply: "Noted." },
  7: {
    asked: [
      { type: "text", content: "It came broken." },
      { type: "blob", modality: "image", mime_type: "image/png", content: png },
      { type: "uri", modality: "image", uri: "/leak" },
    ],
    tool: {
      name: "inspect",
      arguments: { order: { id: "A-1", lines: [1, 2] } },
      result: { photo: png, logo: `data:image/svg+xml;base64,${svg}` },
    },
    reply: `Like this: ![chart](data:image/png;base64,${png}) ![logo](data:image/svg+xml;base64,${svg})`,
  },
  9: {
    asked: "Cancel order B-20931.",
    tool: { name: "cancel_order", arguments: { id: "B-20931" }, result: "Error: no access", error: "no access" },
    reply: "Your order has been cancelled.",
  },
  38: { asked: "Look for it.", tool: { name: "count_stock", arguments: {}, result: { stock } }, reply: "I looked." },
};

let workspace = "";
test.beforeEach(async ({ page }) => {
  workspace ||= await sendChat(
    page,
    Array.from({ length: 40 }, (_, i) => special[i + 1] ?? { asked: `What is in the box ${i + 1}?`, reply: "It is empty." }),
  );
});

const turn = (page: Page, n: number): Locator => page.locator(".turn", { hasText: `Turn ${n} of` });

async function openTheHit(page: Page, q: string): Promise<void> {
  await page.goto(`/search?${new URLSearchParams({ workspace, q })}`);
  const hits = page.getByRole("list", { name: "Matches" }).getByRole("listitem");
  await expect(hits).toHaveCount(1);
  await expect(hits.getByRole("link").last()).toHaveText(/^\d{6}-\w+-\w+$/);
  await expect(hits.locator("mark").first()).toBeVisible();
  await hits.getByRole("link").first().click();
}

test("a hit opens where the words were said, unfolded and marked", async ({ page }) => {
  for (const [q, n, marks] of [
    ["“it left the leeds depot”", 2, ["It", "left the", "Leeds depot"]],
    ["cafe can't", 2, ["can’t", "café"]],
    ["lockers", 5, ["locker"]],
    ["courteous", 1, ["courteous"]],
    ['"the zurich crates"', 38, ["the Zürich crates"]],
  ] as const) {
    await openTheHit(page, q);
    await expect(turn(page, n).locator("mark")).toHaveText([...marks]);
    await expect(turn(page, n).locator("mark").first()).toBeInViewport();
  }
  await expectAccessible(page, "dark");
  await expect(turn(page, 20)).toHaveCount(0);
  await page.getByRole("button", { name: "earlier turns" }).click();
  await expect(turn(page, 20)).toBeVisible();
});

test("words in a prompt's history are marked in its span too", async ({ page }) => {
  await page.goto(`/traces/${traceOfTurn(12)}?workspace=${workspace}&span=0000000000000003&mark=Leeds+depot`);
  await expect(panelOf(page).locator("mark")).toBeInViewport();
});

test("results are trees, and images come from the telemetry's own bytes alone", async ({ page }) => {
  await page.goto(`/sessions/chat?workspace=${workspace}&trace=${traceOfTurn(7)}&span=0000000000000002`);
  const seventh = turn(page, 7);
  await expect(seventh.getByText('"id": "A-1"')).toBeVisible();
  await seventh.getByRole("button", { name: "order", exact: true }).click();
  await expect(seventh.getByText('"id": "A-1"')).toHaveCount(0);
  await expect(seventh).toContainText("2 fields");

  await seventh.getByText("It came broken.").scrollIntoViewIfNeeded();
  const loaded = (): Promise<string[]> =>
    seventh.locator("img").evaluateAll((all: HTMLImageElement[]) => all.map((image) => `${image.alt} ${image.naturalWidth}`));
  await expect.poll(loaded).toEqual(["[image: image/png] 1", "photo 1", "chart 1"]);
  await expect(seventh).toContainText("[image: /leak]");
});

test("Back from a span returns to the same place, with the same folds", async ({ page }) => {
  await page.goto(`/sessions/chat?workspace=${workspace}`);
  await turn(page, 9).locator("summary", { hasText: "cancel_order" }).first().click();
  const link = turn(page, 9).getByRole("link", { name: "Open the span" });
  await link.hover();
  const before = await link.boundingBox();
  await link.click();
  await expect(panelOf(page)).toContainText("no access");
  await page.goBack();
  await expect.poll(async () => Math.abs(((await link.boundingBox())?.y ?? 0) - (before?.y ?? 0))).toBeLessThan(2);

  await link.click();
  await page.locator(".crumb", { hasText: /^\d{6}-/ }).click();
  await expect(page.locator(".step[aria-current]")).toContainText("cancel_order");
  await expect(page.locator(".step[aria-current]")).toBeInViewport();
});

test("a finding stands at its step, and a session leads to Compare, Heart and a suite", async ({ page }) => {
  await page.goto(`/sessions/chat?workspace=${workspace}`);
  await page.getByRole("button", { name: "Analyse" }).click();
  const finding = page.getByRole("article").filter({ hasText: "cancel_order" }).first();
  const tiles = page.getByRole("group", { name: "Areas" });
  expect((await finding.boundingBox())?.y).toBeLessThan((await tiles.boundingBox())?.y ?? 0);
  const title = (await finding.getAttribute("aria-label")) ?? "";
  await finding.getByRole("link", { name: "Show in the conversation" }).click();
  await expect(turn(page, 9).locator(".step[aria-current]").getByRole("note", { name: title })).toBeInViewport();
  await expectAccessible(page);

  const actions = page.locator(".page-head");
  await actions.getByRole("button", { name: "Add to suite" }).click();
  await page.getByLabel("Suite, old or new").fill("kettles");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Added 1 case")).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(actions.getByRole("link", { name: "Ask Heart" })).toHaveAttribute("href", /^\/heart\?.*q=.*\d{6}-/);
  await actions.getByRole("link", { name: "Compare" }).click();
  await expect(page).toHaveURL(/\/compare\?.*before=/);
});
