import type { Locator, Page } from "@playwright/test";
import { readFileSync } from "node:fs";
import { expect, expectAccessible, rowsOf, test } from "./harness";

const button = (within: Page | Locator, name: string): Locator => within.getByRole("button", { name, exact: true });

test("sessions are selected, changed, restored and deleted", async ({ page }) => {
  await page.goto("/sessions?workspace=triage");
  const rows = rowsOf(page, "Sessions");
  const bar = page.getByRole("group", { name: "Selected sessions" });
  const link = (row: number): Locator => rows.nth(row).getByRole("link").first();
  await expect(rows).toHaveCount(6);

  await link(0).click({ modifiers: ["ControlOrMeta"] });
  await link(2).click({ modifiers: ["Shift"] });
  await rows.nth(4).getByRole("checkbox").click();
  await link(1).click({ modifiers: ["ControlOrMeta"] });
  await expect(page.locator("tr.chosen")).toContainText(["clerk_5", "clerk_3", "clerk_1"]);
  await button(bar, "Labels").click();
  await page.getByLabel("Add a label").fill("<b>refund</b>");
  await page.keyboard.press("Enter");
  await expect(rows.filter({ hasText: "<b>refund</b>" })).toHaveCount(3);
  await expectAccessible(page);

  await bar.getByLabel("Set status").selectOption("done");
  await expect(rows).toContainText(["clerk_4", "clerk_2", "clerk_0"]);
  await expect(rows).toHaveCount(3);
  await button(page, "Undo").click();
  await expect(rows).toHaveCount(6);
  await page.keyboard.press("z");
  await expect(rows.filter({ hasText: "refund" })).toHaveCount(0);

  for (const key of ["Escape", "j", "x", "Shift+ArrowDown", "!"]) await page.keyboard.press(key);
  await expect(rows.getByRole("img", { name: "Flagged" })).toHaveCount(2);
  await page.keyboard.press("e");
  await expect(rows).toHaveCount(4);
  // The focus stays where the archived sessions were.
  await page.keyboard.press("d");
  await expect(rows).toHaveCount(3);
  await button(page, "Closed").click();
  await expect(rows).toContainText(["clerk_5", "clerk_4", "clerk_3"]);

  await page.keyboard.press("ControlOrMeta+a");
  await button(bar, "Delete").click();
  await button(page.getByRole("dialog", { name: "Delete 3 sessions?" }), "Cancel").click();
  await expect(rows).toHaveCount(3);
  await page.keyboard.press("#");
  await button(page, "Delete for good").click();
  await expect(page.getByText("Deleted 3 sessions")).toBeVisible();
  await button(page, "All").click();
  await expect(rows).toContainText(["clerk_2", "clerk_1", "clerk_0"]);
  await expect(rows).toHaveCount(3);
});

test("a workspace has its own statuses and views, and a session its notes, files and export", async ({ page }) => {
  await page.goto("/sessions?workspace=statuses");
  await button(page, "Inbox settings").click();
  const form = page.getByRole("form", { name: "New status" });
  await form.getByLabel("Name").fill("Won't fix");
  await form.getByLabel("Category").selectOption("closed");
  await button(form, "Add").click();
  await expect(page.getByRole("form", { name: "Won't fix" })).toBeVisible();
  await page.getByLabel("Quiet time").selectOption("168");
  await expect(page.getByRole("dialog")).toContainText("Quiet time: 1 week");
  await expectAccessible(page, "dark");
  await page.keyboard.press("Escape");

  const rows = rowsOf(page, "Sessions");
  await rows.first().getByRole("link").first().click();
  const card = page.getByRole("region", { name: "Triage" });
  await card.getByLabel("Set status").selectOption("won-t-fix");
  await expect(card.getByText("archived")).toBeVisible();
  await card.getByLabel("Note", { exact: true }).fill("Known, and harmless.");
  await button(card, "Add note").click();
  await expect(card.getByRole("article")).toContainText("Known, and harmless.");
  await button(page, "Files").click();
  await page.getByText("stock.txt").click();
  await expect(page.getByText("jars: 3")).toBeVisible();
  await expectAccessible(page);

  const [saved] = await Promise.all([page.waitForEvent("download"), button(card, "Export as JSONL").click()]);
  const lines = readFileSync(await saved.path(), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines).toMatchObject([{ id: "thread-2", status: "won-t-fix" }, { role: "user" }, { text: "Three jars." }, { tool: "read_file" }]);

  await page.goto("/sessions?workspace=statuses");
  await page.getByLabel("Status", { exact: true }).selectOption("won-t-fix");
  await button(page, "Save view").click();
  await page.getByLabel("Name", { exact: true }).fill("Given up");
  await page.keyboard.press("Enter");
  await expect(page.getByText("View: Given up")).toBeVisible();
  await page.goto("/sessions?workspace=statuses");
  await expect(rows).toHaveCount(2);
  await page.getByLabel("View", { exact: true }).selectOption("given-up");
  await expect(rows).toContainText(["clerk_2"]);
});

test("a Claude Code session shows the command that resumes it", async ({ page }) => {
  await page.goto("/sessions?workspace=demo&runtime=claude-code");
  await rowsOf(page, "Sessions").first().getByRole("link").first().click();
  await expect(page.getByRole("region", { name: "Resume" })).toContainText(/claude --resume [0-9a-f-]{36}/);
});
