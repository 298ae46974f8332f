import { eq } from "drizzle-orm";
import { z } from "zod";
import { anyText } from "@/db/database";
import { receipts } from "@/db/schema/evidence";
import { deliveries } from "@/db/schema/messages";
import { recordReading } from "@/lib/access/audit-log";
import { maskAddress } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import { addressInput } from "@/lib/base/parse";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { isReadable } from "@/lib/ledger/messages/readable";
import { pageOf, pageQuery } from "@/lib/ledger/page";
import { erasedAmong } from "@/lib/ledger/removal/erased";
import { messageBehind } from "@/lib/operations/audit/subjects";
import { linksIn } from "@/lib/operations/support/mail-html";
import { forOperators, mailView, presentMail, presentOutline } from "@/lib/operations/support/mail-view";
import { recipientsOf } from "@/lib/providers/common/adapter";
import { type Fake, type FakeMail, SCENARIOS } from "@/lib/providers/fake/server";
import type { Mail, Recipient } from "@/lib/providers/provider";
import { section } from "@/lib/settings/fields";

export const inboxFilter = section({
  to: addressInput.optional().describe("Only the mail that reached this address."),
});
type InboxFilter = z.output<typeof inboxFilter>;

export const inboxQuery = inboxFilter.extend({
  limit: pageQuery.shape.limit.unwrap().default(100),
  cursor: z
    .string()
    .regex(/^\d+\.[\w-]+$/, "must be the nextCursor of an earlier page")
    .optional(),
});

const inboxEntry = z.object({ id: z.string(), to: z.string(), subject: z.string(), receivedAt: z.iso.datetime() });
export type InboxEntry = z.output<typeof inboxEntry>;

export const inboxView = pageOf(inboxEntry).extend({
  scenarios: z
    .array(z.object({ name: z.string(), description: z.string() }))
    .describe("Mail to `<name>@` any domain behaves so."),
});
export const inboxMailView = inboxEntry.extend({
  ...mailView.shape,
  linksHidden: z.boolean().describe("It is not readable."),
  links: z.array(z.string()).describe("Where its links lead: those of its HTML in order, and then those of its text."),
});
export type Inbox = z.output<typeof inboxView>;
export type InboxMail = z.output<typeof inboxMailView>;

/** Beside a real provider the sandbox may hold real people's links: a retry through it must not show them. */
const isTrial = ({ providers }: Context): boolean => [...providers.values()].every(({ type }) => type === "sandbox");

const everyoneIn = (mail: FakeMail): Recipient[] => [...recipientsOf(mail), ...(mail.onlyShown ?? [])];

function removeFrom(mailbox: FakeMail[], goes: (mail: FakeMail) => boolean): void {
  mailbox.splice(0, Number.POSITIVE_INFINITY, ...mailbox.filter((mail) => !goes(mail)));
}

/** The sandbox is in one process's memory, and any process may erase. So it is cleared before each reading too. */
export async function forgetErased(ctx: Context, sandbox: Fake | undefined): Promise<void> {
  if (!sandbox) return;
  const hashesOf = (mail: FakeMail): string[] =>
    everyoneIn(mail).map(({ address }) => ctx.vault.hash("address", address.toLowerCase()));
  const erased = await erasedAmong(ctx, [...new Set(sandbox.mailbox.flatMap(hashesOf))]);
  if (erased.size === 0) return;
  const older = sandbox.mailbox.filter((mail) =>
    hashesOf(mail).some((hash) => mail.at <= (erased.get(hash)?.erasedAt ?? -1)),
  );
  const ids = older.filter((mail) => everyoneIn(mail).length === 1).map(({ id }) => id);
  // Another account at that address keeps its mail. The receipt of a mail with copies stays for the others.
  const kept = await ctx.db.select().from(receipts).where(anyText(receipts.providerMessageId, ids));
  const gone = new Set(older.filter(({ id }) => !kept.some(({ providerMessageId }) => providerMessageId === id)));
  removeFrom(sandbox.mailbox, (mail) => gone.has(mail));
}

async function mailboxOf(ctx: Context, sandbox: Fake | undefined): Promise<FakeMail[]> {
  if (!sandbox) throw new Problem("not_found", "This process runs no sandbox.");
  await forgetErased(ctx, sandbox);
  return sandbox.mailbox;
}

const entryIdOf = ({ id, place }: FakeMail): string => (place === 0 ? id : `${id}_${place}`);

const matches = (mail: FakeMail, { to }: InboxFilter): boolean => !to || mail.to.toLowerCase() === to.folded;

/** What may be shown of each of these mails, or null where that is only its outline. */
async function shownOf(ctx: Context, mails: readonly FakeMail[]): Promise<(mail: FakeMail) => Mail | null> {
  if (isTrial(ctx)) return (mail) => mail;
  const sent = await ctx.db
    .select({ id: receipts.providerMessageId, delivery: deliveries })
    .from(receipts)
    .innerJoin(deliveries, eq(deliveries.id, receipts.messageId))
    .where(
      anyText(
        receipts.providerMessageId,
        mails.map(({ id }) => id),
      ),
    );
  const readable = new Set(sent.filter(({ delivery }) => isReadable(ctx, delivery)).map(({ id }) => id));
  return (mail) => (readable.has(mail.id) ? forOperators(ctx, mail) : null);
}

const presentEntry = (mail: FakeMail, shown: Mail | null): InboxEntry => ({
  id: entryIdOf(mail),
  to: shown?.to ?? maskAddress(mail.to),
  subject: shown?.subject ?? "",
  receivedAt: iso(mail.at),
});

/** A cursor has its mail's time too, since that mail may leave the inbox between two pages. */
function olderThan(mailbox: readonly FakeMail[], cursor: string): FakeMail[] {
  const [at, id] = cursor.split(".");
  const place = mailbox.findIndex((mail) => entryIdOf(mail) === id);
  return place < 0 ? mailbox.filter((mail) => mail.at < Number(at)) : mailbox.slice(0, place);
}

export async function readInbox(
  ctx: Context,
  sandbox: Fake | undefined,
  { limit, cursor, ...filter }: z.output<typeof inboxQuery>,
): Promise<Inbox> {
  const mailbox = await mailboxOf(ctx, sandbox);
  const found = (cursor ? olderThan(mailbox, cursor) : mailbox).filter((mail) => matches(mail, filter));
  const page = found.slice(-limit).reverse();
  const [shown, last] = [await shownOf(ctx, page), page.at(-1)];
  await recordReading(ctx, "mail.list_sandbox");
  return {
    items: page.map((mail) => presentEntry(mail, shown(mail))),
    nextCursor: last && found.length > limit ? `${Math.floor(last.at)}.${entryIdOf(last)}` : null,
    scenarios: SCENARIOS.map(({ name, description }) => ({ name, description })),
  };
}

export async function emptyInbox(ctx: Context, sandbox: Fake | undefined, filter: InboxFilter): Promise<void> {
  const mailbox = await mailboxOf(ctx, sandbox);
  await transact(ctx, (tx) => apply(tx, { audit: [{ action: "mail.empty_sandbox" }] }));
  removeFrom(mailbox, (mail) => matches(mail, filter));
}

/** The provider's id, which a message has, finds the first of its copies that arrived. */
async function open(
  ctx: Context,
  sandbox: Fake | undefined,
  id: string,
): Promise<{ mail: FakeMail; shown: Mail | null }> {
  const mail = (await mailboxOf(ctx, sandbox)).find((held) => entryIdOf(held) === id || held.id === id);
  if (!mail)
    throw new Problem(
      "not_found",
      "The sandbox does not hold this mail. It keeps the newest 1,000 that arrived, until it is emptied or restarted.",
    );
  await recordReading(ctx, "mail.read_sandbox", await messageBehind(ctx, mail.id));
  return { mail, shown: (await shownOf(ctx, [mail]))(mail) };
}

export async function readInboxMail(ctx: Context, sandbox: Fake | undefined, id: string): Promise<InboxMail> {
  const { mail, shown } = await open(ctx, sandbox, id);
  const view = shown ? presentMail(shown) : presentOutline(mail);
  return { ...presentEntry(mail, shown), ...view, linksHidden: !shown, links: shown ? linksIn(shown) : [] };
}

/** For its HTML or one of its files. */
export async function openInboxMail(ctx: Context, sandbox: Fake | undefined, id: string): Promise<Mail> {
  const { shown } = await open(ctx, sandbox, id);
  if (shown) return shown;
  throw new Problem("forbidden", "Beside a real provider, the sandbox shows only the mail of readable streams.");
}
