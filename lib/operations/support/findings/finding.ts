import { z } from "zod";
import { formatFor } from "@/lib/intake/templates/when";
import { actionView } from "../actions";

export const TONES = ["bad", "warn", "accent", "plain", "good"] as const;

const repairView = z
  .object({
    action: z.enum(["lift", "retry", "resend", "reject", "close", "reopen", "mark_sent"]),
    label: z.string(),
    allowed: z.boolean().describe("The request would succeed for this caller, given the fields in `needs`."),
    why: z.string().nullable().describe("Why it is not allowed."),
    needs: z.array(z.string()),
    confirm: z.string().nullable().describe("What a person should know, and agree to, first."),
    done: z.string(),
    request: z.object({
      method: z.enum(["POST", "DELETE"]),
      path: z.string(),
      body: z.record(z.string(), z.unknown()).optional(),
    }),
  })
  .meta({ id: "Repair" });
export type Repair = z.output<typeof repairView>;

export const findingView = z
  .object({
    id: z.uuid().describe("Of the suppression or the message that it is about."),
    tone: z.enum(TONES),
    headline: z.string(),
    advice: z.string(),
    reply: z.string().describe("For the ticket. It promises nothing that has not been done."),
    messageIds: z.array(z.uuid()),
    verificationId: z.uuid().nullable(),
    nextAttemptAt: z.iso.datetime().nullable(),
    lastRepair: z
      .object({
        action: z.string(),
        method: actionView.shape.method,
        actorName: z.string(),
        createdAt: z.iso.datetime(),
      })
      .nullable()
      .describe("Who sent it, or a new link, again within the last day."),
    repairs: z.array(repairView).describe("The likeliest first."),
  })
  .meta({ id: "PersonFinding" });
export type Finding = z.output<typeof findingView>;

/** What is said of one thing, with the kinds of repair that fit it. */
export interface Reading extends Pick<Finding, "tone" | "headline" | "advice" | "reply"> {
  repairs: Repair["action"][];
  /** Nobody needs to do anything about it. */
  settled?: boolean;
  /** Advice on what would stop a new mail too. It outlasts this one's link. */
  cause?: string;
  /** Sending it would fail again until on-call has mended the cause. */
  needsOnCall?: boolean;
}

export type Moment = (time: number) => string;

/** Writes times on the reader's clock. Each has its day and its zone, since a reply is read later and elsewhere. */
export function momentIn(timeZone: string): Moment {
  const day = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "long", timeZone });
  const clock = formatFor("en-GB", timeZone, "time_zone");
  return (time) => `${day.format(time)} at ${clock.format(time)}`;
}

export const counted = (count: number, one: string): string => `${count} ${one}${count === 1 ? "" : "s"}`;
