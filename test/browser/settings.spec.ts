import type { Page } from "@playwright/test";
import { expect, expectAccessible, fixtureTrace, newWorkspace, rowsOf, send, test, type SpanSpec } from "./harness";

const run: SpanSpec = { id: 1, name: "run", attributes: { "gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "clerk" } };

const read = async (page: Page, workspace: string, path: string): Promise<Record<string, unknown>> =>
  (await page.request.get(`/api/v1${path}`, { headers: { "Synapsee-Workspace": workspace } })).json();

test("a shorter retention asks first, with a count, and a failed save keeps the form", async ({ page }) => {
  await page.goto("/settings?tab=retention&workspace=aged");
  const days = page.getByLabel("Days to keep the events");
  const save = page.getByRole("button", { name: "Save" });
  await days.fill("99999");
  await save.click();
  await expect(page.getByRole("alert")).toHaveText("Event retention days must be at most 36500.");
  await expect(days).toHaveValue("99999");

  await days.fill("2");
  await save.dblclick();
  await expect(page.getByRole("dialog")).toContainText("with the conversations of 1 session.");
  await expectAccessible(page, "dark");
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(days).toHaveValue("2");
  expect(await read(page, "aged", "/settings")).toMatchObject({ event_retention_days: 0 });

  await days.fill("30");
  await save.click();
  await expect(page.getByRole("dialog")).toContainText("No session or record is that old yet");
  await page.getByRole("button", { name: "Shorten", exact: true }).dblclick();
  await expect(page.getByText("Saved")).toBeVisible();
  await days.fill("0");
  await save.click();
  await expect(page.getByText("Saved")).toBeVisible();

  await page.getByRole("button", { name: "Audit log" }).click();
  await expect(rowsOf(page, "Audit log")).toHaveText([/Settings changed.*Event retention: no limit/, /Event retention: 30 days/]);
});

test("an alert's form outlasts a refusal, is sent once, and names stand for ids", async ({ page, baseURL }) => {
  const [workspace, trace] = [newWorkspace(), fixtureTrace(21)];
  await page.goto(`/alerts?workspace=${workspace}`);
  await page.getByRole("button", { name: "New alert" }).click();
  const name = page.getByLabel("Name", { exact: true });
  await name.fill("n".repeat(300));
  await page.getByLabel("Webhook URL").fill(`${baseURL}/api/v1/no-receiver`);
  await page.getByLabel("A session has used").fill("5");
  await page.getByRole("button", { name: "Set the alert" }).click();
  await expect(page.getByRole("alert")).toHaveText(/^Name can have at most \d+ characters\.$/);
  await name.fill("Night shift");
  await page.getByRole("button", { name: "Set the alert" }).dblclick();
  await page.getByRole("button", { name: "Done" }).click();
  expect(await read(page, workspace, "/alerts")).toMatchObject({ items: [{ name: "Night shift", tokens: 5 }] });

  await send(page, workspace, trace, run, {
    id: 2,
    parent: 1,
    name: "chat",
    attributes: { "gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": "10" },
  });
  const deliveries = rowsOf(page, "Deliveries of Night shift");
  await expect(async () => {
    await page.reload();
    await expect(deliveries.getByRole("link")).toHaveText(/^\d{6}-/, { timeout: 2000 });
  }).toPass();
  await expect(deliveries).not.toContainText(trace);

  await page.request.get(`/api/v1/sessions/${trace}/export`, { headers: { "Synapsee-Workspace": workspace } });
  await page.goto(`/settings?tab=audit_log&workspace=${workspace}`);
  await expect(rowsOf(page, "Audit log")).toHaveText([/Session exported\d{6}-/, /Alert madeNight shift/]);

  await page.request.delete(`/api/v1/sessions/${trace}`, { headers: { "Synapsee-Workspace": workspace } });
  await page.reload();
  await expect(rowsOf(page, "Audit log")).toHaveText([/Session deleted\d{6}-/, /Session exported\d{6}-/, /Alert made/]);
  await expect(rowsOf(page, "Audit log").getByRole("link")).toHaveCount(0);
});

test("Connect tells old data, a wrong path and a server that is away from events that arrive", async ({ page }) => {
  const notice = page.locator(".setup").getByRole("status").first();
  await page.goto("/setup?workspace=aged");
  await expect(notice).toContainText("Waiting for new events. The last came 3 d ago.");

  const workspace = newWorkspace();
  await page.goto(`/setup?workspace=${workspace}`);
  await send(page, workspace, fixtureTrace(22), run);
  await expect(notice).toContainText("Events are arriving");
  await page.route("**/api/**", (route) => route.abort());
  await expect(notice).toHaveText("It is not known whether events are arriving. The server cannot be reached.");
  await page.unrouteAll();

  const resource = { attributes: [{ key: "service.name", value: { stringValue: "checkout" } }] };
  const data = { resourceSpans: [{ resource, scopeSpans: [{ spans: [{ name: "lost" }] }] }] };
  for (const path of ["/v1/traces/v1/traces", "/v1/traces/v1/traces", "/langraph/v1/traces"]) {
    expect((await page.request.post(path, { headers: { "Synapsee-Workspace": workspace }, data })).status()).toBe(404);
  }
  await expect(notice).toContainText(/A send was refused.*the service "checkout"/);
  await expect(notice).not.toContainText("Events are arriving");
  await expectAccessible(page);
  await notice.getByRole("link", { name: "See the pipeline" }).click();
  const refusals = rowsOf(page, "Refusals");
  await expect(refusals.filter({ hasText: "OTEL_EXPORTER_OTLP_ENDPOINT" }).getByRole("cell").nth(2)).toHaveText("2");
  await expect(refusals.filter({ hasText: "langraph" })).toContainText("leave that name out");
});
