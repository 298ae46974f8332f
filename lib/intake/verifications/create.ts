import { desc, eq, sql } from "drizzle-orm";
import { z } from "zod";
import { type VerificationRow, verifications } from "@/db/schema/verifications";
import { Problem } from "@/lib/base/errors";
import { newId } from "@/lib/base/ids";
import { addressInput, linkInput, parseInput, timeInput } from "@/lib/base/parse";
import { checkAllowed, forCaller } from "@/lib/intake/caller";
import { contentFields, idInput, withoutNulls } from "@/lib/intake/messages/input";
import { apply } from "@/lib/ledger/apply";
import { ownHash } from "@/lib/ledger/apps";
import type { Context } from "@/lib/ledger/context";
import { statusAt } from "@/lib/policy/verification";
import { httpUrl, section } from "@/lib/settings/fields";
import { VERIFICATION_STREAM } from "@/lib/settings/streams";
import { issueLink } from "./issue-link";
import { type Answered, keyed, onceForKey } from "./keyed";
import { moveVerification } from "./move";
import { startAsNewcomer } from "./newcomers";
import { sendNewLink } from "./resend";
import { type Start, storeStarts } from "./start";

export const verificationInput = section({
  accountId: idInput.describe("The account in your app."),
  email: addressInput.describe("The address to prove."),
  reference: idInput.optional().describe("As for a message: each of its links' messages can be found by it."),
  method: z
    .enum(["link", "code"])
    .optional()
    .describe("`code` mails six digits, good for ten minutes, in place of a link."),
  redirectUrl: httpUrl
    .max(2000)
    .optional()
    .describe("Where the person goes after confirming. It must be at one of `verification.redirectOrigins`."),
  link: linkInput.max(4000).optional().describe("The app's own link. The app then calls complete."),
  expiresAt: timeInput.optional().describe("When the app's own link expires."),
  ...contentFields,
});

type Input = z.output<typeof verificationInput>;

function checkInput({ settings }: Context, input: Input): void {
  const field = (["expiresAt", "subject", "html", "text"] as const).find((name) => input[name] !== undefined);
  if (field && !input.link)
    throw new Problem(
      "invalid_field",
      `${field} is used only with the app's own link. Send link too, or leave it out.`,
      { field },
    );
  if (input.method === "code" && input.link)
    throw new Problem("invalid_field", "link cannot go with method code. Leave one of them out.", { field: "link" });
  if (input.redirectUrl && !settings.verification.redirectOrigins.includes(new URL(input.redirectUrl).origin)) {
    throw new Problem(
      "invalid_field",
      "redirectUrl must be at one of the origins under verification.redirectOrigins.",
      { field: "redirectUrl" },
    );
  }
}

/** Locks the verification that counts for an account: its live one, or else its newest. */
export async function latestOf({ db }: Context, accountHash: string): Promise<VerificationRow | undefined> {
  const [row] = await db
    .select()
    .from(verifications)
    .where(eq(verifications.accountHash, accountHash))
    .orderBy(sql`${verifications.final}`, desc(verifications.id))
    .limit(1)
    .for("update");
  return row;
}

function startOf(ctx: Context, input: Input): Start {
  const { vault, clock } = ctx;
  const { accountId, email, method, reference, redirectUrl, link, expiresAt, ...content } = input;
  return {
    verificationId: newId(clock.now()),
    number: 1,
    envelope: {
      accountId,
      email: email.address,
      method: method === "code" ? method : undefined,
      reference,
      redirectUrl,
      link,
      content,
    },
    ownExpiresAt: expiresAt,
    accountHash: ownHash(ctx, "account", accountId),
    addressHash: vault.hash("address", email.folded),
  };
}

async function create(tx: Context, start: Start): Promise<string> {
  const { verificationId: id, accountHash, addressHash, envelope, ownExpiresAt } = start;
  const { link } = envelope;
  const latest = await latestOf(tx, accountHash);
  const byPerson = tx.actor.kind === "user";
  if (latest && byPerson) {
    throw new Problem(
      "forbidden",
      "Only the app can start an account's verification again: a person who could would be able to change its address.",
    );
  }
  if (latest?.addressHash === addressHash) {
    const status = statusAt(latest, tx.clock.now());
    const earlier = tx.vault.open(latest.envelope);
    const newLink = link !== undefined && link !== earlier.link;
    const stillServes = status === "pending" && earlier.method === envelope.method;
    if (!newLink && (stillServes || status === "verified")) return latest.id;
    if (stillServes && latest.ownLink) {
      await sendNewLink(tx, latest, envelope, ownExpiresAt);
      return latest.id;
    }
  }

  const issued = await issueLink(tx, start);
  if (latest && !latest.final)
    await moveVerification(tx, latest, { kind: "replace" }, () => ({ kind: "close", reason: "superseded" }));
  await storeStarts(tx, [{ start, issued }]);
  if (byPerson) await apply(tx, { audit: [{ action: "verification.create", subjectId: id }] });
  return id;
}

/** Starts an account's verification, or gives back the live one for the same address. */
export async function createVerification(
  caller: Context,
  request: unknown,
  key: string | null = null,
): Promise<Answered> {
  const ctx = forCaller(caller);
  const given = withoutNulls(request);
  const input = parseInput(verificationInput, given);
  checkAllowed(ctx, VERIFICATION_STREAM);
  checkInput(ctx, input);
  const signUp = { ...startOf(ctx, input), ...keyed(ctx, key, given) };
  const verification = ctx.actor.kind === "user" ? undefined : await startAsNewcomer(ctx, signUp);
  if (!verification) return onceForKey(ctx, signUp, (tx) => create(tx, startOf(tx, input)));
  ctx.wake();
  return { verification, replayed: false };
}
