import type { Page } from "@playwright/test";
import { expect, expectAccessible, panelOf, rowsOf, test } from "./harness";

test.use({ baseURL: process.env.SYNAPSEE_KEYED_URL });

async function makeKey(page: Page, name: string, role: string): Promise<string> {
  await page.getByRole("button", { name: "New key" }).click();
  await page.getByLabel("Who or what uses it").fill(name);
  await page.getByLabel("Role").selectOption(role);
  await page.getByRole("button", { name: "Make the key" }).dblclick();
  const key = await page.getByRole("dialog").locator("pre").innerText();
  await page.getByRole("button", { name: "Done" }).click();
  return key;
}

async function signIn(page: Page, key: string): Promise<void> {
  await page.getByLabel("Key", { exact: true }).fill(key);
  await page.getByRole("button", { name: "Sign in" }).click();
}

test("keys are made and revoked, and the role usage works without payloads", async ({ page }) => {
  await page.goto("/settings?workspace=demo");
  const admin = await makeKey(page, "owner", "admin");
  await expect(page.getByText("owner · admin")).toBeVisible();
  const usage = await makeKey(page, "finance", "usage");
  await expectAccessible(page);
  await page.getByRole("button", { name: "New key" }).click();
  await page.getByLabel("Who or what uses it").fill("n".repeat(300));
  await page.getByLabel("Role").selectOption("read");
  await page.getByRole("button", { name: "Make the key" }).click();
  await expect(page.getByRole("alert")).toContainText("characters");
  await expect(page.getByLabel("Role")).toHaveValue("read");
  await page.keyboard.press("Escape");
  await expect(rowsOf(page, "Keys")).toHaveCount(2);
  await rowsOf(page, "Keys").filter({ hasText: "admin" }).getByRole("button", { name: "Revoke" }).click();
  await expect(page.getByRole("dialog")).toContainText("This is the last admin key");
  await page.getByRole("button", { name: "Cancel" }).click();

  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByRole("heading", { name: "Sign in to Synapsee" })).toBeVisible();
  await page.goto("/api/v1/auth/oidc/callback?error=access_denied");
  await expect(page.getByRole("alert")).toHaveText("Single sign-on failed: this server has no OIDC provider.");
  await signIn(page, "not a key");
  await expect(page.getByRole("alert")).toContainText("key");
  await expectAccessible(page, "dark");

  // The link that one followed survives signing in.
  await page.goto("/sessions/thread-support-001?workspace=demo");
  const refused: string[] = [];
  page.on("response", (response) => response.status() === 403 && refused.push(response.url()));
  await signIn(page, usage);
  await expect(page.getByRole("region", { name: "Context tokens" }).locator("canvas")).toBeVisible();
  await rowsOf(page, "Traces").first().click();
  await page.getByRole("treeitem").nth(2).click();
  await expect(panelOf(page)).toContainText("Prompts and payloads need the role read");
  await expect(page.getByRole("button", { name: "Analyse" })).toHaveCount(0);
  await expect(page.getByRole("navigation").getByRole("link", { name: /Search|Settings/ })).toHaveCount(0);
  for (const view of ["Network", "Sessions", "Agents", "Usage", "Pipeline"]) {
    await page.getByRole("navigation").getByRole("link", { name: view }).click();
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(view);
    await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  }
  expect(refused).toEqual([]);

  await page.goto("/network?workspace=other");
  await expect(page.getByText("You have no role in the workspace other")).toBeVisible();
  await page.getByRole("button", { name: "Sign out" }).click();
  await signIn(page, admin);
  await page.getByRole("link", { name: "Settings" }).click();
  const finance = rowsOf(page, "Keys").filter({ hasText: "finance" });
  await finance.getByRole("button", { name: "Revoke" }).click();
  await expect(page.getByRole("dialog")).not.toContainText("last admin key");
  await page.getByRole("button", { name: "Revoke the key" }).click();
  await expect(finance).toContainText("revoked");
  await page.getByRole("button", { name: "Audit log" }).click();
  await expect(rowsOf(page, "Audit log").first()).toContainText("Key revoked");
});
