import { desc, eq } from "drizzle-orm";
import { z } from "zod";
import { anyId } from "@/db/database";
import { deliveries, messages } from "@/db/schema/messages";
import { suppressions } from "@/db/schema/suppressions";
import { verifications } from "@/db/schema/verifications";
import { maskAddress } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import { findMessages } from "@/lib/intake/messages/list";
import { apply } from "@/lib/ledger/apply";
import { type Context, report, transact } from "@/lib/ledger/context";
import { messageView } from "@/lib/ledger/views";
import { SUPPRESSION_REASONS } from "@/lib/policy/vocabulary";
import { actionView, readActions } from "./actions";
import { caseView, readCases } from "./stuck";

const MOST_SHOWN = 50;

export const personView = z
  .object({
    id: z.string().describe("A keyed hash of the address, which keeps the address out of URLs."),
    addressMasked: z.string(),
    messages: z.array(messageView).describe(`The newest ${MOST_SHOWN}, newest first.`),
    verifications: z.array(caseView),
    suppressions: z
      .array(
        z.object({
          id: z.uuid(),
          reason: z.enum(SUPPRESSION_REASONS),
          stream: z.string().nullable(),
          diagnostic: z.string().nullable(),
          createdAt: z.iso.datetime(),
        }),
      )
      .describe("Those that block mail now."),
    actions: z.array(actionView),
  })
  .meta({ id: "Person" });
export type Person = z.output<typeof personView>;

/** A person is whoever the ledger has a message for. */
export async function addressOf({ db, vault }: Context, personId: string): Promise<string> {
  const [row] = /^[\w-]+$/.test(personId)
    ? await db.select().from(messages).where(eq(messages.addressHash, personId)).limit(1)
    : [];
  if (!row) throw new Problem("not_found", "The ledger holds no mail for this person. It may have been erased.");
  return vault.open(row.envelope).to;
}

export function getPerson(ctx: Context, id: string): Promise<Person> {
  return report(ctx, async (read) => {
    const address = await addressOf(read, id);
    const newest = await read.db
      .select({ id: messages.id })
      .from(messages)
      .where(eq(messages.addressHash, id))
      .orderBy(desc(messages.createdAt), desc(messages.id))
      .limit(MOST_SHOWN);
    const cases = await readCases(read, eq(verifications.addressHash, id), desc(verifications.id), MOST_SHOWN);
    const entries = await read.db.select().from(suppressions).where(eq(suppressions.addressHash, id));
    return {
      id,
      addressMasked: maskAddress(address),
      messages: await findMessages(
        read,
        anyId(
          deliveries.id,
          newest.map((row) => row.id),
        ),
        MOST_SHOWN,
      ),
      verifications: cases,
      suppressions: entries
        .filter(({ liftedAt, observed }) => liftedAt === null && !observed)
        .map(({ id, reason, stream, diagnostic, createdAt }) => ({
          id,
          reason,
          stream,
          diagnostic,
          createdAt: iso(createdAt),
        })),
      actions: await readActions(read, [id, ...[...newest, ...cases, ...entries].map((row) => row.id)]),
    };
  });
}

export function revealAddress(ctx: Context, personId: string): Promise<{ address: string }> {
  return transact(ctx, async (tx) => {
    const address = await addressOf(tx, personId);
    await apply(tx, { audit: [{ action: "person.reveal", subjectId: personId }] });
    return { address };
  });
}

export function leaveNote(ctx: Context, personId: string, note: string): Promise<void> {
  return transact(ctx, async (tx) => {
    await addressOf(tx, personId);
    await apply(tx, { audit: [{ action: "person.note", subjectId: personId, note }] });
  });
}
