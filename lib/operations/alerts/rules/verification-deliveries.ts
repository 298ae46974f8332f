import { inArray, sql } from "drizzle-orm";
import { query } from "@/db/database";
import { iso, MINUTE } from "@/lib/base/clock";
import { firstIdAt } from "@/lib/base/ids";
import type { Context } from "@/lib/ledger/context";
import { pathTo } from "@/lib/reports/affected";
import { countWhere, epochMs } from "@/lib/reports/window";
import { streamOf } from "@/lib/settings/settings";
import { VERIFICATION_STREAM } from "@/lib/settings/streams";
import { oneDomain } from "./causes";
import type { Rule } from "./rule";
import { counted, moment, people, percent, spoken } from "./words";

const WINDOW_MS = 30 * MINUTE;
const SHORTEST_GRACE_MS = 5 * MINUTE;
/** The usual share is that of this many earlier mails. */
const USUAL_SAMPLE = 2000;
const UNDELIVERED = ["accepted", "undeliverable", "needs_review"];

interface Sample {
  sent: number;
  delivered: number;
  /** The rest are about those that were not delivered. */
  people: number;
  since: number;
  provider: string;
  fate: string;
}

/** The newest verification mails that a provider took, of those made between two times. */
async function sample({ db }: Context, from: number, until: number, limit: number | null): Promise<Sample> {
  const missed = sql`filter (where state <> 'delivered')`;
  const [row] = await query<Sample>(
    db,
    sql`select count(*)::int as sent, ${countWhere(sql`state = 'delivered'`)} as delivered,
        (count(distinct address_hash collate "C") ${missed})::int as people,
        ${epochMs(sql`min(created_at) ${missed}`)} as since,
        mode() within group (order by provider) ${missed} as provider,
        mode() within group (order by coalesce(reason, state)) ${missed} as fate
      from (select state, reason, provider, address_hash, links.created_at
        from links join deliveries on deliveries.id = links.message_id
        where message_id >= ${firstIdAt(from)}::uuid and message_id < ${firstIdAt(until)}::uuid
          and evidence is not null and state in ('delivered', 'accepted', 'undeliverable', 'needs_review')
        order by message_id desc limit ${limit}::int) mails`,
  );
  if (!row) throw new Error("A count gave no row.");
  return row;
}

const shareOf = ({ delivered, sent }: Sample): number => delivered / sent;

/** How long a delivery may take to show. */
function graceOf({ settings, providers }: Context): number {
  const lags = streamOf(settings, VERIFICATION_STREAM).providers.map(
    (name) => providers.get(name)?.abilities.eventLagMs ?? 0,
  );
  return Math.max(SHORTEST_GRACE_MS, ...lags);
}

/** The trouble that no reply shows: the provider accepts every mail, and few arrive. */
export const verificationDeliveries: Rule = {
  title: "Links not arriving",
  severity: "critical",
  async find(ctx, past) {
    const { minimum, percent: ofUsual } = ctx.settings.alerts.verificationDeliveries;
    const now = ctx.clock.now();
    const until = now - graceOf(ctx);
    const from = until - WINDOW_MS;
    const recent = await sample(ctx, from, until, null);
    if (recent.sent < (past.openSince("") === undefined ? minimum : 1)) return [];

    // A long incident must not become what is usual.
    const usual = await sample(ctx, 0, Math.min(from, past.openSince("") ?? from), USUAL_SAMPLE);
    if (usual.sent < minimum) return [];
    const low = shareOf(usual) * (ofUsual / 100);
    const mended = (low + shareOf(usual)) / 2;
    if (shareOf(recent) >= (past.openSince("") === undefined ? low : mended)) return [];
    // A delivery needs no grace to be believed, so the newest mail can prove a recovery early.
    if (shareOf(await sample(ctx, from, now + 1, minimum)) >= mended) return [];

    const fate = recent.fate === "accepted" ? "accepted, with no word since" : spoken(recent.fate);
    const missing = sql`verification_id is not null and ${inArray(sql`state`, UNDELIVERED)} and evidence is not null
      and id >= ${firstIdAt(from)}::uuid and id < ${firstIdAt(until)}::uuid`;
    return [
      {
        subject: "",
        summary:
          `Links sent to ${people(recent.people)} since ${moment(recent.since)} have not arrived: ` +
          `${percent(shareOf(recent))} of ${counted(recent.sent, "message")} were delivered, where ` +
          `${percent(shareOf(usual))} is usual. The commonest fate, at ${recent.provider}: ${fate}.${await oneDomain(ctx, missing)}`,
        path: pathTo("/messages", {
          stream: VERIFICATION_STREAM,
          state: UNDELIVERED.join(),
          since: iso(from),
          until: iso(until),
        }),
        since: recent.since,
      },
    ];
  },
};
