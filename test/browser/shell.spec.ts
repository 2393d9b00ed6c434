import { readdirSync, readFileSync } from "node:fs";
import { expect, fixtureTrace, rowsOf, test } from "./harness";

test("the keyboard reaches a session, and the workspace and theme can be switched", async ({ page }) => {
  await page.goto("/usage?workspace=demo");
  await page.getByLabel("Workspace").selectOption("large");
  await expect(page).toHaveURL("/usage?workspace=large");
  await expect(rowsOf(page, "Usage")).toContainText("gpt-4o");
  await page.keyboard.type("gs");
  await expect(rowsOf(page, "Sessions")).toHaveCount(1);
  await page.keyboard.press("j");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(/\/sessions\/\d{6}-.*workspace=large/);

  await page.getByRole("button", { name: "Dark theme" }).click();
  await page.goto("/nowhere?workspace=large");
  await expect(page.getByText("There is no such page")).toBeVisible();
  await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
});

test("a failure says its cause, and can be tried again", async ({ page }) => {
  await page.goto("/sessions/nobody?workspace=demo");
  await expect(page.getByRole("alert")).toContainText("nobody");

  await page.route("**/api/v1/sessions*", (route) => route.abort());
  await page.getByRole("navigation").getByRole("link", { name: "Sessions" }).click();
  await expect(page.getByRole("alert")).toContainText("The server cannot be reached");
  await page.unrouteAll();
  await page.getByRole("button", { name: "Try again" }).dispatchEvent("click");
  await expect(rowsOf(page, "Sessions").first()).toBeVisible();
});

test("no view is wider than a phone", async ({ page }) => {
  await page.setViewportSize({ width: 390, height: 800 });
  for (const path of [
    "?from=2026-07-01&",
    "network?",
    "sessions?",
    `sessions/${encodeURIComponent("a/b?c=1#d %25 % é<b>")}?`,
    `traces/${fixtureTrace(1)}?span=0000000000000002&`,
    "agents?",
    "setup?",
  ]) {
    await page.goto(`/${path}workspace=hostile`);
    await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
    await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
    const excess = await page
      .locator("html, .page-body")
      .evaluateAll((boxes) => Math.max(...boxes.map((box) => box.scrollWidth - box.clientWidth)));
    expect(excess, path).toBe(0);
  }
});

test("the styles have no rule that one of the oldest browsers would drop", () => {
  const folder = new URL("../../web/static/app/assets/", import.meta.url);
  const sheets = readdirSync(folder).filter((name) => name.endsWith(".css"));
  const lacking = /:has\(|@(scope|property|starting-style)|:popover-open|anchor-name/;
  expect(sheets.length).toBeGreaterThan(0);
  expect(sheets.flatMap((name) => lacking.exec(readFileSync(new URL(name, folder), "utf8"))?.[0] ?? [])).toEqual([]);
});
