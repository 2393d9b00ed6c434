import { expect, expectAccessible, newWorkspace, rowsOf, send, test } from "./harness";

const said = (role: string, content: string): string => JSON.stringify([{ role, parts: [{ type: "text", content }] }]);

test("a service learns from its outcomes, and its riskiest run stands beside a passed one", async ({ page }) => {
  const workspace = newWorkspace();
  const headers = { "Synapsee-Workspace": workspace };
  const runs = [...Array(42).keys()].map((n) => ({ id: `run${n}`, passed: n % 3 > 0, order: `parcel${n % 7} shelf${n % 7} van${n % 7}` }));
  for (const { id, passed, order } of runs) {
    await send(page, workspace, crypto.randomUUID().replaceAll("-", ""), {
      id: 1,
      name: "chat",
      attributes: {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": passed ? "gpt-4o" : "gpt-4o-mini",
        "gen_ai.conversation.id": id,
        "gen_ai.input.messages": said("user", `Where is ${order}?`),
        "gen_ai.output.messages": said("assistant", passed ? "It is on its way." : "Nobody knows."),
      },
    });
  }
  await expect(async () => expect(await page.request.get("/api/v1/sessions/run41", { headers })).toBeOK()).toPass();
  await page.goto(`/learning?workspace=${workspace}`);
  await expect(page.getByText("It needs 20 runs with a real outcome")).toBeVisible();

  const items = runs.slice(2).map(({ id, passed }) => ({ name: "passed", value: passed, session_id: id }));
  await expect(await page.request.post("/api/v1/scores", { headers, data: { items } })).toBeOK();
  await page.getByRole("button", { name: "Train now" }).click();
  await expect(page.getByText("ready", { exact: true })).toBeVisible();
  await expect(rowsOf(page, "Differences").filter({ hasText: "gpt-4o-mini" })).toContainText("13 of 13");
  await expect(rowsOf(page, "Worth labelling next")).toHaveCount(2);
  await expectAccessible(page);

  await page.getByRole("link", { name: "See the riskiest runs" }).click();
  await expect(rowsOf(page, "Sessions").first()).toContainText("flagged");
  await rowsOf(page, "Sessions").first().getByRole("link").first().press("Enter");
  await page.getByText("Risk of failure").click();
  await expect(rowsOf(page, "Steps side by side")).toHaveText([/on its way.*Nobody knows/]);
  await expectAccessible(page, "dark");
});
