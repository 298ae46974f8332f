import { z } from "zod";
import type { LiftRow } from "@/db/schema/lifts";
import { type SuppressionRow, suppressions } from "@/db/schema/suppressions";
import { maskAddress } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import { causesOf } from "@/lib/policy/suppression";
import { SUPPRESSION_REASONS } from "@/lib/policy/vocabulary";
import type { Context } from "../context";

export const suppressionReason = z.enum(SUPPRESSION_REASONS);
export const suppressionSource = z.enum(suppressions.source.enumValues);

export const causesView = z
  .array(
    z.object({
      reason: suppressionReason,
      source: suppressionSource,
      importId: z.uuid().nullable(),
      messageId: z.uuid().nullable(),
      diagnostic: z.string().nullable(),
      createdAt: z.iso.datetime(),
    }),
  )
  .describe("Every cause, the strongest first. The entry's own fields show that one.");

export const presentCauses = (row: SuppressionRow): z.output<typeof causesView> =>
  causesOf(row).map((cause) => ({ ...cause, createdAt: iso(cause.createdAt) }));

export const suppressionView = z
  .object({
    id: z.uuid(),
    version: z.int().describe("Rises when its causes change, and when it is lifted."),
    addressMasked: z.string(),
    reason: suppressionReason,
    stream: z.string().nullable().describe("Null covers every stream."),
    source: suppressionSource,
    messageId: z.uuid().nullable().describe("The message whose reply or event caused it."),
    diagnostic: z.string().nullable(),
    causes: causesView,
    observed: z.boolean().describe("Recorded under `suppression: observe`. It blocks nothing."),
    createdAt: z.iso.datetime(),
    liftedAt: z.iso.datetime().nullable(),
    liftingAtProviders: z.boolean().describe("A provider is still to be asked to take it off its own list."),
    providerLifts: z.array(z.object({ provider: z.string(), lifted: z.boolean(), why: z.string().nullable() })),
  })
  .meta({ id: "Suppression" });
export type SuppressionView = z.output<typeof suppressionView>;

export function presentSuppression(
  { vault }: Context,
  row: SuppressionRow,
  lift: LiftRow | null = null,
): SuppressionView {
  const { id, address, reason, stream, source, messageId, diagnostic, observed } = row;
  return {
    id,
    version: row.version,
    addressMasked: address ? maskAddress(vault.open(address)) : "(erased)",
    reason,
    stream,
    source,
    messageId,
    diagnostic,
    causes: presentCauses(row),
    observed,
    createdAt: iso(row.createdAt),
    liftedAt: iso(row.liftedAt),
    liftingAtProviders: lift !== null && lift.dueAt !== null,
    providerLifts: lift?.providers ?? [],
  };
}
