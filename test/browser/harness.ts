import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Locator, type Page } from "@playwright/test";

export { expect };

/** Fails a test whose page throws, breaks its content security policy or loads anything from telemetry or another origin. */
export const test = base.extend({
  page: async ({ page, baseURL }, run) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()));
    page.on("request", (request) => {
      const url = new URL(request.url());
      if (url.origin !== baseURL || url.pathname === "/leak") faults.push(`requested ${url}`);
    });
    await run(page);
    expect(faults).toEqual([]);
  },
});

/** Runs axe on the page as it stands, in one theme. */
export async function expectAccessible(page: Page, colorScheme: "light" | "dark" = "light"): Promise<void> {
  await page.emulateMedia({ colorScheme });
  await expect(page.locator("html")).toHaveAttribute("data-theme", colorScheme);
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ["violations"] })
    .analyze();
  expect(violations.map((violation) => `${violation.id}: ${violation.nodes[0]?.html} ${violation.nodes[0]?.failureSummary}`)).toEqual([]);
}

/** The rows of a table, without its header. */
export const rowsOf = (page: Page, table: string): Locator => page.getByRole("table", { name: table, exact: true }).locator("tbody tr");
