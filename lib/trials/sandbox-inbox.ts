import { z } from "zod";
import { maskAddress } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import type { Context } from "@/lib/ledger/context";
import { hideSecrets, mailView } from "@/lib/operations/support/hide-secrets";
import { type Fake, type FakeMail, SCENARIOS } from "@/lib/providers/fake/server";

const MOST_SHOWN = 100;

const inboxEntry = z.object({ id: z.string(), to: z.string(), subject: z.string(), receivedAt: z.iso.datetime() });

export const inboxView = z.object({
  items: z.array(inboxEntry).describe(`The newest ${MOST_SHOWN}, newest first.`),
  scenarios: z
    .array(z.object({ name: z.string(), description: z.string() }))
    .describe("Mail to `<name>@` any domain behaves so."),
});
export const inboxMailView = inboxEntry.extend({ ...mailView.shape, linksHidden: z.boolean() });
export type Inbox = z.output<typeof inboxView>;
export type InboxMail = z.output<typeof inboxMailView>;

/** Beside a real provider the sandbox may hold real people's links: a retry through it must not show them. */
const isTrial = ({ providers }: Context): boolean => [...providers.values()].every(({ type }) => type === "sandbox");

function mailboxOf(sandbox: Fake | undefined): FakeMail[] {
  if (!sandbox) throw new Problem("not_found", "This process runs no sandbox.");
  return sandbox.mailbox;
}

function present(ctx: Context, { id, at, ...mail }: FakeMail): InboxMail {
  const { to, from, subject, html = null, text = null } = mail;
  const shown = isTrial(ctx) ? { to, from, subject, html, text } : { ...hideSecrets(mail), to: maskAddress(to) };
  return { id, receivedAt: iso(at), linksHidden: !isTrial(ctx), ...shown };
}

export function readInbox(ctx: Context, sandbox: Fake | undefined): Inbox {
  const newest = mailboxOf(sandbox).slice(-MOST_SHOWN).reverse();
  return {
    items: newest.map((mail) => inboxEntry.parse(present(ctx, { ...mail, html: undefined, text: undefined }))),
    scenarios: SCENARIOS.map(({ name, description }) => ({ name, description })),
  };
}

export function readInboxMail(ctx: Context, sandbox: Fake | undefined, id: string): InboxMail {
  const mail = mailboxOf(sandbox).find((held) => held.id === id);
  if (!mail)
    throw new Problem("not_found", "The sandbox no longer holds this mail. It keeps only the newest, in memory.");
  return present(ctx, mail);
}
