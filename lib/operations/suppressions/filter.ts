import { domainToASCII } from "node:url";
import { and, eq, gte, isNotNull, isNull, lt, or, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { z } from "zod";
import { suppressions } from "@/db/schema/suppressions";
import { firstIdAt } from "@/lib/base/ids";
import { addressInput, edgeInput, textInput } from "@/lib/base/parse";
import type { Context } from "@/lib/ledger/context";
import { suppressionReason, suppressionSource } from "@/lib/ledger/suppressions/suppression-view";

const domainInput = textInput(255)
  .transform((text) => domainToASCII(text.trim().replace(/^@/, "")))
  .refine((domain) => domain !== "", "must be a domain, such as example.com");

/** As an entry names it, so with room for `app/stream`. */
export const streamInput = textInput(129).min(1);

export const suppressionFilter = z.strictObject({
  address: addressInput.optional(),
  reason: suppressionReason.optional(),
  source: suppressionSource.optional(),
  stream: streamInput.optional(),
  domain: domainInput.optional(),
  diagnostic: textInput(200).trim().min(1).optional().describe("Text that the diagnostic holds, in any case."),
  importId: z.guid().optional(),
  since: edgeInput.optional(),
  until: edgeInput.optional(),
});
export type SuppressionFilter = z.output<typeof suppressionFilter>;

/** What the list and the export take. */
export const listFilter = suppressionFilter.extend({
  state: z.enum(["standing", "observed", "lifted"]).default("standing"),
});

export const STATES = {
  standing: and(isNull(suppressions.liftedAt), eq(suppressions.observed, false)),
  observed: and(isNull(suppressions.liftedAt), eq(suppressions.observed, true)),
  lifted: isNotNull(suppressions.liftedAt),
};

type CauseColumns = Record<"reason" | "source" | "importId" | "diagnostic", SQLWrapper>;

const given = <T>(value: T | undefined, condition: (value: T) => SQL): SQL | undefined =>
  value === undefined ? undefined : condition(value);

const describes = (filter: SuppressionFilter, cause: CauseColumns): SQL | undefined =>
  and(
    given(filter.reason, (reason) => eq(cause.reason, reason)),
    given(filter.source, (source) => eq(cause.source, source)),
    given(filter.importId, (id) => eq(cause.importId, id)),
    given(filter.diagnostic, (text) => sql`strpos(lower(${cause.diagnostic}), lower(${text})) > 0`),
  );

/** The places in an entry's `causes`, from 1, of those that match. */
export function matchingCauses(filter: SuppressionFilter): SQL<number[]> {
  const field = (name: string): SQL => sql.raw(`(cause ->> '${name}')`);
  const matches = and(
    describes(filter, {
      reason: field("reason"),
      source: field("source"),
      importId: sql`${field("importId")}::uuid`,
      diagnostic: field("diagnostic"),
    }),
    given(filter.since, (time) => sql`${field("createdAt")}::float8 >= ${time}`),
    given(filter.until, (time) => sql`${field("createdAt")}::float8 < ${time}`),
  );
  return sql`array(select place::int from jsonb_array_elements(causes) with ordinality as each_cause(cause, place)
    where ${matches ?? sql`true`})`;
}

/** The entries with a cause that matches. */
export function matching({ vault }: Context, filter: SuppressionFilter): SQL | undefined {
  const byOnlyCause = and(
    describes(filter, suppressions),
    given(filter.since, (time) => gte(suppressions.id, firstIdAt(time))),
    given(filter.until, (time) => lt(suppressions.id, firstIdAt(time))),
  );
  return and(
    given(filter.address, ({ folded }) => eq(suppressions.addressHash, vault.hash("address", folded))),
    given(filter.stream, (stream) => eq(suppressions.stream, stream)),
    given(filter.domain, (domain) => eq(suppressions.domain, domain)),
    byOnlyCause &&
      or(
        and(isNull(suppressions.causes), byOnlyCause),
        and(isNotNull(suppressions.causes), sql`cardinality(${matchingCauses(filter)}) > 0`),
      ),
  );
}
