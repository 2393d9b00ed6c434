import { createContext, use } from "react";
import type { Schema } from "../api/client";

export type Role = Schema["Caller"]["role"];
export type SignedIn = Schema["Auth"] & { caller: Schema["Caller"] };

const ladder: Role[] = ["usage", "read", "write", "admin"];

export const AuthContext = createContext<SignedIn | null>(null);

export const useAuth = (): SignedIn => use(AuthContext) as SignedIn;

export const allows = (role: Role, needed: Role = "usage"): boolean => ladder.indexOf(role) >= ladder.indexOf(needed);

/** Whether the caller has a role. Without "read" there are no prompts or payloads. */
export const useCan = (needed: Role): boolean => allows(useAuth().caller.role, needed);
