import { z } from "zod";
import { SettingsError } from "@/lib/base/errors";
import { parseOrExplain } from "@/lib/base/explain";
import { SCOPES } from "@/lib/policy/scope";
import { DELAY_REASONS, OUTCOMES } from "@/lib/policy/vocabulary";
import { parseJson } from "@/lib/providers/common/json";

const span = z.int().min(0);

const decision = z.object({
  action: z.enum(["retry", "fail_over", "send_again", "review", "stop"]),
  delayMs: span.nullable(),
  delayReason: z.enum(DELAY_REASONS).nullable(),
});
export type Decision = z.output<typeof decision>;

const reply = z.object({
  attempt: z.int().min(1),
  provider: z.string(),
  startedAt: z.iso.datetime(),
  durationMs: span,
  probing: z.enum(["outage", "credentials", "throttle", "sender"]).nullable(),
  byPerson: z.boolean().describe("A person's retry led to this attempt, and gave it a new budget."),
  outcome: z.enum(OUTCOMES),
  scope: z.enum(SCOPES).optional(),
  status: z.int().nullable(),
  body: z.string().nullable().describe("Redacted, as the ledger holds it."),
  waitMs: span.nullable().describe("The wait that the provider asked for."),
  decision: decision.nullable().describe("What the policy did next. Null if it had no say, or has not had it yet."),
});
export type RecordedReply = z.output<typeof reply>;

const message = z.object({ id: z.string(), stream: z.string(), canary: z.boolean(), replies: z.array(reply) });
export type RecordedMessage = z.output<typeof message>;

export const recordingView = z
  .object({
    version: z.literal(1),
    complete: z.boolean().describe("False if the limit left older messages out."),
    providers: z.array(z.object({ name: z.string(), type: z.string(), keyWindowMs: span })),
    messages: z.array(message).describe("Those with a reply that was not an acceptance, newest first."),
  })
  .meta({ id: "Recording" });
export type Recording = z.output<typeof recordingView>;

const MOST_FAULTS = 5;

export function readRecording(bytes: Uint8Array, file: string): Recording {
  const json = parseJson(new TextDecoder().decode(bytes));
  const fix = "Make one with `sendledger record FILE`, or with GET /api/v1/recording.";
  if (json === undefined) throw new SettingsError(`${file} is not a recording: it is not JSON in UTF-8. ${fix}`);
  try {
    return parseOrExplain(recordingView, json, file);
  } catch (error) {
    throw new SettingsError([...(error as Error).message.split("\n", MOST_FAULTS), fix].join("\n"));
  }
}
