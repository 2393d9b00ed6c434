import { expect, expectAccessible, newWorkspace, rowsOf, send, test } from "./harness";

test("every example of SQL gives rows", async ({ page }) => {
  await page.goto("/sql?workspace=demo");
  await expect(page.getByRole("button", { name: "Cost by model" })).toBeVisible();
  for (const example of await page.locator(".toolbar .chip").all()) {
    await example.click();
    await expect(example).toHaveAttribute("aria-pressed", "true");
    await expect(page.getByRole("region", { name: "Result" })).toContainText(/[1-9]\d* rows?/);
  }
  await page.getByText("calls", { exact: true }).last().click();
  await expect(page.getByText("run, model, tool, retrieval or message.")).toBeVisible();
  await expectAccessible(page);
});

test("a query is written, drawn, saved, pinned and deleted", async ({ page }) => {
  const workspace = newWorkspace();
  await send(page, workspace, "5a".repeat(16), { id: 1, name: "chat", attributes: { "gen_ai.operation.name": "chat" } });
  await page.goto(`/sql?workspace=${workspace}`);
  const editor = page.getByRole("textbox", { name: "Query" });
  await editor.fill("SELECT cost FROM calls");
  await page.reload();
  await expect(editor).toHaveValue("SELECT cost FROM calls");
  await editor.press("Control+Enter");
  await expect(page.getByRole("alert")).toContainText("Unknown expression identifier `cost`");

  const query = "SELECT '<img src=/leak>' AS label, number / 8 AS share, NULL AS none FROM numbers(2)";
  await editor.fill(query);
  await page.getByRole("button", { name: "Run" }).click();
  await expect(rowsOf(page, "Result").last()).toHaveText("<img src=/leak>0.125NULL");
  await page.goBack();
  await expect(editor).toHaveValue("SELECT cost FROM calls");
  await page.goForward();
  await page.getByRole("button", { name: "Bars" }).click();
  await expect(page.getByText("Several rows have the label")).toBeVisible();
  await editor.fill("SELECT number, number * 2 AS twice FROM numbers(3)");
  await editor.press("Control+Enter");
  await expect(page.getByRole("img", { name: "Result" })).toBeVisible();

  await page.getByRole("button", { name: "Save" }).click();
  await page.getByLabel("Name").fill("Doubles");
  await page.getByLabel("Pin it to the overview").check();
  await page.getByRole("dialog").getByRole("button", { name: "Save" }).click();
  await page.getByRole("button", { name: "Cost by model" }).click();
  await page.getByRole("link", { name: "Doubles Pinned" }).click();
  await expect(page.getByRole("img", { name: "Result" })).toBeVisible();
  await expectAccessible(page, "dark");

  await page.getByRole("link", { name: "Overview" }).click();
  await expect(page.getByRole("img", { name: "Doubles" })).toBeVisible();
  await page.getByRole("region", { name: "Doubles" }).getByRole("link", { name: "Open" }).click();
  await page.getByRole("button", { name: "Delete" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.getByRole("region", { name: "Saved queries" })).toHaveCount(0);
  await expect(editor).toHaveValue(/twice/);
});
