import { and, desc, eq, gte, inArray, isNull, notInArray, or, type SQL, sql } from "drizzle-orm";
import { at } from "@/db/database";
import { contents, deliveries, messages } from "@/db/schema/messages";
import { verifications } from "@/db/schema/verifications";
import { DAY } from "@/lib/base/clock";
import { firstIdAt } from "@/lib/base/ids";
import type { Context } from "@/lib/ledger/context";
import { MESSAGE_ID } from "@/lib/ledger/messages/copies";
import { OPEN_STATES } from "@/lib/policy/vocabulary";

/** Past this many, the rest show as these are dealt with. */
const MOST_CASES = 100;

/** Long enough for a ticket to be read. After that, someone who has not asked again has found another way in. */
const SIGN_IN_MATTERS_MS = 7 * DAY;

/** What the link that led to a person's page says of the question. */
export interface Asked {
  message?: string;
  verification?: string;
  /** The hash of an account id. */
  account?: string;
  timeZone: string;
}

export interface ChosenMail {
  /** Each verification's newest message, sign-in mail that did not arrive, and mail that is not finished. */
  wanted: string[];
  named: string | undefined;
  /** What they are most likely to ask about, if nothing is wrong. */
  likeliest: string | undefined;
}

const IS_NEWEST = eq(verifications.messageId, deliveries.id);

export async function chooseMail({ db, clock }: Context, personId: string, asked: Asked): Promise<ChosenMail> {
  // A verification is always read from its newest message.
  async function find(where: SQL | undefined, order: SQL[], limit: number): Promise<string[]> {
    const rows = await db
      .select({ id: sql<string>`coalesce(${verifications.messageId}, ${deliveries.id})` })
      .from(messages)
      .innerJoin(deliveries, eq(deliveries.id, messages.id))
      .leftJoin(verifications, eq(verifications.id, deliveries.verificationId))
      .where(and(eq(messages.addressHash, personId), where))
      .orderBy(...order, desc(deliveries.id))
      .limit(limit);
    return rows.map(({ id }) => id);
  }
  const now = clock.now();
  const hasContent = sql`exists (select from ${contents} where ${contents.id} = ${MESSAGE_ID})`;
  const isUnfinished = or(
    inArray(deliveries.state, [...OPEN_STATES]),
    and(eq(deliveries.state, "undeliverable"), hasContent),
    and(
      eq(deliveries.secret, true),
      notInArray(deliveries.state, ["accepted", "delivered"]),
      gte(deliveries.id, firstIdAt(now - SIGN_IN_MATTERS_MS)),
    ),
  );
  const notLive = sql`${verifications.final} is not false`;
  const isExpected = sql`coalesce(${deliveries.reason} = 'expired' or ${deliveries.state} <> 'closed'
    and ${deliveries.reason} is distinct from 'suppressed' and coalesce(${deliveries.sendAt} <= ${at(now)}, true), false)`;
  const names = or(
    asked.message ? eq(deliveries.id, asked.message) : undefined,
    asked.verification ? eq(verifications.id, asked.verification) : undefined,
  );
  const ofAccount = asked.account ? eq(messages.accountHash, asked.account) : undefined;

  const wanted = await find(
    or(IS_NEWEST, and(isNull(deliveries.verificationId), isUnfinished)),
    [notLive, sql`${verifications.final} is true`, sql`${deliveries.state} in ('pending_delivery', 'closed')`],
    MOST_CASES,
  );
  const [named] = names ? await find(names, [], 1) : [];
  const [likeliest] = await find(ofAccount, [notLive, desc(isExpected)], 1);
  return { wanted, named, likeliest };
}
