import { KeyRound, Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { api, body, type Schema } from "../../api/client";
import { useChange, useList } from "../../api/hooks";
import { signIn, useAuth } from "../../app/auth";
import { Confirm, Dialog } from "../../ui/Dialog";
import { Form } from "../../ui/Form";
import { Badge, Time } from "../../ui/marks";
import { Card } from "../../ui/Page";
import { Empty, Loaded, More, Notice } from "../../ui/states";
import { Table } from "../../ui/Table";
import { Code } from "../../ui/text";

const roles = {
  ingest: "sends telemetry, and reads nothing",
  usage: "sees figures and the graph, but no prompts or payloads",
  read: "sees everything",
  write: "also changes things, and sends telemetry",
  admin: "also manages keys and the workspace",
};

export function Keys(): ReactNode {
  const keys = useList("/api/v1/keys", {});
  const [making, setMaking] = useState(false);
  const [revoking, setRevoking] = useState<string>();
  const target = keys.data?.find((key) => key.id === revoking);
  // Another admin key may have been revoked since the list was read.
  const askToRevoke = (id: string): void => void keys.refetch().then(() => setRevoking(id));
  return (
    <Card
      title="Keys"
      flush
      aside={
        <button className="button primary" onClick={() => setMaking(true)}>
          <Plus />
          New key
        </button>
      }
    >
      <Loaded query={keys} empty={<Empty icon={KeyRound} title="This workspace has no keys" />}>
        {(rows) => (
          <Table
            label="Keys"
            rows={rows}
            columns={[
              { name: "Name", kind: "grow", width: "100%", cell: (key) => key.name },
              { name: "Role", cell: (key) => <Badge>{key.role}</Badge> },
              { name: "Id", wide: true, cell: (key) => <code>{key.id}</code> },
              { name: "Made by", wide: true, cell: (key) => key.creator },
              { name: "Made", wide: true, cell: (key) => <Time at={key.created} /> },
              {
                name: "State",
                kind: "number",
                cell: (key) =>
                  key.revoked ? (
                    <span className="muted">
                      revoked <Time at={key.revoked} />
                    </span>
                  ) : (
                    <button className="button danger" onClick={() => askToRevoke(key.id)}>
                      Revoke
                    </button>
                  ),
              },
            ]}
          />
        )}
      </Loaded>
      <More list={keys} />
      {making && <NewKey onClose={() => setMaking(false)} />}
      {target && <Revoke target={target} onClose={() => setRevoking(undefined)} />}
    </Card>
  );
}

function NewKey({ onClose }: { onClose: () => void }): ReactNode {
  const first = useAuth().methods.length === 0;
  const create = useChange(async (spec: Schema["KeySpec"]) => {
    const made = await body(api.POST("/api/v1/keys", { body: spec }));
    // The first key shuts out whoever has none, which would hide it before it could be copied.
    if (first) await signIn(made.key);
    return made;
  });
  return (
    <Dialog title={create.data ? "Copy the key now" : "New key"} onClose={onClose}>
      {create.data ? (
        <>
          <Code text={create.data.key} />
          <p className="muted">It is shown only this once.</p>
          <button className="button primary" onClick={onClose}>
            Done
          </button>
        </>
      ) : (
        <Form
          name="New key"
          change={create}
          submit="Make the key"
          onSubmit={(data) => create.mutate({ name: String(data.get("name")), role: data.get("role") as keyof typeof roles })}
        >
          {first && (
            <Notice tone="warn">
              The first key puts keys in force for every workspace: from then on, each sender and each person needs one. It is an admin's,
              and signs you in.
            </Notice>
          )}
          <label className="field">
            Who or what uses it
            <input name="name" required autoComplete="off" />
          </label>
          <label className="field">
            Role
            <select name="role">
              {Object.entries(roles).map(
                ([role, rights]) => (!first || role === "admin") && <option key={role} value={role}>{`${role}: ${rights}`}</option>,
              )}
            </select>
          </label>
        </Form>
      )}
    </Dialog>
  );
}

function Revoke({ target, onClose }: { target: Schema["Key"]; onClose: () => void }): ReactNode {
  const { caller, methods } = useAuth();
  const revoke = useChange(() => api.DELETE("/api/v1/keys/{id}", { params: { path: { id: target.id } } }).then(onClose));
  return (
    <Confirm title={`Revoke ${target.name}?`} action="Revoke the key" change={revoke} onConfirm={() => revoke.mutate()} onClose={onClose}>
      <p>Whatever uses this key stops working, and it cannot be restored. {caller.id === target.id && <b>You are signed in with it.</b>}</p>
      {target.last_admin && (
        <Notice tone="warn">
          <b>This is the last admin key.</b> Without it, {methods.includes("oidc") ? "only an admin with single sign-on" : "nobody"} can
          manage keys, alerts or retention here, until an operator runs <code>synapsee keys create --role admin</code> on the server. Make
          another admin key first.
        </Notice>
      )}
    </Confirm>
  );
}
