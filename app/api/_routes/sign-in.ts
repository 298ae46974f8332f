import { z } from "zod";
import { nextPath, refuseCrossOrigin } from "@/lib/access/origins";
import { completeSetup, setupInput } from "@/lib/access/setup";
import { finishOidc, signIn, signInInput, signOut, startOidc } from "@/lib/access/sign-in";
import { type Call, type Route, route } from "../_http/route";

const SMALL_BODY = 16 * 1024;
const signedIn = z.object({ signedIn: z.boolean() });

/** These calls need no cookie, but another site must not sign a visitor in or out either. */
async function setCookies(
  { ctx, request, headers }: Call<unknown, unknown>,
  make: () => Promise<string[]>,
): Promise<void> {
  refuseCrossOrigin(ctx.settings.environment, request);
  for (const cookie of await make()) headers.append("set-cookie", cookie);
}

export const signInRoutes: Route[] = [
  route({
    method: "POST",
    path: "/api/auth/sign-in/email",
    summary: "Sign in with a password",
    allow: "anyone",
    body: signInInput,
    bodyLimit: SMALL_BODY,
    answer: signedIn,
    handle: async (call) => {
      await setCookies(call, () => signIn(call.ctx, call.body));
      return { signedIn: true };
    },
  }),
  route({
    method: "POST",
    path: "/api/auth/setup",
    summary: "Choose a password with a one-time link, and sign in",
    allow: "anyone",
    body: setupInput,
    bodyLimit: SMALL_BODY,
    answer: signedIn,
    handle: async (call) => {
      const { ctx, body } = call;
      await setCookies(call, async () => {
        const user = await completeSetup(ctx, body);
        return signIn(ctx, { email: ctx.vault.open(user.address), password: body.password });
      });
      return { signedIn: true };
    },
  }),
  route({
    method: "POST",
    path: "/api/auth/sign-out",
    summary: "Sign out",
    allow: "anyone",
    answer: signedIn,
    handle: async (call) => {
      await setCookies(call, () => signOut(call.ctx, call.request.headers));
      return { signedIn: false };
    },
  }),
  route({
    method: "POST",
    path: "/api/auth/sign-in/oidc",
    summary: "Start signing in through the OIDC issuer",
    allow: "anyone",
    body: z.object({ next: z.string().max(2000).optional().describe("The dashboard page to come back to.") }),
    bodyLimit: SMALL_BODY,
    answer: z.object({ url: z.url().describe("Where to send the browser.") }),
    handle: async ({ ctx, body, request, headers }) => {
      refuseCrossOrigin(ctx.settings.environment, request);
      const { url, cookies } = await startOidc(ctx, nextPath(body.next));
      for (const cookie of cookies) headers.append("set-cookie", cookie);
      return { url };
    },
  }),
  route({
    method: "GET",
    path: "/api/auth/callback/oidc",
    summary: "Finish signing in through the OIDC issuer",
    allow: "anyone",
    status: 302,
    handle: ({ ctx, request }) => finishOidc(ctx, request),
  }),
];
