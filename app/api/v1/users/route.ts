import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { inviteUser, setupUrlView } from "@/lib/access/setup";
import { listedUserView, listUsers, newUserInput, presentUser, userView } from "@/lib/access/users";
import { pageOf, pageQuery } from "@/lib/ledger/page";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/users", {
  GET: route({
    summary: "List the dashboard's users",
    allow: ["admin"],
    query: pageQuery,
    answer: pageOf(listedUserView),
    handle: ({ ctx, query }) => listUsers(ctx, query),
  }),
  POST: route({
    summary: "Add a user",
    allow: ["admin"],
    body: newUserInput,
    status: 201,
    answer: userView.extend({ setupUrl: setupUrlView }),
    handle: async ({ ctx, body }) => {
      const { user, setupUrl } = await inviteUser(ctx, body);
      return { ...presentUser(ctx, user), setupUrl };
    },
  }),
});
