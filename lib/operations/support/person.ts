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
import { withSubjects } from "@/lib/ledger/readable";
import { causesView, presentCauses } from "@/lib/ledger/suppression-view";
import { listedMessageView } from "@/lib/ledger/views";
import { SUPPRESSION_REASONS } from "@/lib/policy/vocabulary";
import { actionView, readActions } from "./actions";
import { findingView, TONES } from "./findings/finding";
import { judge } from "./findings/judge";
import { caseView, readCases } from "./stuck";

const MOST_SHOWN = 50;

const MOST_REPLIES = 5;

export const personQuery = z.object({
  message: z.guid().optional().describe("The message to explain. Default: a sign-up's, or else the newest."),
});

export const personView = z
  .object({
    id: z.string().describe("A keyed hash of the address, which keeps the address out of URLs."),
    addressMasked: z.string(),
    tone: z.enum(TONES).describe("That of the worst problem. `good` only when there is none."),
    problems: z.array(findingView).describe("Every open problem, worst first."),
    explained: findingView.nullable().describe("What became of one message, unless that is among the problems."),
    reply: z.string().describe("For the ticket."),
    messages: z.array(listedMessageView).describe(`The newest ${MOST_SHOWN}, newest first.`),
    verifications: z.array(caseView),
    suppressions: z
      .array(
        z.object({
          id: z.uuid(),
          reason: z.enum(SUPPRESSION_REASONS),
          stream: z.string().nullable(),
          diagnostic: z.string().nullable(),
          causes: causesView,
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

export function getPerson(ctx: Context, id: string, asked?: string): Promise<Person> {
  return report(ctx, async (read) => {
    const address = await addressOf(read, id);
    const newest = await read.db
      .select({ id: messages.id })
      .from(messages)
      .where(eq(messages.addressHash, id))
      .orderBy(desc(messages.createdAt), desc(messages.id))
      .limit(MOST_SHOWN);
    const ids = newest.map((row) => row.id);
    const mail = await findMessages(read, anyId(deliveries.id, ids), MOST_SHOWN);
    const cases = await readCases(read, eq(verifications.addressHash, id), desc(verifications.id), MOST_SHOWN);
    const entries = await read.db
      .select()
      .from(suppressions)
      .where(eq(suppressions.addressHash, id))
      .orderBy(suppressions.id);
    const standing = entries.filter(({ liftedAt, observed }) => liftedAt === null && !observed);

    const chosen = ids.find((one) => one === asked);
    const signUp = cases.find(({ final }) => !final)?.delivery.messageId;
    const likeliest = signUp ?? (mail.find(({ state }) => state !== "closed") ?? mail[0])?.id;
    const { problems, explained } = await judge(read, id, standing, chosen ?? likeliest);
    const told = explained && (chosen || problems.length === 0) ? [explained] : problems;
    return {
      id,
      addressMasked: maskAddress(address),
      tone: (problems[0] ?? explained)?.tone ?? "plain",
      problems,
      explained,
      reply: [...new Set(told.map(({ reply }) => reply))].slice(0, MOST_REPLIES).join("\n\n"),
      messages: await withSubjects(read, mail),
      verifications: cases,
      suppressions: standing.map((entry) => {
        const { reason, stream, diagnostic, createdAt } = entry;
        return { id: entry.id, reason, stream, diagnostic, causes: presentCauses(entry), createdAt: iso(createdAt) };
      }),
      actions: await readActions(read, [id, ...ids, ...[...cases, ...entries].map((row) => row.id)]),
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
    // The app's own links may look like any other, but these are known.
    const theirs = await tx.db.select().from(verifications).where(eq(verifications.addressHash, personId));
    const links = theirs.flatMap(({ envelope }) => tx.vault.open(envelope).link ?? []);
    const safe = links.reduce((text, link) => text.replaceAll(link, "[link hidden]"), note);
    await apply(tx, { audit: [{ action: "person.note", subjectId: personId, note: safe }] });
  });
}
