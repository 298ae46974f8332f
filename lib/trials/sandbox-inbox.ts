import { z } from "zod";
import { anyText } from "@/db/database";
import { receipts } from "@/db/schema/evidence";
import { formatSender, maskAddress } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import type { Context } from "@/lib/ledger/context";
import { erasedAmong } from "@/lib/ledger/erased";
import { hideSecrets, mailView } from "@/lib/operations/support/hide-secrets";
import { byKind, joinedHeaders, recipientsOf } from "@/lib/providers/common/adapter";
import { type Fake, type FakeMail, SCENARIOS } from "@/lib/providers/fake/server";
import type { Recipient } from "@/lib/providers/provider";

const MOST_SHOWN = 100;

const inboxEntry = z.object({ id: z.string(), to: z.string(), subject: z.string(), receivedAt: z.iso.datetime() });

export const inboxView = z.object({
  items: z.array(inboxEntry).describe(`The newest ${MOST_SHOWN}, newest first.`),
  scenarios: z
    .array(z.object({ name: z.string(), description: z.string() }))
    .describe("Mail to `<name>@` any domain behaves so."),
});
export const inboxMailView = inboxEntry.extend({
  ...mailView.shape,
  linksHidden: z.boolean(),
  headers: z
    .record(z.string(), z.string())
    .describe(
      "Its own headers, its Reply-To, and its To, Cc and Bcc where it has copies or names. Empty while links are hidden.",
    ),
});
export type Inbox = z.output<typeof inboxView>;
export type InboxMail = z.output<typeof inboxMailView>;

/** Beside a real provider the sandbox may hold real people's links: a retry through it must not show them. */
const isTrial = ({ providers }: Context): boolean => [...providers.values()].every(({ type }) => type === "sandbox");

const everyoneIn = (mail: FakeMail): Recipient[] => [...recipientsOf(mail), ...(mail.onlyShown ?? [])];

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
  sandbox.mailbox.splice(0, Number.POSITIVE_INFINITY, ...sandbox.mailbox.filter((mail) => !gone.has(mail)));
}

async function mailboxOf(ctx: Context, sandbox: Fake | undefined): Promise<FakeMail[]> {
  if (!sandbox) throw new Problem("not_found", "This process runs no sandbox.");
  await forgetErased(ctx, sandbox);
  return sandbox.mailbox;
}

const entryIdOf = ({ id, place }: FakeMail): string => (place === 0 ? id : `${id}_${place}`);

function headersOf(mail: FakeMail): Record<string, string> {
  const { to, cc, bcc } = byKind(mail.recipients || mail.onlyShown ? everyoneIn(mail) : [], formatSender);
  return {
    ...(to && { To: to.join(", ") }),
    ...(cc && { Cc: cc.join(", ") }),
    ...(bcc && { Bcc: bcc.join(", ") }),
    ...(mail.replyTo && { "Reply-To": mail.replyTo }),
    ...joinedHeaders(mail),
  };
}

function present(ctx: Context, mail: FakeMail): InboxMail {
  const { to, from, subject, html = null, text = null } = mail;
  const headers = isTrial(ctx) ? headersOf(mail) : {};
  const shown = isTrial(ctx) ? { to, from, subject, html, text } : { ...hideSecrets(mail), to: maskAddress(to) };
  return { id: entryIdOf(mail), receivedAt: iso(mail.at), linksHidden: !isTrial(ctx), ...shown, headers };
}

export async function readInbox(ctx: Context, sandbox: Fake | undefined): Promise<Inbox> {
  const newest = (await mailboxOf(ctx, sandbox)).slice(-MOST_SHOWN).reverse();
  return {
    items: newest.map((mail) => inboxEntry.parse(present(ctx, { ...mail, html: undefined, text: undefined }))),
    scenarios: SCENARIOS.map(({ name, description }) => ({ name, description })),
  };
}

export async function readInboxMail(ctx: Context, sandbox: Fake | undefined, id: string): Promise<InboxMail> {
  const mail = (await mailboxOf(ctx, sandbox)).find((held) => entryIdOf(held) === id);
  if (!mail)
    throw new Problem("not_found", "The sandbox no longer holds this mail. It keeps only the newest, in memory.");
  return present(ctx, mail);
}
