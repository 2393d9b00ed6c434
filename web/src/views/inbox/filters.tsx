import { useState, type ReactNode } from "react";
import { api } from "../../api/client";
import { useChange, type Query } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { sentence } from "../../lib/format";
import { href, navigate, queryString, setParams, useParams } from "../../lib/url";
import { areaOptions } from "../../ui/analysis";
import { Select, Toggle } from "../../ui/controls";
import { Filters, provenance } from "../../ui/filters";
import { Notice } from "../../ui/states";
import { ScoreFilters } from "../scores/Condition";
import { Question } from "./Actions";
import { freeId, useOverview } from "./overview";

const shared = ["agent", "tool", ...provenance] as const;
const own = ["status", "label", "assignee", "assigned", "area", "severity", "kind", "flagged", "has_errors", "score", "sort"];

/** The page's filters as the API takes them, and so as a view keeps them. Only the state differs: the page begins with open. */
export function useSessionQuery(): Query<"/api/v1/sessions"> {
  const params = useParams();
  const state = params.get("state") ?? "open";
  const set = ["range", "from", "to", ...shared, ...own].filter((name) => params.get(name)).map((name) => [name, params.getAll(name)]);
  return { ...Object.fromEntries(set), ...(state !== "all" && { state }) };
}

export function SessionFilters(): ReactNode {
  const params = useParams();
  const { statuses, labels, assignees } = useOverview();
  const choose = (name: string, options: (string | readonly [string, string])[], label = sentence(name)): ReactNode =>
    (params.has(name) || options.length > 0) && (
      <Select label={label} value={params.getAll(name).join(", ")} options={options} onChange={(value) => setParams({ [name]: value })} />
    );
  const toggle = (name: string, label: string): ReactNode => (
    <Toggle on={params.get(name) === "true"} onChange={(on) => setParams({ [name]: on && "true" })}>
      {label}
    </Toggle>
  );
  // A closed status would select nothing among the open sessions.
  const setStatus = (status: string): void =>
    setParams({ status, ...(statuses.find(({ id }) => id === status)?.category === "closed" && { state: "closed" }) });
  return (
    <Filters names={shared} also={own}>
      <Select
        label="Status"
        value={params.getAll("status").join(", ")}
        options={statuses.map(({ id, name }) => [id, name] as const)}
        onChange={setStatus}
      />
      {choose("label", labels)}
      {choose("assignee", assignees)}
      {choose("area", areaOptions, "Finding")}
      {choose("severity", ["high", "medium", "low"])}
      {choose("kind", [
        ["observed", "Observed sessions"],
        ["talk", "Talks with Heart"],
      ])}
      <ScoreFilters />
      {toggle("flagged", "Flagged")}
      {toggle("has_errors", "With errors")}
    </Filters>
  );
}

const sorted = (query: string): string => [...new URLSearchParams(query)].map(String).sort().join("&");

/** Opens a saved view, or saves the filters as one. */
export function Views(): ReactNode {
  const { views } = useOverview();
  const query = queryString(useSessionQuery());
  const mayWrite = useCan("write");
  const [naming, setNaming] = useState(false);
  const save = useChange((name: string) => {
    const id = views.find((view) => view.name === name)?.id ?? freeId(name, views);
    return api.PUT("/api/v1/inbox/views/{id}", { params: { path: { id } }, body: { name, query } });
  });
  const current = views.find((view) => sorted(view.query) === sorted(query));
  const open = (id: string): void => {
    const saved = new URLSearchParams(views.find((view) => view.id === id)?.query ?? "state=open");
    navigate(href("/sessions", { state: "all", ...Object.fromEntries([...saved.keys()].map((name) => [name, saved.getAll(name)])) }));
  };
  return (
    <>
      {save.error && <Notice tone="bad">{save.error.message}</Notice>}
      {views.length > 0 && (
        <Select
          label="View"
          none="None"
          value={current?.id ?? ""}
          options={views.map(({ id, name }) => [id, name] as const)}
          onChange={open}
        />
      )}
      {mayWrite && !current && (
        <button className="button" onClick={() => setNaming(true)}>
          Save view
        </button>
      )}
      {naming && (
        <Question
          title="Save these filters as a view"
          field="Name"
          known={views.map((view) => view.name)}
          onClose={() => setNaming(false)}
          onAnswer={(name) => name && save.mutate(name)}
        />
      )}
    </>
  );
}
