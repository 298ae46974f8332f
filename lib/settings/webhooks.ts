import { z } from "zod";
import { didYouMean } from "@/lib/base/nearest";
import { MESSAGE_STATES, VERIFICATION_STATUSES } from "@/lib/policy/vocabulary";
import { httpUrl, name, section } from "./fields";

export const webhookSettings = section({
  url: httpUrl,
  /** What pages and alerts call it. They never show its path, which may hold a credential. */
  name: name.optional(),
  secret: z
    .string()
    .regex(
      /^whsec_[A-Za-z0-9+/]{16,}={0,2}$/,
      "must be whsec_ and base64. Make one with: echo whsec_$(openssl rand -base64 32)",
    ),
  /** Types, or patterns such as `verification.*`. */
  events: z.array(z.string()).min(1).default(["*"]),
  streams: z.array(name).min(1).optional(),
});

export const webhookList = z
  .array(webhookSettings)
  .refine(
    (all) => new Set(all.map(({ url }) => url)).size === all.length,
    "names one url twice. Join their events in one entry",
  );

/** One that an app names gets only that app's events. */
export type WebhookSettings = z.output<typeof webhookSettings> & { app?: string };

export const WEBHOOK_TYPES = [
  ...MESSAGE_STATES.filter((state) => state !== "pending_delivery" && state !== "sending").map(
    (state) => `message.${state}`,
  ),
  "message.copy_failed",
  ...[...VERIFICATION_STATUSES, "resend_requested"].map((status) => `verification.${status}`),
  "suppression.added",
  "suppression.lifted",
];

export const matchesType = (pattern: string, type: string): boolean =>
  pattern.endsWith("*") ? type.startsWith(pattern.slice(0, -1)) : pattern === type;

/** What an endpoint asks for that can never fire. Not errors, because 0.1.0 accepted them. */
export function webhookWarnings({ events, streams = [] }: WebhookSettings, knownStreams: readonly string[]): string[] {
  const options = [...WEBHOOK_TYPES, "message.*", "verification.*", "suppression.*"];
  return [
    ...events
      .filter((pattern) => !WEBHOOK_TYPES.some((type) => matchesType(pattern, type)))
      .map((pattern) => `events has "${pattern}", which matches no event. ${didYouMean(pattern, options)}`),
    ...streams
      .filter((stream) => !knownStreams.includes(stream))
      .map((stream) => `streams has "${stream}", which is no stream. ${didYouMean(stream, knownStreams)}`),
  ];
}
