import { expect, expectAccessible, newWorkspace, rowsOf, send, test } from "./harness";

const said = (role: string, content: string): string => JSON.stringify([{ role, parts: [{ type: "text", content }] }]);

test("a session becomes a case, which is edited, judged and shown beside its session", async ({ page }) => {
  const workspace = newWorkspace();
  const run = (session: string, answer: string, more = {}): Promise<void> =>
    send(page, workspace, crypto.randomUUID().replaceAll("-", ""), {
      id: 1,
      name: "chat",
      attributes: {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "gpt-4o",
        "gen_ai.conversation.id": session,
        "gen_ai.input.messages": said("user", "Refund <b>B-52</b>"),
        "gen_ai.output.messages": said("assistant", answer),
        ...more,
      },
    });
  const headers = { "Synapsee-Workspace": workspace };
  await run("bad", "No.");
  await expect(async () => expect(await page.request.get("/api/v1/sessions/bad", { headers })).toBeOK()).toPass();

  await page.goto(`/sessions/bad?workspace=${workspace}`);
  await page.getByRole("button", { name: "Add to suite" }).click();
  await page.getByLabel("Suite, old or new").fill("a/b");
  await page.getByRole("button", { name: "Add", exact: true }).click();
  await expect(page.getByRole("alert")).toContainText("use up to 64 letters");
  await page.getByLabel("Suite, old or new").fill("big refunds");
  await page.getByRole("button", { name: "Add", exact: true }).click();
  await page.getByRole("link", { name: "big refunds" }).click();

  await page.getByRole("button", { name: "Edit Refund <b>B-52</b>" }).click();
  await page.getByLabel("Text that the answer must have").fill("refunded");
  await page.getByLabel("Scores that must come").fill("x>high");
  await expectAccessible(page);
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("alert")).toContainText("needs a number");
  await page.getByLabel("Scores that must come").fill("");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("dialog")).toHaveCount(0);

  const suite = "/api/v1/suites/big%20refunds";
  const { items } = await (await page.request.get(`${suite}/cases`, { headers })).json();
  for (const [build, answer] of Object.entries({ old: "Sorry.", new: "It is refunded." })) {
    await run(build, answer, { "synapsee.suite": "big refunds", "synapsee.attempt": build });
    await expect(async () => {
      const verdict = await page.request.put(`${suite}/attempts/${build}`, {
        headers,
        data: { case_id: items[0].id, build, round: build },
      });
      expect((await verdict.json()).waiting).toBeUndefined();
    }).toPass();
  }
  await page.reload();
  await expect(rowsOf(page, "Cases by build")).toHaveText([/failedpassed/]);
  await page.getByRole("link", { name: "failed" }).click();
  await expect(page.getByText(/The answer lacks .refunded./)).toBeVisible();
  await expect(rowsOf(page, "Steps side by side")).toHaveText([/says: No\..*says: Sorry\./]);
  await page.getByLabel("Beside").selectOption("new");
  await expect(rowsOf(page, "Steps side by side")).toHaveText([/says: It is refunded\..*says: Sorry\./]);
  await expectAccessible(page, "dark");
});
