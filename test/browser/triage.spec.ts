import { expect, expectAccessible, rowsOf, test } from "./harness";
import { barOf, button, cursorOf, hold, pick, press, previewOf, rowOf, Shop, tabOf } from "./inbox";

const BATCH = "**/api/v1/sessions/batch";

test("keys act at once and in order, however slowly the server answers", async ({ page }) => {
  const shop = await Shop.open(page, 14);
  let release = await hold(page, BATCH);
  await page.keyboard.type("j" + "d".repeat(10));
  await expect(rowsOf(page, "Sessions")).toHaveText([/Order 3 /, /Order 2 /, /Order 1 /, /Order 0 /]);
  release();
  await shop.expectListed("state=open", [3, 2, 1, 0]);

  // The undo is of the change that has no answer yet.
  release = await hold(page, BATCH);
  await page.keyboard.type("dz");
  await expect(cursorOf(page)).toContainText("Order 3 ");
  release();
  await expect(page.getByText("Restored 1 session")).toBeVisible();
  await shop.expectListed("state=open", [3, 2, 1, 0]);
  await page.keyboard.type("zz");
  await expect(cursorOf(page)).toContainText("Order 5 ");
  await shop.expectListed("state=open", [5, 4, 3, 2, 1, 0]);

  // A change that fails is taken off the page, and says so past later ones.
  await page.route(BATCH, (route) => route.abort(), { times: 1 });
  await page.keyboard.type("dd");
  await shop.expectListed("state=open", [5, 3, 2, 1, 0]);
  await expect(rowOf(page, 5)).toBeVisible();
  await expect(page.getByRole("alert")).toContainText("The change was not saved");

  // Where a closed session stays in the list, the cursor moves on all the same.
  await tabOf(page, "All").click();
  await expect(rowOf(page, 13)).toBeVisible();
  await rowOf(page, 2).getByRole("link").first().click();
  await page.keyboard.type("dd");
  await shop.expectListed("state=open", [5, 3, 0]);
});

test("a tab that is opened while changes are on their way shows them all at once", async ({ page }) => {
  const shop = await Shop.open(page, 4);
  await page.keyboard.type("jd");
  await shop.expectListed("state=closed", [3]);
  const release = await hold(page, BATCH);
  await page.keyboard.type("d");
  const listed: number[] = [];
  await page.route("**/api/v1/sessions?*state=closed*", async (route) => {
    const response = await route.fetch();
    listed.push((await response.json()).items.length);
    await route.fulfill({ response });
  });
  await tabOf(page, "Closed").click();
  await expect(page.locator(".session-table")).toHaveAttribute("aria-busy", "true");
  await expect(rowsOf(page, "Sessions")).toHaveText([/Order 1 /, /Order 0 /]);
  release();
  await expect(rowsOf(page, "Sessions")).toHaveText([/Order 3 /, /Order 2 /]);
  expect(listed).not.toContain(1);
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

test("status, label and assignee are a key away, and their dialogs keep the focus", async ({ page }) => {
  const shop = await Shop.open(page, 3);
  const changes: unknown[] = [];
  page.on("request", (request) => request.url().endsWith("/batch") && changes.push(request.postDataJSON()));
  const link = rowOf(page, 1).getByRole("link").first();
  await press(page, "j", "j", "s", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp");
  await expectAccessible(page);
  await press(page, "Tab", "Tab");
  await expect(page.getByRole("combobox", { name: "Find a status" })).toBeFocused();
  await press(page, "Enter");
  await expect(link).toBeFocused();
  await press(page, "l");
  await pick(page, "waiting for the carrier");
  await press(page, "a");
  await pick(page, "Ada");
  await press(page, "#", "d", "Escape");
  await expect(link).toBeFocused();
  await shop.expectListed("status=needs-review&label=waiting for the carrier&assignee=Ada", [1]);
  expect(changes).toHaveLength(3);

  // Tab leaves the list after one row, and the s of "g s" sets no status.
  await press(page, "Tab", "Tab", "Tab");
  await expect(previewOf(page).locator(":focus")).toHaveCount(1);
  await page.keyboard.type("gs");
  await expect(page.getByRole("dialog")).toHaveCount(0);

  // A label is whole beside the preview and on a phone, and so is the filter.
  await page.goto(shop.url("/sessions", "label=waiting for the carrier&assignee=Ada"));
  await press(page, "j");
  for (const width of [1280, 390]) {
    await page.setViewportSize({ width, height: 800 });
    for (const text of [rowOf(page, 1).getByText("waiting for the carrier"), button(page, "Label: waiting for the carrier")]) {
      await expect(text).toBeInViewport({ ratio: 1 });
      expect(await text.evaluate((element) => element.scrollWidth - element.clientWidth)).toBe(0);
    }
  }
});

test("a long list keeps its place and its selection, and all that match can be changed", async ({ page }) => {
  const shop = await Shop.open(page, 130);
  const bar = barOf(page);
  await page.goto(shop.url("/sessions", "agent=clerk"));
  const box = await rowOf(page, 129).getByRole("checkbox").boundingBox();
  await page.mouse.click((box?.x ?? 0) + (box?.width ?? 0) + 3, (box?.y ?? 0) - 3);
  await expect(bar).toContainText("1 selected");
  await press(page, "!");
  await page.keyboard.type("j".repeat(30));
  await expect(cursorOf(page)).toContainText("Order 99 ");
  const place = await rowOf(page, 99).boundingBox();

  await press(page, "Enter");
  await expect(page).toHaveURL(/sessions\/\d{6}-/);
  await button(page, "Next session").click();
  await expect(page.getByText("Parcel 98 is on its way.")).toBeVisible();
  await press(page, "k");
  await expect(page.getByText("Parcel 99 is on its way.")).toBeVisible();
  await page.locator(".crumb").click();
  await expect(page).toHaveURL(/agent=clerk/);
  await expect(rowOf(page, 99).getByRole("link").first()).toBeFocused();
  await expect.poll(() => rowOf(page, 99).boundingBox()).toEqual(place);
  await expect(bar).toContainText("1 selected");
  await shop.expectListed("flagged=true", [129]);

  // New sessions push ten of the selected ones off the loaded page, and nothing out of sight.
  await press(page, "ControlOrMeta+a");
  await expect(bar).toContainText("100 selected");
  await shop.add(10);
  await expect(cursorOf(page)).toHaveAttribute("aria-rowindex", "42");
  await expect(bar).toContainText("100 selected");
  await expect.poll(() => rowOf(page, 99).boundingBox()).toEqual(place);

  await button(bar, "Select all 140 that match").click();
  await press(page, "x");
  await expect(bar).toContainText("139 selected");
  await shop.add(1, Date.now() + 60_000);
  await button(bar, "Done").click();
  await expect(page.getByText("Done: 139 sessions")).toBeVisible();
  await shop.expectListed("state=open", [140, 99]);
  await button(page, "Undo").click();
  await expect(tabOf(page, "Open")).toHaveText("Open 141");

  await press(page, "z");
  await shop.expectListed("flagged=true", []);

  await press(page, "x");
  await expect(bar).toContainText("1 selected");
  await tabOf(page, "All").click();
  await tabOf(page, "Open").click();
  await expect(rowOf(page, 140)).toBeVisible();
  await expect(bar).toHaveCount(0);
});

test("a deleted session is gone after Back, and from a second tab", async ({ page, context }) => {
  const shop = await Shop.open(page, 2);
  const second = await context.newPage();
  await second.goto(shop.url("/sessions/order-1"));
  await expect(second.getByText("Parcel 1 is on its way.")).toBeVisible();

  await press(page, "j", "Enter");
  await expect(button(page, "Next session")).toBeEnabled();
  await expect(page.getByText("Parcel 1 is on its way.")).toBeVisible();
  await press(page, "#");
  await button(page, "Delete for good").click();
  await expect(rowsOf(page, "Sessions")).toHaveText([/Order 0 /]);
  const release = await hold(page, "**/api/v1/sessions/*");
  await page.goBack();
  await expect(page.locator(".crumb")).toBeVisible();
  await expect(page.getByText(/Order 1|Parcel 1/)).toHaveCount(0);
  release();
  for (const tab of [page, second]) {
    await expect(tab.getByRole("alert")).toContainText("Not found");
    await expect(tab.getByText(/Order 1|Parcel 1/)).toHaveCount(0);
  }
});
