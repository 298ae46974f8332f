import { domainToASCII } from "node:url";
import { and, eq, gte, isNotNull, isNull, lt, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { suppressions } from "@/db/schema/suppressions";
import { firstIdAt } from "@/lib/base/ids";
import { addressInput, textInput, timeInput } from "@/lib/base/parse";
import type { Context } from "@/lib/ledger/context";
import { suppressionReason, suppressionSource } from "./view";

const domainInput = textInput(255)
  .transform((text) => domainToASCII(text.trim().replace(/^@/, "")))
  .refine((domain) => domain !== "", "must be a domain, such as example.com");

export const suppressionFilter = z.strictObject({
  address: addressInput.optional(),
  reason: suppressionReason.optional(),
  source: suppressionSource.optional(),
  stream: textInput(64).min(1).optional(),
  domain: domainInput.optional(),
  diagnostic: textInput(200).trim().min(1).optional().describe("Text that the diagnostic holds, in any case."),
  since: timeInput.optional(),
  until: timeInput.optional(),
});
export type SuppressionFilter = z.output<typeof suppressionFilter>;

export const STATES = {
  standing: and(isNull(suppressions.liftedAt), eq(suppressions.observed, false)),
  observed: and(isNull(suppressions.liftedAt), eq(suppressions.observed, true)),
  lifted: isNotNull(suppressions.liftedAt),
};

export function matching(
  { vault }: Context,
  { address, reason, source, stream, domain, diagnostic, since, until }: SuppressionFilter,
): SQL | undefined {
  return and(
    address && eq(suppressions.addressHash, vault.hash("address", address.folded)),
    reason && eq(suppressions.reason, reason),
    source && eq(suppressions.source, source),
    stream ? eq(suppressions.stream, stream) : undefined,
    domain ? eq(suppressions.domain, domain) : undefined,
    diagnostic ? sql`strpos(lower(${suppressions.diagnostic}), lower(${diagnostic})) > 0` : undefined,
    since === undefined ? undefined : gte(suppressions.id, firstIdAt(since)),
    until === undefined ? undefined : lt(suppressions.id, firstIdAt(until)),
  );
}
