import { and, eq, isNull } from "drizzle-orm";
import { z } from "zod";
import { messages } from "@/db/schema/messages";
import { suppressions } from "@/db/schema/suppressions";
import type { Address } from "@/lib/base/address";
import { Problem } from "@/lib/base/errors";
import { didYouMean } from "@/lib/base/nearest";
import { addressInput, noteInput, parseInput, textInput } from "@/lib/base/parse";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { noSuch } from "@/lib/ledger/deliveries/lock";
import {
  presentSuppression,
  type SuppressionView,
  suppressionReason,
} from "@/lib/ledger/suppressions/suppression-view";
import { within } from "@/lib/policy/apps";
import { matching, STATES } from "./filter";

export const newSuppressionInput = z.strictObject({
  address: addressInput.optional(),
  messageId: z.guid().optional().describe("In place of `address`: suppress this message's recipient."),
  reason: suppressionReason.default("manual"),
  stream: textInput(129)
    .nullish()
    .describe("Another app's is written `app/stream`. Default: every stream of every app."),
  note: noteInput,
});
type Input = z.output<typeof newSuppressionInput>;

/** Why an entry cannot have this stream, if it cannot. One for a mistyped stream would block nothing. */
export function streamFault({ settings }: Context, stream: string | null): string | null {
  if (stream === null) return null;
  const known = Object.keys(settings.apps).flatMap((app) =>
    Object.keys(settings.streams).map((name) => within(app, name)),
  );
  return known.includes(stream) ? null : `There is no stream of that name. ${didYouMean(stream, known)}`;
}

async function addressOf({ db, vault }: Context, { address, messageId }: Input): Promise<Address> {
  if (address && !messageId) return address;
  if (address || !messageId)
    throw new Problem("invalid_field", "Give either address or messageId.", { field: "address" });
  const [message] = await db.select().from(messages).where(eq(messages.id, messageId));
  if (!message) throw noSuch("message");
  return parseInput(addressInput, vault.open(message.envelope).to);
}

/** If the address already has an entry for that stream, that entry is the answer, with this among its causes. */
export function addSuppression(ctx: Context, input: Input): Promise<SuppressionView> {
  const { reason, messageId, note } = input;
  const stream = input.stream ?? null;
  return transact(ctx, async (tx) => {
    const fault = streamFault(tx, stream);
    if (fault) throw new Problem("invalid_field", fault, { field: "stream" });
    const address = await addressOf(tx, input);
    const suppressed = await apply(tx, {
      suppress: [{ address, reason, stream, messageId, source: "person", diagnostic: note }],
    });
    await apply(tx, {
      audit: suppressed.map((id) => ({ action: "suppression.add", subjectId: id, note, detail: { reason, stream } })),
    });

    const sameStream = stream === null ? isNull(suppressions.stream) : eq(suppressions.stream, stream);
    const [row] = await tx.db
      .select()
      .from(suppressions)
      .where(and(STATES.standing, matching(tx, { address }), sameStream));
    if (!row)
      throw new Problem(
        "wrong_state",
        "Someone lifted this entry at the same moment. Add it again if it should stand.",
      );
    return presentSuppression(tx, row);
  });
}
