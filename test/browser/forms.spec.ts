import type { Page } from "@playwright/test";
import { expect, rowsOf, test } from "./harness";
import { addFilter, button, press, previewOf, Shop } from "./inbox";

/** Answers as a server does to a sign-in that has expired, and then comes back signed in. */
async function expireSignIn(page: Page, act: () => Promise<void>): Promise<void> {
  await page.route("**/api/v1/**", (route) =>
    route.request().url().endsWith("/auth")
      ? route.fulfill({ json: { methods: ["key"], workspaces: [] } })
      : route.fulfill({ status: 401, json: {} }),
  );
  await act();
  await expect(button(page, "Sign in")).toBeVisible();
  await page.unrouteAll();
  await page.reload();
}

test("a note outlasts leaving and an expired sign-in, and is sent once", async ({ page }) => {
  const shop = await Shop.open(page, 2);
  const note = page.getByLabel("Note", { exact: true });
  await press(page, "j");
  await note.fill("Ask the carrier.");
  await button(previewOf(page), "Next session").click();
  await expect(note).toHaveValue("");
  await page.goto(shop.url("/sessions/order-1"));
  await expect(note).toHaveValue("Ask the carrier.");
  await expireSignIn(page, () => note.press("ControlOrMeta+Enter"));
  await expect(note).toHaveValue("Ask the carrier.");

  await button(page, "Add note").dblclick();
  await expect(note).toHaveValue("");
  expect((await shop.call("GET", "/sessions/order-1/notes")).items).toHaveLength(1);
});

test("a form keeps its text after a refusal, and a view is not lost to a namesake or with its status", async ({ page }) => {
  const shop = await Shop.open(page, 2);
  await shop.call("PUT", "/inbox/statuses/parked", { name: "Parked", category: "open", color: "#aa0000", icon: "P" });
  await shop.call("PUT", "/inbox/views/later", { name: "Later", query: "status=parked" });
  await addFilter(page, "Agent", "clerk");
  const name = page.getByLabel("Name", { exact: true });
  const long = "n".repeat(61);
  await button(page, "Save view").click();
  await name.fill(long);
  await press(page, "Enter");
  await expect(page.getByRole("alert")).toHaveText("Name can have at most 60 characters.");
  await expect(name).toHaveValue(long);
  await expireSignIn(page, () => press(page, "Enter"));
  await button(page, "Save view").click();
  await expect(name).toHaveValue(long);

  await name.fill("later");
  await press(page, "Enter");
  await button(page.getByRole("dialog", { name: "Replace the view Later?" }), "Cancel").click();
  await expect(name).toBeFocused();
  await press(page, "Escape");

  await button(page, "Inbox settings").click();
  await button(page, "Delete Parked").click();
  await expect(page.getByText("These views will show To do in its place: Later.")).toBeVisible();
  await button(page, "Delete").click();
  await expect(page.getByText("status=todo")).toBeVisible();
  await press(page, "Escape");
  await page.getByRole("navigation").getByRole("link", { name: "Later" }).click();
  await expect(rowsOf(page, "Sessions")).toHaveCount(2);
});

test("a dialog keeps its text and the focus after a failed save", async ({ page }) => {
  await page.goto("/problems?workspace=demo");
  await rowsOf(page, "Problems").getByRole("link").first().click();
  await page.route("**/api/v1/problems/*", (route) => (route.request().method() === "PATCH" ? route.abort() : route.fallback()));
  await button(page, "Mark fixed").click();
  await page.getByLabel("Note").fill("A shorter prompt.");
  await button(page, "Save").click();
  await expect(page.getByRole("dialog").getByRole("alert")).toHaveText("The server cannot be reached.");
  await expect(page.getByLabel("Note")).toHaveValue("A shorter prompt.");
  await expect(button(page, "Save")).toBeFocused();
  await press(page, "Escape");
  await expect(button(page, "Mark fixed")).toBeFocused();
});
