import { useId, type ComponentProps, type ReactNode } from "react";
import { Dialog } from "./Dialog";
import { Form, type Progress } from "./Form";

interface Props {
  title: string;
  field: string;
  /** Offered as one types. */
  known?: string[];
  initial?: string;
  input?: ComponentProps<"input">;
  submit?: string;
  /** With this the dialog stays, to show a refusal. Close it once the change has succeeded. */
  change?: Progress;
  onAnswer: (text: string) => void;
  onClose: () => void;
  children?: ReactNode;
}

/** Asks for one line of text. */
export function Question({
  title,
  field,
  known = [],
  initial,
  input,
  submit = "Save",
  change,
  onAnswer,
  onClose,
  children,
}: Props): ReactNode {
  const list = useId();
  const answer = (form: FormData): void => {
    if (!change) onClose();
    onAnswer(String(form.get("text")).trim());
  };
  return (
    <Dialog title={title} onClose={onClose}>
      <Form name={title} change={change} submit={submit} onSubmit={answer}>
        <label className="field">
          {field}
          <input name="text" list={list} defaultValue={initial} autoComplete="off" {...input} />
        </label>
        <datalist id={list}>
          {known.map((text) => (
            <option key={text} value={text} />
          ))}
        </datalist>
        {children}
      </Form>
    </Dialog>
  );
}
