import type { z } from "zod";
import { SettingsError } from "./errors";
import { nearest } from "./nearest";

function oneOf(written: unknown, options: readonly unknown[]): string {
  const names = options.map(String);
  const meant = typeof written === "string" && nearest(written, names);
  return `must be one of ${names.join(", ")}.${meant ? ` Did you mean "${meant}"?` : ""}`;
}

/** Words Zod's own issues so that they read on from a field's name. Values are never quoted: one may be a secret. */
export const plainIssues: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === "invalid_type") {
    if (issue.input === undefined) return "is required";
    const expected = issue.expected === "record" ? "object" : issue.expected;
    return `must be ${/^[aeiou]/.test(expected) ? "an" : "a"} ${expected}`;
  }
  if (issue.code === "invalid_value") return oneOf(issue.input, issue.values);
  if (issue.code === "invalid_union" && "options" in issue && Array.isArray(issue.options)) {
    return oneOf(Object(issue.input)[String(issue.discriminator)], issue.options);
  }
  if (issue.code === "invalid_key") return issue.issues[0]?.message;
  const unit = { string: " characters", array: " items" }[String(issue.origin)] ?? "";
  if (issue.code === "too_big") return `must be at most ${issue.maximum}${unit}`;
  if (issue.code === "too_small")
    return issue.minimum === 1 && unit ? "must not be empty" : `must be at least ${issue.minimum}${unit}`;
  return undefined;
};

export const asSentence = (subject: string, rule: string): string =>
  `${subject} ${rule}${/[.?]$/.test(rule) ? "" : "."}`;

export function parseOrExplain<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  source: string,
): z.output<Schema> {
  const result = schema.safeParse(value, { error: plainIssues });
  if (result.success) return result.data;
  const lines = result.error.issues.map(
    ({ path, message }) => `${source}: ${asSentence(path.join(".") || "the top level", message)}`,
  );
  throw new SettingsError(lines.join("\n"));
}
