import { z } from "zod";
import { type Address, parseAddress } from "./address";
import { Problem } from "./errors";
import { asSentence, plainIssues } from "./explain";

/** Parses a caller's input, or refuses it with the first field at fault. */
export function parseInput<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input, { error: plainIssues });
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const unknownKey = issue?.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
  const subject = issue?.path.join(".") || "The request";
  const field = [...(issue?.path ?? []), ...unknownKey].join(".") || undefined;
  const code = issue?.code === "custom" && issue.params?.address ? "invalid_address" : "invalid_field";
  throw new Problem(code, asSentence(subject, issue?.message ?? "is not valid"), { field });
}

const LAST_TIME = Date.UTC(9999, 11, 31);

/** Kept within what Postgres reads as a timestamp, since callers write "always" as the year 0 or 9999. */
const readTime = (text: string): number => Math.min(Math.max(Date.parse(text), 0), LAST_TIME);

/** An RFC 3339 time, read as milliseconds. */
export const timeInput = z.iso
  .datetime({ offset: true, error: "must be an RFC 3339 time, such as 2026-01-15T09:30:00Z" })
  .transform(readTime);

export const NOT_AN_EDGE = "must be a day or an RFC 3339 time, such as 2026-01-15 or 2026-01-15T09:30:00Z";

/** One end of a range: a time, or a day, which means its start in UTC. */
export const edgeInput = z
  .union([z.iso.datetime({ offset: true, error: NOT_AN_EDGE, abort: true }), z.iso.date({ abort: true })], NOT_AN_EDGE)
  .transform(readTime);

/** Postgres text holds no NUL, and half of a surrogate pair is no character. */
export const textInput = (max: number) =>
  z
    .string()
    .max(max)
    .regex(/^[^\0\p{Cs}]*$/u, "must be well-formed text without NUL");

export const noteInput = textInput(2000).optional();

export const addressInput = z.string().transform((text, context): Address => {
  const address = text.length <= 1000 ? parseAddress(text) : null;
  if (address) return address;
  context.addIssue({
    code: "custom",
    params: { address: true },
    message: "must be one email address, such as ann@example.com",
  });
  return z.NEVER;
});

/** A switch in a query. A bare name, such as `?dryRun`, means yes. */
export const flagInput = z.stringbool({ truthy: ["true", "1", ""], falsy: ["false", "0"] }).default(false);

/** A link for a person to follow. An app's own scheme is allowed, and none that runs a script. */
export const linkInput = z.url({ protocol: /^(?!javascript$|data$|vbscript$)/, error: "must be a full address" });
