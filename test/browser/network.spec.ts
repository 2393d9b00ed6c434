import type { Page } from "@playwright/test";
import { expect, expectAccessible, panelOf, rowsOf, test } from "./harness";

test("an edge of the network leads to the span of a failure", async ({ page }) => {
  await page.goto("/network?workspace=demo");
  await page.getByRole("button", { name: "supervisor: agent, 4 runs" }).click();
  await expect(page).toHaveURL(/\/network\?workspace=demo&select=agent/);
  const panel = panelOf(page);
  await expect(panel.getByRole("listitem")).toHaveCount(4);
  await expectAccessible(page, "dark");

  await panel.getByRole("button", { name: "agent billing_agent" }).click();
  await panel.getByRole("button", { name: /2 calls/ }).click();
  await expect(panel.getByRole("heading", { name: "billing_agent uses issue_refund" })).toBeVisible();
  await panel.getByRole("button", { name: "Only failed" }).click();
  await page.reload();
  await expect(panel.getByRole("listitem")).toHaveCount(1);
  await panel.getByRole("link", { name: "billing_agent → issue_refund" }).click();
  await expect(page.getByRole("treeitem", { selected: true })).toContainText("issue_refundfailed");
});

test("filters narrow the network, which is also a list", async ({ page }) => {
  await page.goto("/network?workspace=demo");
  await page.getByLabel("Service").selectOption("weather-bot");
  await expect(page.locator(".node")).toHaveCount(3);
  await page.getByRole("button", { name: "List" }).click();
  await expect(rowsOf(page, "Nodes")).toHaveText([/weather_agent/, /geocode/, /get_forecast/]);
  await page.getByRole("button", { name: "Time:" }).click();
  await page.getByLabel("To", { exact: true }).fill("2001-01-01T00:00");
  await page.getByRole("button", { name: "Apply" }).click();
  await expect(page.getByText("No run matches")).toBeVisible();
});

test("a long tail of agents is folded, and says so", async ({ page }) => {
  await page.goto("/network?workspace=crowd&select=agent:others");
  await expect(page.getByText("600 agents")).toBeVisible();
  await expect(page.getByText("100 agents folded")).toBeVisible();
  await expect(page.getByRole("button", { name: "100 other agents: agent, 100 runs" })).toBeAttached();
  await expect(panelOf(page).getByText("This adds up the least busy")).toBeVisible();
});

/** The pairs of labels that cover each other by more than their letters' slack. */
function collisions(page: Page): Promise<string[]> {
  return page.locator(".labels text").evaluateAll((labels) => {
    const boxes = labels.map((label) => ({ text: label.textContent, box: label.getBoundingClientRect() }));
    const cover = (a: DOMRect, b: DOMRect): boolean =>
      Math.min(a.right, b.right) - Math.max(a.left, b.left) > 10 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 6;
    return boxes.flatMap((a, i) => boxes.slice(0, i).flatMap((b) => (cover(a.box, b.box) ? `${a.text} and ${b.text}` : [])));
  });
}

for (const [workspace, landmark] of [
  ["wide", "shipping"],
  ["mesh", "router"],
]) {
  test(`a ${workspace} network of 500 nodes stays readable`, async ({ page }) => {
    await page.goto(`/network?workspace=${workspace}`);
    await expect(page.locator(".node").nth(500)).toBeAttached();
    await expect(page.locator(".labels text", { hasText: landmark }).first()).toBeInViewport();
    expect(await collisions(page)).toEqual([]);

    await page.keyboard.press("/");
    await page.keyboard.type("payroll_checker");
    await expect(page.locator(".labels text.dim", { hasText: "update_payroll" })).toBeInViewport();
    expect(await collisions(page)).toEqual([]);
  });
}

test("the Cypher console runs its examples, and explains a refusal", async ({ page }) => {
  await page.goto("/cypher?workspace=demo");
  for (const [example, column] of [
    ["Tools that fail", "failures"],
    ["Who delegates to whom", "receiver"],
    ["Teams that recur", "members"],
    ["Tools that agents share", "agents"],
    ["Slowest calls", "span_id"],
  ]) {
    await page.getByRole("button", { name: example }).click();
    await expect(page.getByRole("columnheader", { name: column })).toBeVisible();
  }
  await expectAccessible(page);
  await page.getByLabel("Query").fill("CREATE (:Agent)");
  await page.keyboard.press("Control+Enter");
  await expect(page.getByRole("alert")).toContainText(/read/i);
});

test("the Cypher console says when older runs have left the graph", async ({ page }) => {
  const warning = page.getByText(/Runs that ended before .*2026.* have left the graph/);
  await page.goto("/cypher?workspace=demo");
  await expect(page.getByRole("columnheader", { name: "failures" })).toBeVisible();
  await expect(warning).toBeHidden();
  await page.route("**/api/v1/graph/query", (route) =>
    route.fulfill({ json: { columns: ["n"], rows: [], truncated: false, horizon: "2026-06-15T12:00:00Z" } }),
  );
  await page.getByRole("button", { name: "Run", exact: true }).click();
  await expect(warning).toBeVisible();
});
