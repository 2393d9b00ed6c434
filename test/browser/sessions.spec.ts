import { expect, expectAccessible, rowsOf, test } from "./harness";

test("sessions are filtered, and the filter is in the URL", async ({ page }) => {
  await page.goto("/sessions?workspace=demo");
  const rows = rowsOf(page, "Sessions");
  await expect(rows.nth(3)).toBeVisible();
  await expectAccessible(page);

  await page.getByLabel("Agent", { exact: true }).selectOption("supervisor");
  await expect(rows).toHaveCount(1);
  await page.reload();
  await expect(rows).toHaveCount(1);
  await expect(rows).toContainText("billing_agent, order_agent, supervisor");

  await page.getByLabel("Runtime").selectOption("claude-code");
  await expect(page.getByText("No session matches")).toBeVisible();
  await page.getByRole("button", { name: "Clear" }).click();
  await expect(rows.nth(3)).toBeVisible();
});
