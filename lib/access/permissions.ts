import type { UserRow } from "@/db/schema/access";
import { textInput } from "@/lib/base/parse";
import { redact } from "@/lib/base/redact";
import { type Role, SCOPES, type Scope } from "@/lib/base/roles";
import { type Actor, PERMISSIONS, type Permission } from "@/lib/ledger/actor";

const OF_ROLE: Record<Role, readonly Permission[]> = {
  viewer: ["read"],
  support: ["read", "support"],
  oncall: ["read", "support", "operate"],
  admin: PERMISSIONS,
};

const OF_SCOPE: Record<Scope, readonly Permission[]> = {
  send: ["send"],
  read: ["read"],
  resolve: ["support", "operate"],
  admin: PERMISSIONS,
};

export const scopeAllows = (scope: Scope, permission: Permission): boolean => OF_SCOPE[scope].includes(permission);

/** Why the actor may not do what needs one of these permissions. */
export function whyForbidden({ kind }: Actor, needed: readonly Permission[]): string {
  if (kind === "user") return "Your role cannot do this.";
  const least = needed.map((permission) => SCOPES.find((scope) => scopeAllows(scope, permission)));
  return `This key's scopes cannot do this. It needs the ${[...new Set(least)].join(" or ")} scope.`;
}

/** Someone who has proved who they are. A key has no role. */
export interface Caller extends Actor {
  role: Role | null;
  /** A key's stream, for mail that names none. */
  stream?: string;
}

export function userCaller({ id, name, role }: Pick<UserRow, "id" | "name" | "role">): Caller {
  return { kind: "user", id, name, role, permissions: OF_ROLE[role] };
}

export function keyCaller({
  id,
  name,
  scopes,
  app,
  stream,
}: {
  id: string;
  name: string;
  scopes: readonly Scope[];
  app?: string | null;
  stream?: string | null;
}): Caller {
  const permissions = PERMISSIONS.filter((permission) => scopes.some((scope) => scopeAllows(scope, permission)));
  return { kind: "key", id, name, role: null, permissions, app: app ?? undefined, stream: stream ?? undefined };
}

/** The name of a user or a key. It goes into the audit log, which holds no address or secret. */
export const actorNameInput = textInput(80)
  .trim()
  .min(1, "must not be empty")
  .refine((name) => redact(name) === name, "must be a name, not an address, a link or a key");
