import { z } from "zod";
import type { Call } from "@/app/api/_http/definition";
import { refuseCrossOrigin } from "@/lib/access/origins";

export const SMALL_BODY = 16 * 1024;
export const signedIn = z.object({ signedIn: z.boolean() });

/** These calls need no cookie, but another site must not sign a visitor in or out either. */
export async function setCookies(
  { ctx, request, headers }: Call<unknown, unknown>,
  make: () => Promise<string[]>,
): Promise<void> {
  refuseCrossOrigin(ctx.settings.environment, request);
  for (const cookie of await make()) headers.append("set-cookie", cookie);
}
