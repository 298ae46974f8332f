import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { readUser, roleInput } from "@/lib/access/users";
import { PERMISSIONS } from "@/lib/ledger/actor";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/me", {
  GET: route({
    summary: "Who is calling, and what they may do",
    allow: PERMISSIONS,
    perApp: true,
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
});
