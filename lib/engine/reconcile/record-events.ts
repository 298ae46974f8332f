import type { EventRow } from "@/db/schema/evidence";
import { parseAddress } from "@/lib/base/address";
import { storableBody, storableId, storableText } from "@/lib/base/redact";
import type { Context } from "@/lib/ledger/context";
import { withoutQuotedMail } from "@/lib/ledger/events/quoted-mail";
import { insertEvents } from "@/lib/ledger/events/write-events";
import { readTag } from "@/lib/policy/request";
import type { Provider, ProviderEvent } from "@/lib/providers/provider";
import { withoutGuesses } from "./attribute-events";

/** An event does not come with its mail, so a token of the app's own is known only by its look. */
const OPAQUE = /(?=[\w-]{0,200}\d)[\w-]{20,}/g;

function toRow({ vault, clock }: Context, provider: Provider, event: ProviderEvent): EventRow {
  const now = clock.now();
  const ours = event.tag ? readTag(event.tag) : null;
  const recipient = event.recipient ? parseAddress(event.recipient) : null;
  const bare = event.type === "failed" && event.failure === null;
  const checkable = bare && provider.suppressions !== undefined;
  const { occurredAt } = event;
  return {
    keyHash: vault.hash("key", `${provider.name} ${event.key}`),
    provider: provider.name,
    providerMessageId: storableId(event.providerMessageId),
    messageId: ours?.id ?? null,
    round: ours?.round ?? null,
    type: event.type,
    label: storableText(storableBody(event.label), 100),
    failure: bare && !checkable ? "refused" : event.failure,
    caveat: event.caveat ?? (bare ? "bare" : null),
    recipient: recipient && vault.seal(recipient.address),
    addressHash: recipient && vault.hash("address", recipient.folded),
    diagnostic: event.diagnostic && storableBody(event.diagnostic, provider.secrets).replace(OPAQUE, "[hidden]"),
    occurredAt: occurredAt !== null && occurredAt > 0 ? Math.min(occurredAt, now) : null,
    receivedAt: now,
    pending: true,
    checkAt: checkable ? now : null,
  };
}

/** Stores the events that are new, from polling or a webhook alike, and gives their number. */
export async function recordEvents(
  ctx: Context,
  provider: Provider,
  reported: readonly ProviderEvent[],
): Promise<number> {
  const attributed = await withoutGuesses(ctx, provider.name, reported);
  const rows = attributed.map((event) => toRow(ctx, provider, event));
  // An event with our tag is on its message's page at once. The others are cleaned when they are matched.
  return insertEvents(ctx, await withoutQuotedMail(ctx, rows));
}
