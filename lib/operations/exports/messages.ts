import { and, desc, eq, gte, lt, type SQL, sql } from "drizzle-orm";
import { deliveries, type Envelope, messages } from "@/db/schema/messages";
import { parseSender } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import type { Cell } from "@/lib/base/csv";
import { firstIdAt } from "@/lib/base/ids";
import type { Sealed } from "@/lib/base/vault";
import { filterCondition, type MessageFilter } from "@/lib/intake/messages/filter";
import { spansWithMatches } from "@/lib/intake/messages/narrow";
import { type Context, report } from "@/lib/ledger/context";
import { LAST_ID } from "@/lib/ledger/counts/periods";
import { readHeadings } from "@/lib/ledger/messages/content";
import { isReadable } from "@/lib/ledger/messages/readable";
import { senderOf } from "@/lib/ledger/providers/sender-holds";
import { messageIdOf } from "@/lib/policy/request";
import { PAGE, startExport } from "./export";

export const MESSAGE_COLUMNS = [
  "id",
  "createdAt",
  "app",
  "stream",
  "template",
  "from",
  "to",
  "subject",
  "reference",
  "accountId",
  "state",
  "reason",
  "provider",
  "acceptedAt",
  "deliveredAt",
] as const;
type Row = Record<(typeof MESSAGE_COLUMNS)[number], Cell> & { id: string };

/** Some software gives every mail a sender of its own. */
const MOST_SENDERS = 10_000;

/** A sender goes with the content, and only its hash stays. So the senders of the settings and of newer mail name the older mail's too. */
class KnownSenders {
  readonly #ctx: Context;
  readonly #byHash = new Map<string | null, string | undefined>();

  constructor(ctx: Context) {
    this.#ctx = ctx;
    for (const { own } of Object.values(ctx.settings.apps))
      for (const { from = own.from } of Object.values(own.streams)) this.#learn(from);
  }

  #learn(from: string): void {
    this.#byHash.set(senderOf(this.#ctx, { from }).hash, parseSender(from)?.address);
  }

  addressOf(senderHash: string | null, from: string | undefined): string | undefined {
    if (!from || this.#byHash.has(senderHash)) return this.#byHash.get(senderHash);
    if (this.#byHash.size < MOST_SENDERS) this.#learn(from);
    return parseSender(from)?.address;
  }
}

const READ = {
  id: deliveries.id,
  copyOf: deliveries.copyOf,
  app: deliveries.app,
  stream: deliveries.stream,
  secret: deliveries.secret,
  verificationId: deliveries.verificationId,
  template: deliveries.template,
  senderHash: deliveries.senderHash,
  state: deliveries.state,
  reason: deliveries.reason,
  provider: deliveries.provider,
  acceptedAt: deliveries.acceptedAt,
  deliveredAt: deliveries.deliveredAt,
  createdAt: messages.createdAt,
  envelope: messages.envelope,
  ofItsMessage:
    sql<Sealed<Envelope> | null>`(select envelope from messages own where own.id = ${deliveries.copyOf})`.mapWith(
      messages.envelope,
    ),
};

async function readPage(ctx: Context, where: SQL | undefined, before: string, senders: KnownSenders): Promise<Row[]> {
  // The bound is on both tables, or a merge join would read `messages` from its end for every page.
  const found = await ctx.db
    .select(READ)
    .from(deliveries)
    .innerJoin(messages, and(eq(messages.id, deliveries.id), lt(messages.id, before)))
    .where(and(where, lt(deliveries.id, before)))
    .orderBy(desc(deliveries.id))
    .limit(PAGE);
  const headings = await readHeadings(ctx, found.map(messageIdOf));
  return found.map((row) => {
    const [own, heading] = [ctx.vault.open(row.envelope), headings.get(messageIdOf(row))];
    // A copy has its own address, and the rest is its message's.
    const { reference, accountId } = row.ofItsMessage ? ctx.vault.open(row.ofItsMessage) : own;
    return {
      id: row.id,
      createdAt: iso(row.createdAt),
      app: row.app,
      stream: row.stream,
      template: row.template,
      from: senders.addressOf(row.senderHash, heading?.from),
      to: own.to,
      subject: isReadable(ctx, row) ? heading?.subject : null,
      reference,
      accountId,
      state: row.state,
      reason: row.reason,
      provider: row.provider,
      acceptedAt: iso(row.acceptedAt),
      deliveredAt: iso(row.deliveredAt),
    };
  });
}

async function* pagesOf(ctx: Context, filter: MessageFilter): AsyncGenerator<Row[]> {
  const [matches, senders] = [filterCondition(ctx, filter), new KnownSenders(ctx)];
  // A period at a time, so that no statement passes over a month in search of a rare match.
  const spans = await report(ctx, (read) => spansWithMatches(read, filter));
  for (const span of spans?.toReversed() ?? [undefined]) {
    const where = and(matches, gte(deliveries.id, firstIdAt(span?.from ?? 0)));
    const pageBefore = (id: string): Promise<Row[]> => report(ctx, (read) => readPage(read, where, id, senders));
    let before: string | undefined = span ? firstIdAt(span.to) : LAST_ID;
    while (before) {
      const rows = await pageBefore(before);
      yield rows;
      before = rows[PAGE - 1]?.id;
    }
  }
}

/** A row for each address that matches, newest first. */
export const exportMessages = (ctx: Context, filter: MessageFilter): Promise<AsyncGenerator<string>> =>
  startExport(ctx, "message.export", filter, MESSAGE_COLUMNS, pagesOf(ctx, filter));
