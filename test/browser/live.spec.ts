import { expect, expectAccessible, fixtureTrace, newWorkspace, rowsOf, send, test, type SpanSpec } from "./harness";

const tool = (id: number, name: string): SpanSpec => ({
  id,
  parent: 1,
  name,
  attributes: { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name },
});

test("an empty workspace shows the set-up, notices the first event and follows the run", async ({ page, baseURL }) => {
  const [workspace, trace] = [newWorkspace(), fixtureTrace(7)];
  await page.goto(`/?workspace=${workspace}`);
  await expect(page.getByText("Waiting for the first event")).toBeVisible();
  await page.getByRole("button", { name: "LangGraph" }).click();
  await expect(page.getByText(`OTEL_EXPORTER_OTLP_ENDPOINT=${baseURL}`)).toContainText(`Synapsee-Workspace=${workspace}`);
  await expect(page.getByText("OTEL_SERVICE_NAME")).toContainText("service.version=");
  await expectAccessible(page);

  await send(page, workspace, trace, tool(2, "first_tool"));
  await page
    .getByRole("status")
    .getByRole("link", { name: /^\d{6}-/ })
    .click();
  await expect(page.getByText("live", { exact: true })).toBeVisible();
  await expect(page.getByText("first_tool")).toBeVisible();
  await send(page, workspace, trace, tool(3, "second_tool"));
  await expect(page.getByText("second_tool")).toBeVisible();

  await page.getByRole("link", { name: "Open the trace" }).click();
  await expect(page.getByRole("treeitem").first()).toContainText("guessed");
  await expect(page.getByRole("treeitem", { name: "not received" })).toBeVisible();
  await send(page, workspace, trace, {
    id: 1,
    name: "run",
    attributes: { "gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "latecomer" },
  });
  await expect(page.getByRole("treeitem").first()).toContainText("latecomer");
});

test("the pipeline shows what was refused, and what no parser claimed", async ({ page }) => {
  const workspace = newWorkspace();
  await page.goto(`/pipeline?workspace=${workspace}`);
  await expect(page.getByText("Nothing has arrived")).toBeVisible();
  await send(page, workspace, fixtureTrace(8), { id: 1, name: "GET /health" });
  await page.request.post("/v1/traces", {
    headers: { "Synapsee-Workspace": workspace, "Content-Type": "application/json" },
    data: Buffer.from("{"),
  });
  await expect(rowsOf(page, "Unparsed events")).toContainText("GET /health");
  await expect(rowsOf(page, "Refusals")).toHaveCount(1);
  await expectAccessible(page, "dark");
});
