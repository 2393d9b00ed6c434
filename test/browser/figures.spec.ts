import { readFile } from "node:fs/promises";
import { expect, expectAccessible, rowsOf, test } from "./harness";

test("agents and tools are sorted and charted", async ({ page }) => {
  await page.goto("/agents?workspace=demo&service=support-desk");
  await expect(rowsOf(page, "Agents")).toHaveCount(3);
  await page.getByRole("button", { name: "order_agent" }).click();
  await expect(page.getByRole("region", { name: "Over time" }).getByRole("heading").first()).toHaveText("order_agent");
  await expect(page.locator("canvas")).toHaveCount(4);
  await expectAccessible(page);

  await page.goto("/tools?workspace=demo&service=support-desk");
  await page.getByRole("button", { name: "Failure rate" }).click();
  await expect(rowsOf(page, "Tools").first()).toContainText(/issue_refund.*50%/);
});

test("usage is grouped, and saved as CSV", async ({ page }) => {
  await page.goto("/usage?workspace=demo&service=support-desk");
  await expect(page.locator(".stats")).toContainText("Input tokens4,503");
  await page.getByLabel("Then by").selectOption("agent");
  await expect(rowsOf(page, "Usage")).toHaveCount(3);
  await expectAccessible(page, "dark");
  const saving = page.waitForEvent("download");
  await page.getByRole("button", { name: "CSV" }).click();
  expect(await readFile(await (await saving).path(), "utf8")).toContain("gpt-4.1,supervisor");
});

test("search shows the match, and leads to where it was said", async ({ page }) => {
  await page.goto("/search?workspace=demo");
  await page.getByRole("searchbox").fill('"shipping fee"');
  await expect(page.locator("mark").first()).toHaveText("shipping fee");
  await expectAccessible(page);
  await page.getByRole("list", { name: "Matches" }).getByRole("link").first().click();
  await expect(page.locator(".step[aria-current] mark").first()).toHaveText(/shipping fee/i);
});
