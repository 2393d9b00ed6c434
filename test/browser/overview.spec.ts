import type { Locator, Page } from "@playwright/test";
import { expect, expectAccessible, newWorkspace, panelOf, rowsOf, test } from "./harness";

/** Follows a link to the inbox, which must count so many sessions, and comes back. */
async function expectSessions(page: Page, link: Locator, sessions: number): Promise<void> {
  await link.click();
  await expect(page.getByRole("group", { name: "Totals" })).toContainText(new RegExp(`(^|\\D)${sessions} session`));
  await page.goBack();
}

test("the overview tells what needs attention, and each figure agrees with its sessions", async ({ page }) => {
  // The range must not move on between reading a figure and following it.
  await page.clock.setFixedTime(Date.now());
  await page.goto("/?workspace=demo&service=demo-shop&environment=production");
  await expect(page.getByText("are made up")).toBeVisible();
  await expect(page.getByRole("heading", { name: "Build 2.5 of demo-shop is worse than 2.4" })).toBeVisible();
  const problem = rowsOf(page, "Problems").first();
  await expect(problem).toContainText(/returns_clerk reports success.*new.*demo-shop/);
  await expect(rowsOf(page, "Riskiest open sessions").first()).toContainText("flagged");
  const failed = page.getByRole("group", { name: "Failed" });
  await expect(failed).toContainText(/\+\d+ pts/);
  await expectAccessible(page, "dark");

  const all = page.getByRole("group", { name: "Sessions" }).getByRole("link");
  for (const link of [all.first(), all.last(), failed.getByRole("link").first(), problem.getByRole("link").last()]) {
    const shown = Number(/\d+/.exec(await link.innerText())?.[0]);
    expect(shown).toBeGreaterThan(0);
    await expectSessions(page, link, shown);
  }

  await page.getByRole("link", { name: "Compare them" }).click();
  await expect(page.getByRole("heading", { name: "Regressed" })).toBeVisible();
  await expect(page).toHaveURL(/environment=production/);
});

test("the overview leads to the set-up, or to the time in which there were sessions", async ({ page }) => {
  await page.goto(`/?workspace=${newWorkspace()}`);
  await expect(page).toHaveURL(/\/setup/);
  await page.goto("/?workspace=refunds&from=2001-01-01&to=2001-02-01");
  await page.getByRole("link", { name: "Show the week up to then" }).click();
  await expect(page.getByRole("group", { name: "Sessions" })).toHaveText("Sessions3");
  await expect(page.getByText("are made up")).toHaveCount(0);
  await expect(page.getByRole("button", { name: "By hour" })).toHaveAttribute("aria-pressed", "true");
});

test("the palette goes to a page and to a session, and Compare finds the oldest of all", async ({ page }) => {
  await page.goto("/tools?workspace=demo");
  await expect(rowsOf(page, "Tools").first()).toBeVisible();
  await page.keyboard.press("Control+k");
  await page.keyboard.type("order A-1042");
  await page.getByRole("option", { name: /Where is my order A-1042/ }).click();
  await expect(page.getByRole("region", { name: "Conversation" })).toBeVisible();
  await page.keyboard.press("Control+k");
  await page.keyboard.type("compa");
  await expectAccessible(page);
  await page.keyboard.press("Enter");

  const oldest = await page.request.get("/api/v1/sessions?sort=started&limit=2", { headers: { "Synapsee-Workspace": "demo" } });
  const { items } = await oldest.json();
  for (const [i, side] of ["Before", "After"].entries()) {
    await page.getByRole("button", { name: side }).click();
    await page.keyboard.type(items[i].id);
    await page.getByRole("option", { name: items[i].name }).click();
  }
  await expect(rowsOf(page, "Measures").first()).toBeVisible();
});

test.describe("in New York", () => {
  test.use({ timezoneId: "America/New_York", locale: "en-US" });

  test("the date picker takes months and days in a zone, and opens as it was left", async ({ page }) => {
    await page.clock.setFixedTime("2026-08-10T12:00:00Z");
    await page.goto("/usage?workspace=refunds");
    const picker = page.getByRole("button", { name: "Time:" });
    const ends = (): (string | null)[] => ["from", "to"].map((name) => new URL(page.url()).searchParams.get(name));
    await picker.click();
    await page.getByRole("button", { name: "Last month" }).click();
    await expect(picker).toHaveText("Time: July 2026 America/New_York");
    expect(ends()).toEqual(["2026-07-01T00:00:00-04:00", "2026-08-01T00:00:00-04:00"]);
    await expect(page.locator(".stats")).toContainText("Model calls3");

    await picker.click();
    await expect(page.getByLabel("From")).toHaveValue("2026-07-01T00:00");
    await expectAccessible(page);
    await page.getByLabel("To", { exact: true }).fill("2026-06-01T00:00");
    await expect(page.getByRole("alert")).toHaveText("To must be after From.");
    await page.getByLabel("To", { exact: true }).fill("2026-07-16T06:30");
    await page.getByRole("button", { name: "Apply" }).click();
    expect(ends()).toEqual(["2026-07-01T00:00:00-04:00", "2026-07-16T06:30:00-04:00"]);
    await expect(page.locator(".stats")).toContainText("Model calls2");

    await picker.click();
    await page.getByRole("button", { name: "UTC", exact: true }).click();
    await page.getByRole("button", { name: "Jul 30, 2026" }).click();
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Apply" }).click();
    expect(ends()).toEqual(["2026-07-30T00:00:00Z", "2026-08-07T00:00:00Z"]);
    await expect(picker).toHaveText(/Jul 30\s–\sAug 6, 2026 UTC/);
  });
});

test("links keep the filters, and problems are found by parts of words", async ({ page }) => {
  await page.goto("/trends?workspace=demo&range=7d&environment=staging");
  await page.getByRole("button", { name: "Attribute" }).click();
  await page.getByRole("option", { name: "team", exact: true }).click();
  await page.getByRole("option", { name: "support", exact: true }).click();
  await page.getByRole("link", { name: "Hallucination" }).click();
  await expect(page).toHaveURL(/problems.*range=7d.*environment=staging.*attribute=team%3Dsupport/);
  await page.getByRole("searchbox").fill("refun succ");
  await expect(page).toHaveURL(/q=refun/);
  await expect(rowsOf(page, "Problems")).toHaveText([/returns_clerk reports success.*demo-shop.*\d+ of \d+/]);

  await page.goto("/network?workspace=demo&range=24h&service=demo-shop&view=list");
  await page.getByRole("button", { name: "returns_clerk", exact: false }).first().click();
  await expect(panelOf(page).getByRole("listitem").first()).toContainText(/LL-\d+/);
  await expect(panelOf(page)).not.toContainText("made-up-");
  await panelOf(page).getByRole("link", { name: "Statistics" }).click();
  await expect(page).toHaveURL(/agents.*range=24h.*service=demo-shop/);
  await expect(page.getByRole("button", { name: "By hour" })).toHaveAttribute("aria-pressed", "true");
});

test("an agent's sessions leave out its namesake's, and an anonymous person is called so", async ({ page }) => {
  await page.goto("/agents?workspace=demo&select=billing_agent&of=support-desk");
  await expect(rowsOf(page, "Agents").filter({ hasText: "billing_agent" })).toHaveCount(2);
  await expectSessions(page, page.getByRole("link", { name: "Its sessions" }), 1);

  await page.goto("/usage?workspace=demo&by=person&runtime=claude-code");
  await expect(rowsOf(page, "Usage").first()).toContainText(/^Anonymous [0-9a-f]{8}/);
  await expect(page.locator("main")).not.toContainText(/[0-9a-f]{64}/);
});
