import { FlaskConical } from "lucide-react";
import { useId, useState, type ReactNode } from "react";
import { Link } from "wouter";
import { api, body, type Schema } from "../../api/client";
import { useChange, useList } from "../../api/hooks";
import { plural } from "../../lib/format";
import { suiteHref } from "../../lib/url";
import { Dialog } from "../../ui/Dialog";
import { Form } from "../../ui/Form";
import { Notice } from "../../ui/states";

/** A button that makes cases of some sessions, or of a problem's. */
export function AddToSuite({ cases }: { cases: Schema["NewCases"] }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button className="button" onClick={() => setOpen(true)}>
        <FlaskConical />
        Add to suite
      </button>
      {open && (
        <Dialog title="Add to a suite" onClose={() => setOpen(false)}>
          <SuiteForm cases={cases} />
        </Dialog>
      )}
    </>
  );
}

function SuiteForm({ cases }: { cases: Schema["NewCases"] }): ReactNode {
  const suites = useList("/api/v1/suites", { query: { limit: 200 } });
  const add = useChange((suite: string) => body(api.POST("/api/v1/suites/{suite}/cases", { params: { path: { suite } }, body: cases })));
  const known = useId();
  if (add.data) {
    const { added, present, refused } = add.data;
    return (
      <>
        {added.length + present.length > 0 && (
          <Notice tone="good">
            Added {plural(added.length, "case")} to <Link href={suiteHref(add.variables)}>{add.variables}</Link>.
            {present.length > 0 && ` It had ${present.length} already.`}
          </Notice>
        )}
        {refused.map(({ session, reason }) => (
          <Notice key={session} tone="bad">
            {session}: {reason}
          </Notice>
        ))}
      </>
    );
  }
  return (
    <Form name="Add to a suite" change={add} submit="Add" onSubmit={(form) => add.mutate(String(form.get("suite")).trim())}>
      <p className="muted">
        {cases.problem_id
          ? "The latest five sessions that have this problem become cases, which expect it not to occur."
          : "A case keeps what the user asked, and expects a completed run that matches no check."}
      </p>
      <label className="field">
        Suite, old or new
        <input name="suite" list={known} required autoComplete="off" />
      </label>
      <datalist id={known}>
        {suites.data?.map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </Form>
  );
}
