import type { Locator, Page } from "@playwright/test";
import { expect, expectAccessible, newWorkspace, panelOf, rowsOf, send, test } from "./harness";
import { addFilter } from "./inbox";

const button = (within: Page | Locator, name: string): Locator => within.getByRole("button", { name, exact: true });
const markup = `<img src=/leak onerror="document.title='run'">`;
const traceOf = (n: number): string => n.toString(16).padStart(32, "0");

/** Makes a workspace with a session for each id, and gives its name once they are listed. */
async function withSessions(page: Page, ...ids: string[]): Promise<string> {
  const workspace = newWorkspace();
  const reply = JSON.stringify([{ role: "assistant", parts: [{ type: "text", content: "I have refunded $740." }] }]);
  for (const [i, id] of ids.entries()) {
    const agent = { "gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "clerk", "gen_ai.conversation.id": id };
    const chat = { "gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-4o", "gen_ai.output.messages": reply };
    await send(
      page,
      workspace,
      traceOf(i + 1),
      { id: 1, name: "run", attributes: agent },
      { id: 2, parent: 1, name: "chat", attributes: chat },
    );
  }
  await page.goto(`/sessions?workspace=${workspace}`);
  await expect(rowsOf(page, "Sessions")).toHaveCount(ids.length);
  return workspace;
}

async function post(page: Page, workspace: string, path: string, data: unknown): Promise<void> {
  const answer = await page.request.post(`/api/v1${path}`, { headers: { "Synapsee-Workspace": workspace }, data });
  expect(answer.status()).toBe(200);
}

test("a thumb is given to a session and a step, changed and taken back", async ({ page }) => {
  const workspace = await withSessions(page, "a");
  await page.goto(`/sessions/a?workspace=${workspace}`);
  const card = page.getByRole("region", { name: "Scores" });
  await button(card, "Bad session").click();
  await page.getByLabel("Comment").fill(markup);
  await expectAccessible(page);
  await button(page, "Save").click();
  await expect(card.getByRole("article")).toContainText([`thumbs down${markup}A person`]);
  await expect(button(card, "Bad session")).toHaveAttribute("aria-pressed", "true");

  await button(card, "Good session").click();
  await expect(page.getByLabel("Comment")).toHaveValue(markup);
  await button(page, "Save").click();
  await expect(card.getByRole("article")).toHaveText([/^thumbs up/]);

  await button(page, "Bad step").click();
  await page.getByLabel("Comment").fill("Over the limit.");
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(card.getByRole("article")).toHaveCount(2);
  await expectAccessible(page, "dark");
  await card.getByRole("link", { name: "Its step" }).click();
  await expect(panelOf(page)).toContainText("Over the limit.");
  await expect(button(panelOf(page), "Bad step")).toHaveAttribute("aria-pressed", "true");
  await button(panelOf(page), "Bad step").click();
  await button(page, "Take my thumb back").click();
  await expect(panelOf(page).getByRole("article")).toHaveCount(0);
});

test("scores filter, sort, trend and decide a comparison", async ({ page }) => {
  const workspace = await withSessions(page, "a", "b", "c");
  const help = (session_id: string, value: number): unknown => ({ name: "help", value, session_id });
  const mood = (session_id: string, value: string): unknown => ({ name: "mood", value, session_id });
  const items = [help("a", 0.9), help("b", 0.1), help("c", 0.5), mood("a", "constructor"), mood("b", markup)];
  await post(page, workspace, "/scores", { items });
  await page.reload();
  const rows = rowsOf(page, "Sessions");
  await page.getByLabel("Sort").selectOption("Lowest help");
  await expect(rows).toContainText(["help: 0.1", "help: 0.5", "help: 0.9"]);
  await addFilter(page, "Score", "help>=0.5");
  await expect(rows).toHaveText([/help: 0.5/, /help: 0.9/]);
  await addFilter(page, "Score", "help<0.6");
  await expect(rows).toHaveText([/help: 0.5/]);
  await expectAccessible(page);

  await page.getByRole("link", { name: "Scores" }).click();
  await expect(rowsOf(page, "Score trends")).toHaveText(["All sessions30.5"]);
  await expect(rowsOf(page, "Latest scores")).toHaveCount(3);
  await button(page, "Change").click();
  await page.getByLabel("A run has passed if").fill("help>0.3");
  await page.keyboard.press("Enter");
  await expect(page.getByText("A run has really passed if help>0.3")).toBeVisible();
  await page.getByLabel("Score", { exact: true }).selectOption("mood");
  await expect(rowsOf(page, "Score trends")).toContainText([`${markup}: 1 · constructor: 1`]);
  await expectAccessible(page);

  for (const session_id of ["a", "b"]) await post(page, workspace, "/records", { session_id });
  await page.goto(`/compare?workspace=${workspace}&before=a&after=b`);
  await expect(page.getByRole("heading", { name: "Regressed" })).toBeVisible();
  await expect(rowsOf(page, "Scores").first()).toHaveText("help0.9 in 1 run0.1 in 1 run");
  await page.getByLabel("Passed if").selectOption("help<0.5");
  await expect(page.getByRole("heading", { name: "Improved" })).toBeVisible();
});
