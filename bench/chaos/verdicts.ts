import type { Fake } from "@/lib/providers/fake/server";
import { whole } from "../rig/measure";
import type { Ledger } from "../rig/rig";

export interface Verdict {
  promise: string;
  figure: string;
  holds: boolean;
}

interface Row {
  id: string;
  state: string;
  reason: string | null;
  attempts: number;
  doubted: boolean;
}

function tally(addresses: readonly { to: string }[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { to } of addresses) counts.set(to, (counts.get(to) ?? 0) + 1);
  return counts;
}

/** Sets what the caller was told beside the provider's log and the ledger's rows. */
export async function judge(acknowledged: Map<string, string>, fake: Fake, { sql }: Ledger): Promise<Verdict[]> {
  const rows = await sql<Row[]>`
    select id, state, reason, count(number)::int as attempts, coalesce(bool_or(outcome = 'unknown'), false) as doubted
    from deliveries left join attempts on message_id = id where id = any(${[...acknowledged.keys()]}::uuid[]) group by id`;
  const [requests, mails] = [tally(fake.requests), tally(fake.mailbox)];
  const inLog = (log: Map<string, number>, { id }: Row): number => log.get(acknowledged.get(id) ?? "") ?? 0;
  const count = (test: (row: Row) => boolean): number => rows.filter(test).length;
  const isSent = ({ state }: Row): boolean => state === "accepted" || state === "delivered";
  const inReview = ({ state, reason }: Row): boolean => state === "needs_review" && reason === "outcome_unknown";

  const twice = [...mails.values()].filter((copies) => copies > 1).length;
  const unrecorded = count((row) => inLog(requests, row) > row.attempts);
  const neverLeft = count((row) => row.doubted && inLog(requests, row) === 0);
  const claimed = count((row) => isSent(row) && inLog(mails, row) === 0);
  return [
    {
      promise: "nothing acknowledged is lost",
      figure: `${whole(rows.length)} of ${whole(acknowledged.size)} are in the ledger`,
      holds: rows.length === acknowledged.size,
    },
    {
      promise: "nothing is sent twice",
      figure: `${whole(fake.mailbox.length)} mails to ${whole(mails.size)} people, ${twice} of them twice`,
      holds: twice === 0,
    },
    { promise: "every request has a stored attempt", figure: `${unrecorded} without one`, holds: unrecorded === 0 },
    { promise: "the ledger claims no send that did not happen", figure: `${claimed} such`, holds: claimed === 0 },
    {
      promise: "every message is sent, or in front of a person",
      figure: `${whole(count(isSent))} sent (${count((row) => isSent(row) && row.doubted)} of them proved by evidence), ${count(inReview)} in review as outcome_unknown; ${neverLeft} of the ${count(({ doubted }) => doubted)} that were in doubt never left`,
      holds: count(isSent) + count(inReview) === rows.length,
    },
  ];
}
