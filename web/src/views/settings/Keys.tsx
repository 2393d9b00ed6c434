import { KeyRound, Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { api, body, type Schema } from "../../api/client";
import { useChange, useList } from "../../api/hooks";
import { signIn, useAuth } from "../../app/auth";
import { Dialog } from "../../ui/Dialog";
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
  const [revoking, setRevoking] = useState<Schema["Key"]>();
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
                    <button className="button danger" onClick={() => setRevoking(key)}>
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
      {revoking && <Revoke target={revoking} onClose={() => setRevoking(undefined)} />}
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
        <form
          className="stack"
          action={(form) => create.mutate({ name: String(form.get("name")), role: form.get("role") as keyof typeof roles })}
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
          {create.error && <Notice tone="bad">{create.error.message}</Notice>}
          <button className="button primary" disabled={create.isPending}>
            Make the key
          </button>
        </form>
      )}
    </Dialog>
  );
}

function Revoke({ target, onClose }: { target: Schema["Key"]; onClose: () => void }): ReactNode {
  const own = useAuth().caller.id === target.id;
  const revoke = useChange(() => api.DELETE("/api/v1/keys/{id}", { params: { path: { id: target.id } } }).then(onClose));
  return (
    <Dialog title={`Revoke ${target.name}?`} onClose={onClose}>
      <p>Whatever uses this key stops working, and it cannot be restored. {own && <b>You are signed in with it.</b>}</p>
      {revoke.error && <Notice tone="bad">{revoke.error.message}</Notice>}
      <button className="button danger" disabled={revoke.isPending} onClick={() => revoke.mutate()}>
        Revoke the key
      </button>
    </Dialog>
  );
}
