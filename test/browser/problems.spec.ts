import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, expectAccessible, rowsOf, test } from "./harness";

test("a problem is read, fixed and verified, and its builds are compared", async ({ page }) => {
  for (const session_id of [0, 1, 2, 3, 4].flatMap((n) => [`old${n}`, `new${n}`])) {
    await expect(
      await page.request.post("/api/v1/records", { headers: { "Synapsee-Workspace": "tracked" }, data: { session_id } }),
    ).toBeOK();
  }
  await page.goto("/problems?workspace=tracked");
  await expect(rowsOf(page, "Problems").getByRole("cell", { name: "5", exact: true })).toBeVisible();
  await expectAccessible(page);
  await page.getByRole("link", { name: /Vouchers/ }).click();

  await page.getByText("Brief for a coding agent").click();
  await expect(page.getByText("Remove exactly this text")).toContainText("Paper vouchers");
  await page.getByRole("button", { name: "Mark fixed" }).click();
  await page.getByLabel("Note").fill("Trimmed");
  await page.route("**/api/v1/problems/*", (route) => (route.request().method() === "PATCH" ? route.abort() : route.continue()));
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("cannot be reached");
  await expect(page.getByLabel("Note")).toHaveValue("Trimmed");
  await page.unrouteAll();
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByText("Verified: 5 comparable runs").first()).toBeVisible();
  await expectAccessible(page, "dark");

  await page.getByRole("link", { name: "with 1.0" }).click();
  await expect(page.getByRole("heading", { name: "Improved" })).toBeVisible();
  await expect(rowsOf(page, "Findings")).toContainText("fixed");
  await expectAccessible(page);
  await page.goto("/compare?workspace=tracked&before=new0&after=old0");
  await expect(page.getByRole("heading", { name: "Regressed" })).toBeVisible();

  await page.goto("/trends?workspace=tracked");
  await expect(page.getByRole("columnheader")).toHaveText(["Area", "Runs checked", "With findings", "Findings"]);
  await page.goto("/trends?workspace=tracked&by=build");
  await expect(rowsOf(page, "Trends")).toHaveText([/^1\.150%/, /^1\.05100%/]);
  await expectAccessible(page);
});

test("a problem leads to its sessions, which say why a call failed, and a finding leads back", async ({ page }) => {
  await page.goto("/problems?workspace=demo");
  await page.getByRole("link", { name: "booker reports success after" }).click();
  const problem = page.url();
  await expect(rowsOf(page, "Sessions")).toHaveCount(1);
  await rowsOf(page, "Sessions").getByRole("link").first().click();
  await expect(page.locator("summary", { hasText: "book_seat" }).first()).toContainText("does not match format");

  await page.getByRole("link", { name: "1 high" }).click();
  const finding = page.getByRole("article", { name: "booker reports success after" });
  await expect(finding).toContainText("does not match format");
  await expect(finding).not.toContainText("Traceback");
  await finding.getByRole("link", { name: "Open the problem" }).click();
  await expect(page).toHaveURL((url) => url.pathname === new URL(problem).pathname);
});

test("an alert is set, tested and removed, and its secrets are shown once", async ({ page }) => {
  const signatures: string[] = [];
  const receiver = createServer((request, response) => {
    signatures.push(String(request.headers["webhook-signature"]));
    response.end();
  });
  await new Promise<void>((listening) => receiver.listen(0, "127.0.0.1", listening));
  try {
    await page.goto("/alerts?workspace=alerted");
    await page.getByRole("button", { name: "New alert" }).click();
    await page.getByLabel("Name", { exact: true }).fill("On call");
    await page.getByLabel("Webhook URL").fill(`http://127.0.0.1:${(receiver.address() as AddressInfo).port}/hook-token`);
    await page.getByLabel("A session has cost").fill("2.5");
    await expectAccessible(page);
    await page.getByRole("button", { name: "Set the alert" }).click();
    await expect(page.getByText(/^whsec_/)).toBeVisible();
    await page.getByRole("button", { name: "Done" }).click();

    await page.getByRole("button", { name: "Send a test" }).click();
    await expect(page.getByText("The test was delivered.")).toBeVisible();
    expect(signatures).toEqual([expect.stringMatching(/^v1,/)]);
    await expect(page.getByRole("region", { name: "On call" })).toContainText("$2.5");
    await expect(page.locator("body")).not.toContainText(/whsec_|hook-token/);

    await page.getByRole("button", { name: "Remove" }).click();
    await page.getByRole("button", { name: "Remove the alert" }).click();
    await expect(page.getByText("No alert is set")).toBeVisible();
  } finally {
    receiver.close();
  }
});
