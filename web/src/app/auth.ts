import { createContext, use } from "react";
import { api, type Schema } from "../api/client";

export type Role = Schema["Caller"]["role"];
export type SignedIn = Schema["Auth"] & { caller: Schema["Caller"] };

const ladder: Role[] = ["usage", "read", "write", "admin"];

export const AuthContext = createContext<SignedIn | null>(null);

export const useAuth = (): SignedIn => use(AuthContext) as SignedIn;

export const allows = (role: Role, needed: Role = "usage"): boolean => ladder.indexOf(role) >= ladder.indexOf(needed);

/** Whether the caller has a role. Without "read" there are no prompts or payloads. */
export const useCan = (needed: Role): boolean => allows(useAuth().caller.role, needed);

/** Trades a key for a cookie. The key names the workspace, so the one in the URL is not sent. */
export async function signIn(key: string): Promise<void> {
  await api.POST("/api/v1/auth/sign-in", { headers: { Authorization: `Bearer ${encodeURIComponent(key)}`, "Synapsee-Workspace": "" } });
}
