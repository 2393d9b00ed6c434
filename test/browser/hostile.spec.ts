// The harness fails a test whose page requests /leak, or breaks its policy.
import { expect, fixtureTrace, panelOf, rowsOf, test } from "./harness";
import { addFilter } from "./inbox";

const markup = `<img src=/leak onerror="document.title='run'">`;
const id = "a/b?c=1#d %25 % é<b>";

test.afterEach(async ({ page }) => {
  await expect(page.locator("main :is(img, script, a[href^='javascript'])")).toHaveCount(0);
});

test("an id may hold any character, and a reply's markup stays text", async ({ page }) => {
  await page.goto(`/sessions/${encodeURIComponent(id)}?workspace=hostile`);
  await expect(page.getByRole("region", { name: "About" })).toContainText(id);
  const reply = page.locator(".markdown");
  await expect(reply.locator("strong")).toHaveText("needle");
  await expect(reply).toContainText("<script>document.title='run'</script>");
  await expect(reply).toContainText("[image: pixel, /leak]");
  await page.locator("summary", { hasText: "__proto__" }).click();
  await expect(page.getByText('"id": 12345678901234567890')).toBeVisible();
});

test("markup stays text in every view", async ({ page }) => {
  await page.goto("/search?workspace=hostile&q=退款");
  await expect(page.locator("mark").first()).toHaveText("退款");
  await page.getByRole("list", { name: "Matches" }).getByRole("link").first().click();
  await page.getByRole("button", { name: "Analyse" }).click();
  await page.getByRole("button", { name: "Reconstruction" }).click();
  await expect(page.getByRole("region", { name: "What happened" })).toContainText(markup);

  for (const view of ["Network", "Cypher", "Agents", "Tools", "Sessions"]) {
    await page.getByRole("navigation").getByRole("link", { name: view }).click();
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(view);
    await expect(page.locator(".page-body")).toContainText(markup);
  }
  await addFilter(page, "Agent", markup);
  await expect(rowsOf(page, "Sessions")).toHaveCount(1);

  await page.goto(`/traces/${fixtureTrace(1)}?workspace=hostile`);
  await expect(page.getByRole("treeitem", { name: "not received" })).toBeVisible();
  await page.getByRole("treeitem").first().click();
  await panelOf(page).getByRole("button", { name: "Logs" }).click();
  await expect(panelOf(page).locator("summary")).toContainText(markup);
});
