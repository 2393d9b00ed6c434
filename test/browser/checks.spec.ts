import { expect, expectAccessible, rowsOf, test } from "./harness";

test("a check is written from a call, tried, saved and applied to the past", async ({ page }) => {
  await page.goto("/sessions/refund-0?workspace=refunds");
  await page.getByRole("region", { name: "Conversation" }).getByText("issue_refund").click();
  await page.getByRole("link", { name: "Write a check from this call" }).click();
  const when = page.getByLabel("It is wrong when");
  await expect(when).toHaveValue('call.tool == "issue_refund"\n&& call.arguments.amount >= 740');
  await expect(page.getByText("It matches 1 of 3 sessions.")).toBeVisible();
  await expect(rowsOf(page, "Matches")).toContainText('"amount":740');
  await expect(rowsOf(page, "Errors")).toContainText("no such key: amount");
  await expectAccessible(page);

  await when.fill("call.tool == 'issue_refund' &&\ncall.amount > 10");
  await expect(page.getByRole("alert")).toContainText("Line 2, column 5: undefined field 'amount'");
  await when.fill("call.arguments.amount > 10");
  await expect(page.getByText("It matches 2 of 3 sessions.")).toBeVisible();
  await page.getByRole("button", { name: 'call.arguments.order == "A-17"' }).click();
  await expect(page.getByText("It matches 1 of 3 sessions.")).toBeVisible();
  await page.getByLabel("Title").fill("Large refunds");
  await page.getByRole("button", { name: "Save the check" }).click();

  await page.getByRole("button", { name: "Apply to the past" }).click();
  await page.getByRole("dialog").getByRole("combobox").selectOption("All that are stored");
  await page.getByRole("button", { name: "Apply", exact: true }).click();
  await expect(page.getByText("Done.")).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(rowsOf(page, "Checks")).toContainText("An error on 1 call");
  await expectAccessible(page, "dark");
  await rowsOf(page, "Checks").getByRole("link", { name: "1", exact: true }).click();
  await expect(rowsOf(page, "Problems")).toContainText("Large refunds");

  await page.goto("/sessions?workspace=refunds");
  await page.getByRole("link", { name: "1 check error" }).click();
  await expect(page.getByText("no such key: amount")).toBeVisible();
  await page.getByRole("link", { name: "issue_refund", exact: true }).click();
  await page.getByRole("button", { name: "Remove" }).click();
  await page.getByRole("button", { name: "Remove the check" }).click();
  await expect(page.getByText("No check is written yet")).toBeVisible();
});

test("every template is valid, and a question is not asked unbidden", async ({ page }) => {
  await page.goto("/checks?workspace=hostile");
  const templates = page.locator("a.template");
  await expect(templates.first()).toBeVisible();
  for (const path of await templates.evaluateAll((links) => links.map((link) => link.getAttribute("href") ?? ""))) {
    await page.goto(path);
    await expect(page.getByText(/^It matches \d+ of 1 session|^Ask about the latest/)).toBeVisible();
  }
  await page.getByRole("button", { name: "Ask about the latest" }).click();
  await expect(page.getByRole("alert")).toContainText("no model");
});

test("a built-in rule is turned off for one service", async ({ page }) => {
  await page.goto("/checks?workspace=refunds&tab=builtin_rules");
  await page.getByLabel("Service", { exact: true }).selectOption("shop");
  await page.getByLabel("Severity of loop").selectOption("Off");
  await expect(page.getByLabel("Severity of loop")).toHaveValue("off");
  await page.getByLabel("Service", { exact: true }).selectOption("");
  await expect(page.getByText("off for shop")).toBeVisible();
  await expectAccessible(page);
});
