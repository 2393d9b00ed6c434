import { useState, type ReactNode } from "react";
import { api, body } from "../../api/client";
import { useChange } from "../../api/hooks";
import { setParams } from "../../lib/url";
import { Confirm, Dialog } from "../../ui/Dialog";
import { Form } from "../../ui/Form";
import type { AnswerForm, Saved } from "./answer";

const newId = (): string => crypto.getRandomValues(new BigUint64Array(1)).join();

/** The buttons that save a query, and change or delete the saved one that is open. */
export function SaveButtons({ query, form, open }: { query: string; form: AnswerForm; open?: Saved }): ReactNode {
  const [asked, setAsked] = useState<"new" | "change" | "delete">();
  const close = (): void => setAsked(undefined);
  const remove = useChange((id: string) => body(api.DELETE("/api/v1/sql/queries/{id}", { params: { path: { id } } })));
  const deleted = (): void => {
    close();
    setParams({ saved: "", q: query, as: form });
  };
  return (
    <>
      {open && (
        <>
          <button className="button" onClick={() => setAsked("delete")}>
            Delete
          </button>
          <button className="button" onClick={() => setAsked("change")}>
            Save
          </button>
        </>
      )}
      <button className="button" disabled={query.trim() === ""} onClick={() => setAsked("new")}>
        {open ? "Save a copy" : "Save"}
      </button>
      {asked === "delete" && open && (
        <Confirm
          title="Delete the query?"
          action="Delete"
          change={remove}
          onConfirm={() => remove.mutate(open.id ?? "", { onSuccess: deleted })}
          onClose={close}
        >
          {open.name} goes for everyone in the workspace.
        </Confirm>
      )}
      {(asked === "new" || asked === "change") && (
        <SaveDialog query={query} form={form} replaced={asked === "change" ? open : undefined} onClose={close} />
      )}
    </>
  );
}

function SaveDialog({
  query,
  form,
  replaced,
  onClose,
}: {
  query: string;
  form: AnswerForm;
  replaced?: Saved;
  onClose: () => void;
}): ReactNode {
  const [id] = useState(replaced?.id ?? newId);
  const save = useChange((data: FormData) =>
    body(
      api.PUT("/api/v1/sql/queries/{id}", {
        params: { path: { id } },
        body: { name: String(data.get("name")).trim(), query, chart: form === "table" ? undefined : form, pinned: data.has("pinned") },
      }),
    ),
  );
  const saved = (): void => {
    onClose();
    // The query stays in the address, since the list of saved ones is still being read again.
    setParams({ saved: id, q: query, as: form });
  };
  return (
    <Dialog title="Save the query" onClose={onClose}>
      <Form name="Saved query" change={save} submit="Save" onSubmit={(data) => save.mutate(data, { onSuccess: saved })}>
        <label className="field">
          Name
          <input name="name" required maxLength={100} defaultValue={replaced?.name} data-autofocus />
        </label>
        <label className="row">
          <input type="checkbox" name="pinned" defaultChecked={replaced?.pinned} />
          Pin it to the overview
        </label>
      </Form>
    </Dialog>
  );
}
