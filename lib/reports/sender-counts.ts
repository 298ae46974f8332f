import { sql } from "drizzle-orm";
import { query } from "@/db/database";
import type { Context } from "@/lib/ledger/context";
import { coverSince } from "@/lib/ledger/counts/periods";
import { tallyIn } from "./tallies";

export interface Reception {
  /** Addresses that a provider accepted. The other two are among them. */
  sent: number;
  bounced: number;
  complaints: number;
}

export interface SenderCount extends Reception {
  domain: string | null;
  app: string;
  stream: string;
  template: string | null;
  provider: string | null;
}

/** What became of the mail taken in since then, by where it came from and how it left. */
export async function readSenderCounts(ctx: Context, since: number): Promise<SenderCount[]> {
  const counted = tallyIn("senders", await coverSince(ctx, since));
  const rows = await query<{ series: string; count: number }>(
    ctx.db,
    sql`select series, sum(count)::int as count from ${counted} counts group by series`,
  );
  return rows.map(({ series, count }) => {
    const [domain, app, stream, template, provider, isSent, hasBounced, hasComplaint] = JSON.parse(series);
    const sent = isSent ? count : 0;
    const reception = { sent, bounced: hasBounced ? sent : 0, complaints: hasComplaint ? sent : 0 };
    return { domain, app, stream, template, provider, ...reception };
  });
}

export const totalOf = (counts: readonly Reception[], field: keyof Reception): number =>
  counts.reduce((sum, count) => sum + count[field], 0);
