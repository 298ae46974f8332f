import type { SQL } from "drizzle-orm";
import { HOUR } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { domainsBehind } from "@/lib/reports/domain-waves";
import { percent } from "./words";

/** A sentence to end a summary with, if a few recipient domains account for these rows of `deliveries`. */
export async function oneDomain(ctx: Context, failures: SQL): Promise<string> {
  const wave = await domainsBehind(ctx, failures, ctx.clock.now() - HOUR);
  if (!wave) return "";
  const domains = new Intl.ListFormat("en").format(wave.domains);
  return ` ${wave.share === 1 ? "All" : percent(wave.share)} of them are at ${domains}, and other domains fare better.`;
}
