import { expect, expectAccessible, test } from "./harness";

test("without a model the page says how to set one up", async ({ page }) => {
  await page.goto("/heart?workspace=demo");
  await expect(page.getByText("Heart needs a model")).toBeVisible();
  await expect(page.getByText("synapsee up --model")).toBeVisible();
});

// heart_test.go scripts the model.
test.describe("with a model", () => {
  test.use({ baseURL: process.env.SYNAPSEE_HEART_URL });

  test("an answer after a failed call is marked as a guess, and its invented links are text", async ({ page }) => {
    await page.goto("/heart?workspace=demo");
    await page.getByLabel("Your question").fill("Guess");
    await page.getByLabel("Your question").press("Enter");
    await expect(page.getByText("Heart has looked nothing up")).toBeVisible();
    const answer = page.getByLabel("Answer", { exact: true });
    await expect(answer).toContainText("b [1] (cites a record that does not exist)");
    await expect(answer.locator("a")).toHaveCount(0);
  });

  test("a paused talk resumes after a reload, with its file, and cites a span that opens", async ({ page }, info) => {
    await page.goto("/heart?workspace=demo");
    const question = page.getByLabel("Your question");
    await question.fill("/d");
    await page.getByRole("button", { name: "/diagnose" }).click();
    await question.pressSequentially("why did the refund fail?");
    await page
      .locator("input[type=file]")
      .setInputFiles({ name: "deploy.log", mimeType: "text/plain", buffer: Buffer.from("\ufeffbuild 4711 went out", "utf16le") });
    await page.screenshot({ path: info.outputPath("start.png") });
    await question.press("Enter");

    await expect(page).toHaveURL(/\/heart\/\d{6}-\w+-\w+/);
    await expect(page.getByLabel("Unfinished answer")).toHaveText("So far");
    await expect(page.getByLabel("Unfinished answer").getByRole("link")).toHaveCount(0);
    await page.getByRole("button", { name: "Pause" }).click();
    await expect(page.getByText("The answer is paused.")).toBeVisible();

    await page.reload();
    await expect(page.getByLabel("Unfinished answer")).toHaveText("So far");
    await page.getByText("deploy.log").click();
    await expect(page.getByText("build 4711 went out")).toBeVisible();
    await page.screenshot({ path: info.outputPath("paused.png") });
    await page.getByRole("button", { name: "Resume" }).click();
    const answer = page.getByLabel("Answer", { exact: true });
    await expect(answer).toContainText("It followed build 4711");
    await expect(page.getByLabel("Unfinished answer")).toHaveCount(0);
    await expect(page.getByText("query_graph")).toHaveCount(1);

    await question.fill("Show me markup");
    await question.press("Enter");
    await expect(answer.nth(1)).toContainText("<img src=/leak>");
    await expect(answer.nth(1)).toContainText("outside (https://example.com/leak)");
    await expect(answer.nth(1).locator("a, img, script")).toHaveCount(0);
    await page.getByText("query_graph").click();
    await expectAccessible(page);
    await page.screenshot({ path: info.outputPath("answered.png") });
    await expectAccessible(page, "dark");
    await page.setViewportSize({ width: 390, height: 800 });
    await page.screenshot({ path: info.outputPath("phone.png") });

    await answer.getByRole("link", { name: "the failed call" }).click();
    await expect(page).toHaveURL(/\/traces\/[0-9a-f]{32}\?workspace=demo&span=[0-9a-f]{16}/);
    await expect(page.getByLabel("Details")).toBeVisible();
  });
});
