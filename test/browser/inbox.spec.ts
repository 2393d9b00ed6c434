import type { Locator } from "@playwright/test";
import { readFileSync } from "node:fs";
import { expect, expectAccessible, rowsOf, test } from "./harness";
import { addFilter, barOf, button, pick, press, previewOf, rowOf, Shop, tabOf } from "./inbox";

test("the inbox counts, finds, filters, sorts and previews", async ({ page }) => {
  const shop = await Shop.open(page, 4);
  const rows = rowsOf(page, "Sessions");
  const totals = page.getByRole("group", { name: "Totals" });
  await expect(totals).toContainText(/^4 sessions.*3,994 tokens/);
  // An arrow opens a menu, and chooses nothing.
  await page.getByLabel("Sort").press("ArrowDown");
  await expect(page.getByLabel("Sort")).toHaveValue("-started");
  await press(page, "Escape");
  await button(page, "Tokens").click();
  await expect(rows).toHaveText([/^Order 0 has not come/, /^Order 1/, /^Order 2/, /^Order 3/]);

  await rowOf(page, 1).click();
  await expect(previewOf(page)).toContainText("Parcel 1 is on its way.");
  await expectAccessible(page, "dark");
  await button(previewOf(page), "Done").click();
  await expect(previewOf(page)).toContainText("Parcel 2 is on its way.");
  await expect(page.getByRole("group", { name: "State" })).toHaveText("Open 3Closed 1All 4");

  // A search looks among the closed ones too.
  const { name } = await shop.call("GET", "/sessions/order-1");
  for (const words of [String(name), "order-1"]) {
    await page.getByRole("searchbox").fill(words);
    await expect(rows).toHaveText([/^Order 1/]);
    await button(page, "Clear").click();
    await expect(rows).toHaveCount(3);
  }

  await addFilter(page, "Status", "Done");
  await expect(rows).toHaveText([/^Order 1/]);
  await button(page, "Remove Status: Done").click();
  await expect(tabOf(page, "Open")).toHaveAttribute("aria-pressed", "true");

  await addFilter(page, "Model", "gpt-4o-mini");
  await expect(rows).toHaveText([/^Order 0/, /^Order 2/]);
  await addFilter(page, "Attribute", "tenant");
  await pick(page, "globex");
  await addFilter(page, "Tokens", "999");
  await expect(rows).toHaveText([/^Order 0/]);
  await expect(totals).toContainText(/^1 session.*1,000 tokens/);
});

test("sessions are selected, changed, restored and deleted", async ({ page }) => {
  await page.goto("/sessions?workspace=triage");
  const rows = rowsOf(page, "Sessions");
  const bar = barOf(page);
  const link = (row: number): Locator => rows.nth(row).getByRole("link").first();
  await expect(rows).toHaveCount(6);

  await link(0).click({ modifiers: ["ControlOrMeta"] });
  await link(2).click({ modifiers: ["Shift"] });
  await rows.nth(4).getByRole("checkbox").click();
  await link(1).click({ modifiers: ["ControlOrMeta"] });
  await expect(page.locator("tr.chosen")).toContainText(["clerk_5", "clerk_3", "clerk_1"]);
  await button(bar, "Labels").click();
  await pick(page, "<b>refund</b>");
  await expect(rows.filter({ hasText: "<b>refund</b>" })).toHaveCount(3);
  await expectAccessible(page);

  await button(bar, "Status").click();
  await pick(page, "Done");
  await expect(rows).toContainText(["clerk_4", "clerk_2", "clerk_0"]);
  await expect(rows).toHaveCount(3);
  await button(page, "Undo").click();
  await expect(rows).toHaveCount(6);
  await page.keyboard.press("z");
  await expect(rows.filter({ hasText: "refund" })).toHaveCount(0);

  await link(0).click();
  await press(page, "x", "Shift+ArrowDown", "!");
  await expect(rows.getByRole("img", { name: "Flagged" })).toHaveCount(2);
  await page.keyboard.press("e");
  await expect(rows).toHaveCount(4);
  // The focus stays where the archived sessions were.
  await page.keyboard.press("d");
  await expect(rows).toHaveCount(3);
  await tabOf(page, "Closed").click();
  await expect(rows).toHaveText([/clerk_5/, /clerk_4/, /clerk_3/]);

  await page.keyboard.press("ControlOrMeta+a");
  await button(bar, "Delete").click();
  await button(page.getByRole("dialog", { name: "Delete 3 sessions?" }), "Cancel").click();
  await expect(rows).toHaveCount(3);
  await page.keyboard.press("#");
  await button(page, "Delete for good").click();
  await expect(page.getByText("Deleted 3 sessions")).toBeVisible();
  await tabOf(page, "All").click();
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
  await rows.first().getByRole("link").first().press("Enter");
  const card = page.getByRole("region", { name: "Triage" });
  await button(card, "Status").click();
  await pick(page, "Won't");
  await expect(button(card, "Unarchive")).toBeVisible();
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
  await addFilter(page, "Status", "Won't");
  await button(page, "Save view").click();
  await page.getByLabel("Name", { exact: true }).fill("Given up");
  await page.keyboard.press("Enter");
  await expect(page.getByText("View: Given up")).toBeVisible();
  await page.goto("/sessions?workspace=statuses");
  await expect(rows).toHaveCount(2);
  await page.getByRole("navigation").getByRole("link", { name: "Given up 1" }).click();
  await expect(rows).toContainText(["clerk_2"]);
});

test("a Claude Code session shows the command that resumes it", async ({ page }) => {
  await page.goto("/sessions?workspace=demo&runtime=claude-code");
  await rowsOf(page, "Sessions").first().getByRole("link").first().press("Enter");
  await expect(page.getByRole("region", { name: "Resume" })).toContainText(/claude --resume [0-9a-f-]{36}/);
});
