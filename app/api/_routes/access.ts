import { z } from "zod";
import { createKey, keyView, listKeys, newKeyInput, revokeKey } from "@/lib/access/api-keys";
import { auditQuery, auditView, listAudit } from "@/lib/access/audit-log";
import { inviteUser, issueSetupLink } from "@/lib/access/setup";
import {
  listUsers,
  newUserInput,
  presentUser,
  readUser,
  removeUser,
  roleInput,
  setRole,
  userView,
} from "@/lib/access/users";
import { PERMISSIONS } from "@/lib/ledger/actor";
import { pageOf, pageQuery } from "@/lib/ledger/page";
import { type Route, route } from "../_http/route";

const setupUrl = z.url().describe("Sets the user's password. It works once, for three days, and is shown only here.");

export const accessRoutes: Route[] = [
  route({
    method: "GET",
    path: "/me",
    summary: "Who is calling, and what they may do",
    allow: PERMISSIONS,
    answer: z.object({
      name: z.string(),
      role: roleInput.nullable().describe("Null for a key."),
      permissions: z.array(z.enum(PERMISSIONS)),
    }),
    handle: async ({ ctx }) => {
      const { kind, id, name, permissions } = ctx.actor;
      return { name, role: kind === "user" ? (await readUser(ctx, id)).role : null, permissions: [...permissions] };
    },
  }),
  route({
    method: "GET",
    path: "/users",
    summary: "List the dashboard's users",
    allow: ["admin"],
    query: pageQuery,
    answer: pageOf(userView),
    handle: ({ ctx, query }) => listUsers(ctx, query),
  }),
  route({
    method: "POST",
    path: "/users",
    summary: "Add a user",
    allow: ["admin"],
    body: newUserInput,
    status: 201,
    answer: userView.extend({ setupUrl }),
    handle: async ({ ctx, body }) => {
      const { user, setupUrl } = await inviteUser(ctx, body);
      return { ...presentUser(ctx, user), setupUrl };
    },
  }),
  route({
    method: "PATCH",
    path: "/users/{id}",
    summary: "Change a user's role",
    allow: ["admin"],
    body: z.strictObject({ role: roleInput }),
    answer: userView,
    handle: ({ ctx, param, body }) => setRole(ctx, param("id"), body.role),
  }),
  route({
    method: "POST",
    path: "/users/{id}/setup-link",
    summary: "Make a link with which a user chooses a new password",
    allow: ["admin"],
    answer: z.object({ setupUrl }),
    handle: async ({ ctx, param }) => ({ setupUrl: await issueSetupLink(ctx, param("id")) }),
  }),
  route({
    method: "DELETE",
    path: "/users/{id}",
    summary: "Remove a user and end their sessions",
    allow: ["admin"],
    status: 204,
    handle: ({ ctx, param }) => removeUser(ctx, param("id")),
  }),
  route({
    method: "GET",
    path: "/api-keys",
    summary: "List API keys",
    allow: ["admin"],
    query: pageQuery,
    answer: pageOf(keyView),
    handle: ({ ctx, query }) => listKeys(ctx, query),
  }),
  route({
    method: "POST",
    path: "/api-keys",
    summary: "Create an API key",
    allow: ["admin"],
    body: newKeyInput,
    status: 201,
    answer: keyView.extend({ key: z.string().describe("Shown only here.") }),
    handle: ({ ctx, body }) => createKey(ctx, body),
  }),
  route({
    method: "DELETE",
    path: "/api-keys/{id}",
    summary: "Revoke an API key",
    allow: ["admin"],
    status: 204,
    handle: ({ ctx, param }) => revokeKey(ctx, param("id")),
  }),
  route({
    method: "GET",
    path: "/audit",
    summary: "List who did what, newest first",
    allow: ["read"],
    query: auditQuery,
    answer: pageOf(auditView),
    handle: ({ ctx, query }) => listAudit(ctx, query),
  }),
];
