import { desc, eq, sql } from "drizzle-orm";
import { z } from "zod";
import { type VerificationEnvelope, type VerificationRow, verifications } from "@/db/schema/verifications";
import { Problem } from "@/lib/base/errors";
import { newId } from "@/lib/base/ids";
import { addressInput, parseInput, timeInput } from "@/lib/base/parse";
import { contentFields, idInput, withoutNulls } from "@/lib/intake/messages/input";
import { storeMessages } from "@/lib/intake/messages/store";
import { apply } from "@/lib/ledger/apply";
import type { Context } from "@/lib/ledger/context";
import { insertVerification } from "@/lib/ledger/write-verifications";
import { statusAt } from "@/lib/policy/verification";
import { httpUrl, section } from "@/lib/settings/fields";
import { issueLink } from "./issue-link";
import { type Answered, onceForKey } from "./keyed";
import { moveVerification } from "./move";
import { sendNewLink } from "./resend";

export const verificationInput = section({
  accountId: idInput,
  email: addressInput,
  redirectUrl: httpUrl.max(2000).optional(),
  link: z
    .url({ protocol: /^(?!javascript$|data$|vbscript$)/, error: "must be a full address" })
    .max(4000)
    .optional()
    .describe("The app's own link. The app then calls complete."),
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
  if (input.redirectUrl && !settings.verification.redirectOrigins.includes(new URL(input.redirectUrl).origin)) {
    throw new Problem(
      "invalid_field",
      "redirectUrl must be at one of the origins under verification.redirectOrigins.",
      { field: "redirectUrl" },
    );
  }
}

async function latestOf({ db }: Context, accountHash: string): Promise<VerificationRow | undefined> {
  const [row] = await db
    .select()
    .from(verifications)
    .where(eq(verifications.accountHash, accountHash))
    .orderBy(sql`${verifications.final}`, desc(verifications.id))
    .limit(1)
    .for("update");
  return row;
}

async function create(tx: Context, input: Input): Promise<string> {
  const { accountId, email, redirectUrl, link, expiresAt, ...content } = input;
  const envelope: VerificationEnvelope = { accountId, email: email.address, redirectUrl, link, content };
  const accountHash = tx.vault.hash("account", accountId);
  const addressHash = tx.vault.hash("address", email.folded);
  const now = tx.clock.now();

  const latest = await latestOf(tx, accountHash);
  const byPerson = tx.actor.kind === "user";
  if (latest && byPerson) {
    throw new Problem(
      "forbidden",
      "Only the app can start an account's verification again: a person who could would be able to change its address.",
    );
  }
  if (latest?.addressHash === addressHash) {
    const status = statusAt(latest, now);
    const newLink = link !== undefined && link !== tx.vault.open(latest.envelope).link;
    if (!newLink && (status === "pending" || status === "verified")) return latest.id;
    if (status === "pending" && latest.ownLink) {
      await sendNewLink(tx, latest, envelope, expiresAt);
      return latest.id;
    }
  }

  const id = newId(now);
  const issued = await issueLink(tx, id, envelope, expiresAt);
  if (latest && !latest.final)
    await moveVerification(tx, latest, { kind: "replace" }, () => ({ kind: "close", reason: "superseded" }));
  const { delivery } = issued.prepared;
  const state = {
    version: 1,
    status: "pending",
    final: false,
    messageId: delivery.id,
    expiresAt: delivery.expiresAt,
  } as const;
  await insertVerification(tx, {
    ...state,
    id,
    createdAt: now,
    accountHash,
    addressHash,
    ownLink: link !== undefined,
    envelope: tx.vault.seal(envelope),
  });
  await issued.store();
  await storeMessages(tx, [issued.prepared]);
  if (byPerson) await apply(tx, { audit: [{ action: "verification.create", subjectId: id }] });
  return id;
}

/** Starts an account's verification, or gives back the live one for the same address. */
export async function createVerification(ctx: Context, request: unknown, key: string | null = null): Promise<Answered> {
  const given = withoutNulls(request);
  const input = parseInput(verificationInput, given);
  checkInput(ctx, input);
  return onceForKey(ctx, key, given, (tx) => create(tx, input));
}
