import type { ReactNode } from "react";
import { api, type Schema } from "../../api/client";
import { useChange, useGet, useList } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { sentence } from "../../lib/format";
import { useParam } from "../../lib/url";
import { Select } from "../../ui/controls";
import { Badge } from "../../ui/marks";
import { Card } from "../../ui/Page";
import { Loaded, Notice } from "../../ui/states";
import { Table } from "../../ui/Table";

type Severity = Schema["RuleSetting"]["severity"];

export function BuiltinRules(): ReactNode {
  const rules = useList("/api/v1/builtin-rules", {});
  const services = useGet("/api/v1/filters", {}).data?.services ?? [];
  const [service, setService] = useParam("service");
  const canWrite = useCan("write");
  const change = useChange(({ id, severity }: { id: string; severity: Severity | "" }) =>
    severity
      ? api.PUT("/api/v1/builtin-rules/{id}", { params: { path: { id } }, body: { service, severity } })
      : api.DELETE("/api/v1/builtin-rules/{id}", { params: { path: { id }, query: { service } } }),
  );
  const setting = (rule: Schema["BuiltinRule"]): ReactNode => (
    <select
      aria-label={`Severity of ${rule.id}`}
      disabled={!canWrite}
      value={rule.settings.find((held) => (held.service ?? "") === service)?.severity ?? ""}
      onChange={(event) => change.mutate({ id: rule.id, severity: event.target.value as Severity })}
    >
      <option value="">{service ? "As for the workspace" : "The rule's own"}</option>
      {service && <option value="default">The rule's own</option>}
      {["off", "low", "medium", "high"].map((severity) => (
        <option key={severity} value={severity}>
          {sentence(severity)}
        </option>
      ))}
    </select>
  );
  const elsewhere = (rule: Schema["BuiltinRule"]): ReactNode => (
    <span className="row wrap">
      {rule.settings
        .filter((held) => (held.service ?? "") !== service)
        .map((held) => (
          <Badge key={held.service ?? ""}>{`${held.severity} for ${held.service ?? "the workspace"}`}</Badge>
        ))}
    </span>
  );
  return (
    <>
      {change.error && <Notice tone="bad">{change.error.message}</Notice>}
      <Card
        title={service ? `For the service ${service}` : "For the whole workspace"}
        aside={<Select label="Service" none="The whole workspace" value={service} options={services} onChange={setService} />}
        flush
      >
        <Loaded query={rules}>
          {(all) => (
            <Table
              label="Built-in rules"
              rows={all}
              rowKey={(rule) => rule.id}
              columns={[
                { name: "Rule", cell: (rule) => <code>{rule.id}</code> },
                { name: "Area", wide: true, cell: (rule) => sentence(rule.area) },
                { name: "Severity", cell: setting },
                { name: "Other settings", wide: true, width: "100%", cell: elsewhere },
              ]}
            />
          )}
        </Loaded>
      </Card>
    </>
  );
}
