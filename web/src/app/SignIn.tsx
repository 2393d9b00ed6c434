import { useMutation } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { useGet } from "../api/hooks";
import { queryString } from "../lib/url";
import { Form } from "../ui/Form";
import { Notice } from "../ui/states";
import { signIn } from "./auth";
import logo from "./logo.svg";

export function SignIn({ methods }: { methods: string[] }): ReactNode {
  const attempt = useMutation({ mutationFn: signIn, onSuccess: () => location.reload() });
  // The server tells of it only once.
  const [failure] = useState(useGet("/api/v1/auth", {}).data?.failure);
  return (
    <main className="lone">
      <title>Sign in · Synapsee</title>
      <Form name="Sign in" className="card sign-in stack" onSubmit={(data) => attempt.mutate(String(data.get("key")).trim())}>
        <img src={logo} alt="" width={36} height={36} />
        <h1>Sign in to Synapsee</h1>
        {failure && attempt.isIdle && <Notice tone="bad">Single sign-on failed: {failure}.</Notice>}
        {methods.includes("oidc") && (
          <a className="button primary" href={`/api/v1/auth/oidc?${queryString({ next: location.pathname + location.search })}`}>
            Continue with single sign-on
          </a>
        )}
        <label className="field">
          Key
          <input name="key" type="password" required autoFocus autoComplete="current-password" />
        </label>
        {attempt.error && <Notice tone="bad">{attempt.error.message}</Notice>}
        <button className={methods.includes("oidc") ? "button" : "button primary"} disabled={attempt.isPending}>
          Sign in
        </button>
        <p className="muted">
          An admin makes keys under Settings, or with <code>synapsee keys create</code>.
        </p>
      </Form>
    </main>
  );
}
