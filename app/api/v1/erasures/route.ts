import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { erase, erasureInput, erasureView } from "@/lib/operations/maintenance/erase";
import { forgetErased } from "@/lib/trials/sandbox-inbox";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/erasures", {
  POST: route({
    summary: "Erase one person, by address or by account",
    description:
      "Their mail, verifications and notes go for good. New mail to the address is allowed, unless it is suppressed.",
    allow: ["admin"],
    body: erasureInput,
    answer: erasureView,
    handle: async ({ ctx, runtime, body }) => {
      const counts = await erase(ctx, body);
      await forgetErased(ctx, runtime.sandbox);
      return counts;
    },
  }),
});
