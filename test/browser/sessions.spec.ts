import { expect, expectAccessible, rowsOf, test } from "./harness";
import { addFilter } from "./inbox";

test("sessions are filtered, and the filter is in the URL", async ({ page }) => {
  await page.goto("/sessions?workspace=demo");
  const rows = rowsOf(page, "Sessions");
  await expect(rows.nth(3)).toBeVisible();
  await expectAccessible(page);

  await addFilter(page, "Agent", "supervisor");
  await expect(rows).toHaveCount(1);
  await page.reload();
  await expect(rows).toHaveCount(1);
  await expect(rows).toContainText("billing_agent, order_agent, supervisor");

  await addFilter(page, "Runtime", "claude-code");
  await expect(page.getByText("No session matches")).toBeVisible();
  await page.getByRole("button", { name: "Clear" }).click();
  await expect(rows.nth(3)).toBeVisible();
});

test("a session reads as a conversation, with subagents nested and tool calls folded", async ({ page }) => {
  await page.goto("/sessions/thread-support-001?workspace=demo");
  const conversation = page.getByRole("region", { name: "Conversation" });
  await expect(conversation.getByText("Where is my order A-1042?")).toBeVisible();
  const billing = conversation.locator(".run .run", { hasText: "billing_agent" });
  await expect(billing.getByText("Refund R-77 is issued.")).toBeVisible();
  await expect(billing.getByText("Arguments")).toHaveCount(0);
  await billing.locator("summary", { hasText: "failed" }).click();
  await expect(billing.getByText("Arguments")).toBeVisible();
  await expect(page.getByRole("region", { name: "Context tokens" }).locator(".legend > span")).toHaveCount(3);
  await expectAccessible(page, "dark");

  await page.getByRole("button", { name: "Tools", exact: true }).click();
  await expect(rowsOf(page, "Tools").filter({ hasText: "issue_refund" })).toHaveText("issue_refundbilling_agent21");
  await page.getByRole("button", { name: "Traces" }).click();
  await rowsOf(page, "Traces").last().click();
  await expect(page.getByRole("treeitem", { name: "agent billing_agent" })).toBeVisible();
});

test("a session shows its logs and metrics", async ({ page }) => {
  await page.goto("/sessions/9b73431d-4fc0-4542-a017-d3f30b19b28c?workspace=demo&tab=logs");
  await page.locator("summary", { hasText: "user_prompt" }).first().click();
  await expect(page.getByText("Survey the stock code").first()).toBeVisible();
  await page.getByRole("button", { name: "Metrics" }).click();
  await expect(page.locator("summary", { hasText: "token.usage" }).first()).toBeVisible();
});
