import { desc, eq } from "drizzle-orm";
import { z } from "zod";
import { anyId } from "@/db/database";
import { deliveries, messages } from "@/db/schema/messages";
import { suppressions } from "@/db/schema/suppressions";
import { verifications } from "@/db/schema/verifications";
import { maskAddress } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import { textInput } from "@/lib/base/parse";
import { contentFields } from "@/lib/intake/messages/input";
import { findMessages } from "@/lib/intake/messages/list";
import { apply } from "@/lib/ledger/apply";
import { type Context, report, transact } from "@/lib/ledger/context";
import { withSubjects } from "@/lib/ledger/messages/readable";
import { listedMessageView } from "@/lib/ledger/messages/views";
import { causesView, presentCauses } from "@/lib/ledger/suppressions/suppression-view";
import { SUPPRESSION_REASONS } from "@/lib/policy/vocabulary";
import { actionView, readActions } from "./actions";
import { personCaseView } from "./findings/cases";
import type { Asked } from "./findings/choose-mail";
import { findingView, TONES } from "./findings/finding";
import { judge } from "./findings/judge";
import { caseView, readCases } from "./stuck";

const MOST_SHOWN = 50;

const MOST_REPLIES = 5;

export const personQuery = z.object({
  message: z.guid().optional().describe("Puts this message's case first."),
  verification: z.guid().optional().describe("Puts this verification's case first."),
  account: textInput(100).optional().describe("Puts a case of this account first. Search gives the id."),
  timeZone: contentFields.timeZone.default("UTC").describe("For the times in sentences."),
});

export const personView = z
  .object({
    id: z.string().describe("A keyed hash of the address, which keeps the address out of URLs."),
    addressMasked: z.string(),
    tone: z.enum(TONES).describe("That of the worst problem. `good` only when there is none."),
    cases: z
      .array(personCaseView)
      .describe(
        "Each verification, each sign-in mail that did not arrive, and each other problem. The first is the one that the query names, or else the likeliest.",
      ),
    facts: z.array(personCaseView).describe("What needs nobody, such as scheduled mail and an unsubscribe."),
    problems: z.array(findingView).describe("Every open problem, worst first."),
    explained: findingView.nullable().describe("What became of one message, unless that is among the problems."),
    reply: z.string().describe("For the ticket: that of the case that the query names, or else of every problem."),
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

/** A person is whoever the ledger has a message or a suppression for. */
export async function addressOf({ db, vault }: Context, personId: string): Promise<string> {
  if (/^[\w-]+$/.test(personId)) {
    const [message] = await db.select().from(messages).where(eq(messages.addressHash, personId)).limit(1);
    if (message) return vault.open(message.envelope).to;
    const entries = await db.select().from(suppressions).where(eq(suppressions.addressHash, personId));
    const sealed = entries.find(({ address }) => address)?.address;
    if (sealed) return vault.open(sealed);
  }
  throw new Problem("not_found", "There is no mail for this person. It may have been erased.");
}

export function getPerson(ctx: Context, id: string, asked: Asked): Promise<Person> {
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
    const signUps = await readCases(read, eq(verifications.addressHash, id), desc(verifications.id), MOST_SHOWN);
    const entries = await read.db
      .select()
      .from(suppressions)
      .where(eq(suppressions.addressHash, id))
      .orderBy(suppressions.id);
    const standing = entries.filter(({ liftedAt, observed }) => liftedAt === null && !observed);

    const { wasNamed, ...judged } = await judge(read, id, standing, asked);
    const { cases, problems } = judged;
    const told = wasNamed || problems.length === 0 ? cases.slice(0, 1) : problems;
    return {
      id,
      addressMasked: maskAddress(address),
      tone: (problems[0] ?? cases[0])?.tone ?? "plain",
      ...judged,
      reply: [...new Set(told.map(({ reply }) => reply))].slice(0, MOST_REPLIES).join("\n\n"),
      messages: await withSubjects(read, mail),
      verifications: signUps,
      suppressions: standing.map((entry) => {
        const { reason, stream, diagnostic, createdAt } = entry;
        return { id: entry.id, reason, stream, diagnostic, causes: presentCauses(entry), createdAt: iso(createdAt) };
      }),
      actions: await readActions(read, [id, ...ids, ...[...signUps, ...entries].map((row) => row.id)]),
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
