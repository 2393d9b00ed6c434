import { expect, expectAccessible, panelOf, rowsOf, test } from "./harness";

test("Analyse gives a record, whose citation opens its span", async ({ page }) => {
  await page.goto("/sessions/970e7056-9d81-402a-86e4-3456571114e6?workspace=demo");
  await page.getByRole("button", { name: "Analyse" }).click();
  await expect(page).toHaveURL(/\/records\//);
  await expect(page.getByRole("group", { name: "Areas" }).getByRole("button")).toHaveCount(8);
  await page.getByRole("button", { name: "Error recovery" }).click();
  await page.getByRole("article").first().getByRole("button", { name: /step/ }).first().click();
  await expect(panelOf(page).getByText("failed", { exact: true })).toBeVisible();
  await expectAccessible(page);
  await panelOf(page).getByRole("link", { name: "Open it in its trace" }).click();
  await expect(page.getByRole("treeitem", { selected: true })).toContainText("failed");

  await page.getByRole("navigation").getByRole("link", { name: "Sessions" }).click();
  await page
    .getByRole("link", { name: /\d high/ })
    .first()
    .click();
  await expect(page.getByRole("article").first()).toContainText("high");
});

test("a trace's record has its reconstruction and prompt breakdown", async ({ page }) => {
  await page.goto("/sessions/thread-support-001?workspace=demo&tab=traces");
  await rowsOf(page, "Traces").first().click();
  await expect(page.getByRole("tree")).toBeVisible();
  await page.getByRole("button", { name: "Analyse" }).click();
  await page.getByRole("button", { name: "Reconstruction" }).click();
  await expect(page.getByRole("region", { name: "What happened" })).toContainText("Where is my order A-1042?");
  await expect(rowsOf(page, "Steps").filter({ hasText: "track_parcel" }).first()).toBeVisible();
  await page.getByRole("button", { name: "Prompts" }).click();
  await expect(rowsOf(page, "Sections for order_agent").filter({ hasText: "lookup_order" }).first()).toContainText("≈");
  await expectAccessible(page, "dark");
});
