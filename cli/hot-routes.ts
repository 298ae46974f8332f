import type { RequestListener } from "node:http";
import type { Readable } from "node:stream";
import { getRequestListener } from "@hono/node-server";
import type { Handler } from "@/app/api/_http/handlers";
import { POST as receiveHook } from "@/app/api/hooks/[provider]/route";
import { POST as sendEmails } from "@/app/api/resend/emails/batch/route";
import { POST as sendEmail } from "@/app/api/resend/emails/route";
import { POST as createBatch } from "@/app/api/v1/messages/batch/route";
import { POST as createMessage } from "@/app/api/v1/messages/route";
import { POST as createVerification } from "@/app/api/v1/verifications/route";

const HOT_ROUTES: [RegExp, Handler][] = [
  [/^\/api\/v1\/messages$/, createMessage],
  [/^\/api\/v1\/messages\/batch$/, createBatch],
  [/^\/api\/v1\/verifications$/, createVerification],
  [/^\/api\/resend\/emails$/, sendEmail],
  [/^\/api\/resend\/emails\/batch$/, sendEmails],
  [/^\/api\/hooks\/(?<provider>[\w-]+)$/, receiveHook],
];

/** Handlers only iterate over a body, and making a web stream of it takes a fifth of a small request's time. */
const withPlainBody = (request: Request, incoming: Readable): Request =>
  Object.defineProperty(request, "body", { value: { values: () => incoming.iterator({ destroyOnReturn: false }) } });

/** Calls the busiest routes' handlers directly, because Next's pipeline costs more than storing a message does. */
export function withHotRoutes(next: RequestListener): RequestListener {
  const direct = HOT_ROUTES.map(([pattern, handler]) => {
    const listener = getRequestListener(
      (request, { incoming }) =>
        handler(withPlainBody(request, incoming), {
          params: Promise.resolve(pattern.exec(incoming.url ?? "")?.groups ?? {}),
        }),
      { overrideGlobalObjects: false },
    );
    return { pattern, listener };
  });
  return (request, response) => {
    const hot = request.method === "POST" ? direct.find(({ pattern }) => pattern.test(request.url ?? "")) : undefined;
    return (hot?.listener ?? next)(request, response);
  };
}
