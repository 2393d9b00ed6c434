import { expect, expectAccessible, fixtureTrace, panelOf, test } from "./harness";

test("a trace folds its noise away, and is read by keyboard", async ({ page }) => {
  await page.goto("/sessions/thread-support-001?workspace=demo");
  await page.getByRole("link", { name: "Open the trace" }).last().click();
  const spans = page.getByRole("treeitem");
  await expect(spans).toHaveCount(12);
  await page.getByRole("button", { name: "Framework spans" }).click();
  await expect(spans.nth(20)).toBeVisible();
  await page.goBack();
  await expect(spans).toHaveCount(12);

  await page.getByRole("tree").focus();
  for (const key of ["ArrowDown", "ArrowDown", "ArrowLeft"]) await page.keyboard.press(key);
  await expect(spans).toHaveCount(10);
  for (const key of ["ArrowRight", "ArrowRight"]) await page.keyboard.press(key);
  const panel = panelOf(page);
  await expect(panel.locator(".plain", { hasText: "It is late. Refund the shipping fee." })).toBeVisible();
  await expectAccessible(page);

  await panel.getByRole("button", { name: "Attributes" }).click();
  await page.reload();
  await expect(panel.getByText("llm.model_name")).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(panel).toHaveCount(0);
});

test("a trace of 10,000 spans renders a screenful, and a link reaches its last span", async ({ page }) => {
  await page.goto(`/traces/${fixtureTrace(2)}?workspace=large&span=${(10_000).toString(16).padStart(16, "0")}`);
  await expect(page.getByText("10,000 spans")).toBeVisible();
  await expect(page.getByRole("treeitem", { selected: true })).toBeInViewport();
  await expect(panelOf(page).getByText("the last step failed")).toBeVisible();
  expect(await page.getByRole("treeitem").count()).toBeLessThan(80);
  await page.getByRole("button", { name: "Failed" }).click();
  await expect(page.getByRole("treeitem")).toHaveText([/planner/, /worker_3/, /failed/]);
});
