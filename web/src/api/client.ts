import createClient from "openapi-fetch";
import { currentWorkspace, queryString } from "../lib/url";
import type { components, paths } from "./schema";

export type Schema = components["schemas"];

/** An answer of the API that is no success. */
export class ApiError extends Error {
  readonly status: number;
  readonly detail: string;

  constructor(status: number, problem: Schema["ErrorModel"]) {
    // "invalid: the note is empty" reads "The note is empty".
    const worded = problem.detail?.replace(/^invalid: (.)/, (_, first: string) => first.toUpperCase());
    super(worded || `The server answered ${status}.`);
    this.status = status;
    this.detail = problem.detail ?? "";
  }
}

/** Calls the API in the page's workspace. Every failure is thrown. */
export const api = createClient<paths>({ querySerializer: queryString });

api.use({
  onRequest({ request }) {
    const workspace = currentWorkspace();
    // No valid name changes by this, and an invalid one gets the server's explanation.
    if (workspace && !request.headers.has("Synapsee-Workspace")) request.headers.set("Synapsee-Workspace", encodeURIComponent(workspace));
  },
  async onResponse({ response }) {
    if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => ({})));
  },
  onError({ request, error }) {
    return request.signal.aborted ? (error as Error) : new Error("The server cannot be reached.");
  },
});

/** Gives the body of a call's answer. */
export async function body<T>(call: Promise<{ data?: T }>): Promise<T> {
  return (await call).data as T;
}

/** Saves an answer as a file. A plain link could not name the workspace. */
export async function download(name: string, call: Promise<{ data?: Blob }>): Promise<void> {
  const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(await body(call)) });
  link.click();
  URL.revokeObjectURL(link.href);
}
