import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { emailView, presentEmail } from "@/app/api/resend/present";
import { getOutline } from "@/lib/intake/messages/outline";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/api/resend/emails/{id}", {
  GET: route({
    summary: "Read a message, as Resend's SDKs do",
    description: "Addresses are masked, and `html` and `text` are always null.",
    allow: ["send", "read"],
    perApp: true,
    answer: emailView,
    handle: async ({ ctx, param }) => presentEmail(await getOutline(ctx, param("id")), ctx.clock.now()),
  }),
});
